package hybridnet_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/kernels"
)

// gradients returns what the first step of a trainer that moves nothing takes for each tensor's gradient, by the tensor's shape.
func gradients(t *testing.T, r hn.Run, trainer hn.Trainer) map[[2]int][]float64 {
	all, device := map[[2]int][]float64{}, newSpy(t)
	device.beforeUpdate = func(u compute.Update) {
		shape := [2]int{u.W.Rows, u.W.Cols}
		if all[shape] != nil {
			t.Fatalf("two tensors are %v", shape)
		}
		for _, g := range must(compute.Download(device, u.Grad))(t) {
			all[shape] = append(all[shape], float64(g))
		}
	}
	r.Trainer, r.Epochs, r.Batch = trainer, 1, 1000
	fit(t, r)
	device.beforeUpdate = nil
	return all
}

// The mean of n estimates in d dimensions misses by about √(d/n) of the gradient's length.
func TestSPSAEstimatesTheGradient(t *testing.T) {
	tanh := hn.Dense{Units: 2, Activation: hn.Tanh}
	for name, r := range map[string]hn.Run{
		"RFF":        tiny(tanh, hn.RFF{Kernel: kernels.RBF{Learn: kernels.Shared}, Features: 5}),
		"Nyström":    tiny(tanh, hn.Nystrom{Landmarks: 5}),
		"regression": with(tiny(hn.Dense{Units: 3}), func(r *hn.Run) { r.Data = curves(50) }),
	} {
		for _, perExample := range []bool{false, true} {
			want, got := gradients(t, r, hn.SGD{Rate: 1e-30}), gradients(t, r,
				hn.SPSA{Rate: 1e-30, Size: 0.01, Perturbations: 1500, PerExample: perExample})
			var miss, length float64
			for shape, g := range want {
				miss, length = math.Hypot(miss, floats.Distance(got[shape], g, 2)), math.Hypot(length, floats.Norm(g, 2))
				if size := floats.Norm(g, 2); size > 0.01 && !(math.Abs(floats.Dot(got[shape], g)/size/size-1) <= 0.3) {
					t.Errorf("%s, per example %v: got %.3g, want %.3g", name, perExample, got[shape], g)
				}
			}
			if !(miss < 0.2*length) {
				t.Errorf("%s, per example %v: the estimate misses by %.3g of the gradient's length", name, perExample, miss/length)
			}
		}
	}
}

// In the textbook's form each weight moves by aₜ·ĝ, where ĝ is the same size for all of a layer's weights.
func TestSPSAFollowsItsGains(t *testing.T) {
	const a, alpha, offset, c, gamma, hidden = 0.2, 0.6, 3, 0.05, 0.1, 0.25
	r, device := tiny(positive), newSpy(t)
	r.Trainer, r.Schedule = hn.SPSA{
		Rate: a, RateDecay: alpha, Offset: offset, Size: c, SizeDecay: gamma, Perturbations: 1, HiddenScale: hidden, Plain: true,
	}, hn.Constant{}
	corner := func(m compute.Matrix) float64 { return float64(must(compute.Download(device, m))(t)[0]) }
	var checks []func()
	device.afterPerturb = func(p compute.Perturb) {
		wantNear(t, "the perturbation", math.Abs(corner(p.Dst)-corner(p.Src)), c/math.Pow(float64(device.steps+1), gamma), 1e-6)
	}
	device.beforeUpdate = func(u compute.Update) {
		rate, w, g := a/math.Pow(float64(device.steps+1+offset), alpha), corner(u.W), corner(u.Grad)
		if u.W.Cols == positive.Units {
			rate *= hidden
		}
		for _, other := range must(compute.Download(device, u.Grad))(t) {
			wantNear(t, "the size of an estimate", math.Abs(float64(other)), math.Abs(g), 0)
		}
		checks = append(checks, func() { wantNear(t, "a weight", corner(u.W), w-rate*g, 1e-6) })
	}
	device.afterStep = func() {
		if len(checks) != 4 {
			t.Errorf("%d tensors were updated, want 4", len(checks))
		}
		for _, check := range checks {
			check()
		}
		checks = nil
	}
	fit(t, r)
}

// The output layer sees one rounded number, so only a trained first layer can carry the class.
func TestSPSATrainsThroughALayerWithNoDerivative(t *testing.T) {
	src := blobs(400, 6, 4)
	for i := range src.Labels {
		src.Labels[i] = min(src.Labels[i], 1)
	}
	for _, perExample := range []bool{false, true} {
		r := hn.Run{
			Data: src, Net: hn.Net{hn.Dense{Units: 1}, hn.Custom{Function: stairs{}}}, Epochs: 20, Batch: 64,
			Trainer: hn.SPSA{Rate: 0.05, Size: 0.2, HiddenScale: 1, Perturbations: 2, PerExample: perExample},
		}
		trained, fixed := fit(t, r), fit(t, with(r, func(r *hn.Run) { r.Trainer = hn.Ridge{} }))
		if trained.Test.Accuracy < 0.95 || trained.Test.Loss > fixed.Test.Loss/2 {
			t.Errorf("per example %v: %+v, against %+v with the first layer as it began", perExample, trained.Test, fixed.Test)
		}
	}
}
