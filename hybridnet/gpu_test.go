//go:build linux && (amd64 || arm64)

package hybridnet_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/check/bench/madeup"
	"github.com/hybridnet-go/lab/internal/compute/cuda/standin"
	"github.com/hybridnet-go/lab/internal/input/data/datatest"
	"github.com/hybridnet-go/lab/kernels"
)

// gpu returns a Fitter for a real GPU, or else for the stand-in.
func gpu(t *testing.T) hn.Fitter {
	standin.Use(t)
	return hn.Fitter{Device: "cuda"}
}

func fitWith(t *testing.T, f hn.Fitter, r hn.Run) *hn.Model {
	t.Helper()
	return must(f.Fit(t.Context(), r))(t)
}

// wantAlike allows for other roundings, which a few steps magnify.
func wantAlike(t *testing.T, got, want *hn.Model, x mat.Matrix) {
	t.Helper()
	const tolerance = 2e-4
	if got.Key != want.Key && got.Parent == nil || len(got.History) != len(want.History) {
		t.Fatalf("got\n%swant\n%s", account(got), account(want))
	}
	for i, e := range want.History {
		wantNear(t, "a training loss", got.History[i].Train.Loss, e.Train.Loss, tolerance)
		wantNear(t, "a validation loss", got.History[i].Validation.Loss, e.Validation.Loss, tolerance)
	}
	wantNear(t, "the test loss", got.Test.Loss, want.Test.Loss, tolerance)
	if !mat.EqualApprox(must(got.Predict(x))(t), must(want.Predict(x))(t), 5*tolerance) {
		t.Error("the predictions differ")
	}
}

func TestGPUAgreesWithCPU(t *testing.T) {
	f, all := gpu(t), maps.Clone(runs)
	for name, c := range layers {
		// Adam would blow up the roundings in a gradient that is really 0.
		all[name+" on a layer"] = with(tiny(positive, c.layer), func(r *hn.Run) { r.Trainer = hn.SGD{Rate: 0.3, Momentum: 0.5} })
	}
	for name, k := range everyKernel {
		all[name+" kernel"] = with(tiny(positive, hn.Nystrom{Kernel: k.Kernel, Landmarks: 3}),
			func(r *hn.Run) { r.Trainer = hn.SGD{} })
	}
	all["SPSA on weights"] = with(tiny(positive, hn.RFF{Features: 9}),
		func(r *hn.Run) { r.Trainer = hn.SPSA{Plain: true, Size: 0.1, Perturbations: 2} })
	all["regression"] = hn.Run{
		Data: datasets.Matrix{X: normals(60, 20), Y: normals(60, 2)}, Net: hn.Net{
			hn.Dense{Units: 24}, hn.RFF{Features: 40},
		}, Trainer: hn.RMSprop{}, Epochs: 3, Batch: 20,
	}
	for _, head := range []hn.Head{hn.Huber{}, hn.Quantiles{}, hn.MeanVariance{}, hn.LossFormula{Expr: "log(cosh(z - y))"}} {
		all[fmt.Sprintf("%T", head)] = with(all["regression"], func(r *hn.Run) { r.Head, r.Trainer = head, hn.SGD{} })
	}
	for name, r := range all {
		t.Run(name, func(t *testing.T) {
			got, want := fitWith(t, f, r), fit(t, r)
			if !strings.HasPrefix(got.Device, "cuda:") || !strings.HasPrefix(want.Device, "cpu") ||
				strings.Contains(strings.Join(got.Notes, ""), "graph") {
				t.Errorf("the devices are %s and %s, and the notes %q", got.Device, want.Device, got.Notes)
			}
			wantAlike(t, got, want, rowsOf(t, r.Data).Test.X)
		})
	}
}

func TestGPUDrawsWhatCPUDraws(t *testing.T) {
	r := still(tiny(hn.Nystrom{Landmarks: 5}, hn.Dense{Units: 7}, hn.RFF{Kernel: kernels.RBF{Gamma: 1}, Features: 9},
		hn.Fastfood{Features: 9}))
	got, want := tensors(t, fitWith(t, gpu(t), r)), tensors(t, fit(t, r))
	for _, name := range []string{"0.landmarks", "1.weights", "2.frequencies", "2.phases", "3.S", "3.G", "3.B", "3.permutation"} {
		if !mat.Equal(got[name], want[name]) {
			t.Errorf("%s differs", name)
		}
	}
}

// thesis is the shallow net at a size that takes the paths of the real one.
func thesis() hn.Run {
	return hn.Run{
		Data: blobs(160, 40, 2), Net: hn.Net{hn.Dense{Units: 24}, hn.Dropout{Rate: 0.1}, hn.RFF{Features: 48}},
		Trainer: hn.RMSprop{}, Epochs: 4, Batch: 20,
	}
}

func paused(t *testing.T, f hn.Fitter, r hn.Run, epochs int) []hn.Epoch {
	f.Pause = epochs
	m, err := f.Fit(t.Context(), r)
	if !errors.Is(err, hn.ErrUnfinished) {
		t.Fatal(err)
	}
	return m.History
}

func TestGPURepeatsToTheBit(t *testing.T) {
	f := gpu(t)
	want := fitWith(t, f, thesis())
	f.Store = t.TempDir()
	paused(t, f, thesis(), 1)
	t.Setenv("HYBRIDNET_CUDA_GRAPHS", "off")
	if _, err := interrupt(t, f, thesis(), newSpy(t), 4); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	t.Setenv("HYBRIDNET_CUDA_GRAPHS", "on")
	wantSame(t, fitWith(t, f, thesis()), want)
}

func TestGPUSharesCheckpointsAndModelsWithCPU(t *testing.T) {
	onGPU, r := gpu(t), thesis()
	onGPU.Store = t.TempDir()
	onCPU, x := hn.Fitter{Device: "cpu", Store: onGPU.Store}, rowsOf(t, r.Data).Test.X
	first := paused(t, onGPU, r, 1)[0]
	second := paused(t, onCPU, r, 2)[1]
	m := fitWith(t, onGPU, r)
	if !same(m.History[0], first) || !same(m.History[1], second) { // to the nanosecond
		t.Errorf("an epoch was trained again: %v", m.History)
	}
	wantAlike(t, m, fit(t, r), x)
	hit := fitWith(t, onCPU, r)
	wantAlike(t, hit, m, x)
	if !hit.FromStore || hit.Device != m.Device {
		t.Errorf("the CPU did not find the model: %s", hit.Device)
	}
	wantAlike(t, reloaded(t, m), m, x)
}

func TestGPUPrecisions(t *testing.T) {
	f, r := gpu(t), thesis()
	full := fitWith(t, f, r)
	for _, r.Precision = range []hn.Precision{hn.TF32, hn.BF16} {
		if onCPU := fit(t, r); !strings.Contains(onCPU.Device, string(r.Precision)) {
			wantNote(t, onCPU, "trained in float32")
		}
		m := fitWith(t, f, r)
		if !strings.Contains(m.Device, string(r.Precision)) {
			wantNote(t, m, "trained in float32")
			continue
		}
		wantNear(t, "the loss", m.Test.Loss, full.Test.Loss, 0.01)
		if m.Key == full.Key {
			t.Errorf("%s has the key of float32", r.Precision)
		}
		wantNear(t, "the loss of its predictions", lossOn(t, m, rowsOf(t, r.Data).Test), m.Test.Loss, 1e-5)
		if !standin.Use(t) && m.Test.Loss == full.Test.Loss { // cuBLAS may prefer float32 for so small a net
			t.Errorf("%s changes nothing", r.Precision)
		}
	}
	_, err := with(r, func(r *hn.Run) { r.Precision = "fp8" }).Resolve()
	wantError(t, err, "Run.Precision", "fp8")
}

func TestGPUKeepsNystromInFloat32(t *testing.T) {
	// The output layer is too narrow for cuBLAS, so only the Nyström layer could tell the precisions apart.
	f, r := gpu(t), with(thesis(), func(r *hn.Run) { r.Net, r.Batch = hn.Net{hn.Nystrom{Landmarks: 30, Learn: true}}, 16 })
	want := tensors(t, fitWith(t, f, r))
	r.Precision = hn.BF16
	if !reflect.DeepEqual(tensors(t, fitWith(t, f, r)), want) {
		t.Error("bf16 changes a Nyström layer")
	}
}

func TestGPUNotesOwnCode(t *testing.T) {
	r := tiny(positive, hn.Custom{Function: gate{}})
	wantNote(t, fitWith(t, gpu(t), r), "layer 1 (Custom) runs on the host")
	if notes := fit(t, r).Notes; strings.Contains(strings.Join(notes, ""), "host") {
		t.Errorf("on the CPU the notes are %q", notes)
	}
}

// No class has exactly a third of the training rows, or Adam would blow up the roundings in its bias's first gradient.
func TestGPUChoosesTheSettingsThatCPUChooses(t *testing.T) {
	r := hn.Run{Data: blobs(110, 4, 2), Net: hn.Net{hn.RFF{Features: 16}}, Epochs: 50, Watch: hn.Loss}
	got, want := fitWith(t, gpu(t), r), fit(t, r)
	if got.Chosen != want.Chosen || !strings.Contains(got.Chosen, "trials") {
		t.Fatalf("it chose %q, and the CPU %q", got.Chosen, want.Chosen)
	}
	wantAlike(t, got, want, rowsOf(t, r.Data).Test.X)
}

func TestGPUIsLeftAloneBySmallRuns(t *testing.T) {
	gpu(t)
	wide, images := hn.Net{hn.Dense{Units: 1000}, hn.RFF{Features: 1000}}, datasets.Shape{Height: 32, Width: 32, Channels: 1}
	pictures := datasets.Matrix{X: mat.NewDense(100, 32*32, nil), Labels: slices.Repeat([]int{0, 1}, 50), Image: images}
	for name, c := range map[string]struct {
		run  hn.Run
		want string
	}{
		"large steps, but few": {hn.Run{Data: blobs(160, 40, 2), Net: wide, Epochs: 2}, "cpu"},
		"many steps, but small": {
			hn.Run{Data: blobs(160, 40, 2), Net: hn.Net{hn.Dense{Units: 100}}, Epochs: 100_000}, "cpu",
		},
		"many large steps":             {hn.Run{Data: blobs(160, 40, 2), Net: wide, Epochs: 1000}, "cuda"},
		"few weights, on many a pixel": {hn.Run{Data: pictures, Net: hn.Net{hn.Conv{Filters: 16, Size: 5}}, Epochs: 2000}, "cuda"},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		var got string
		f := hn.Fitter{Device: "auto", Progress: func(p hn.Progress) {
			if p.Status == "making the layers" {
				got = p.Device
				cancel()
			}
		}}
		c.run.Trainer, c.run.Batch = hn.RMSprop{}, 64
		_, err := f.Fit(ctx, c.run)
		cancel()
		if !errors.Is(err, context.Canceled) || !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: on %q, with %v", name, got, err)
		}
	}
}

// The next epoch is under way when one is reported, and the report lacks nothing.
func TestGPUReportsWholeEpochs(t *testing.T) {
	f, device := gpu(t), newSpy(t)
	var reported []hn.Epoch
	var steps []int
	f.Progress = func(p hn.Progress) {
		if len(p.History) > len(reported) {
			reported, steps = append(reported, p.History[len(reported)]), append(steps, device.steps)
			wantNear(t, "the position", p.Epoch, float64(len(reported)), 0)
		}
	}
	t.Setenv("HYBRIDNET_CUDA_GRAPHS", "off") // the spy sees no replayed step
	m, want := fitWith(t, f, thesis()), fit(t, thesis())
	if !same(reported, m.History) {
		t.Fatalf("reported %v, and kept %v", reported, m.History)
	}
	for i, e := range want.History {
		wantNear(t, "a training AUC", reported[i].Train.AUC, e.Train.AUC, 1e-3)
	}
	if each := steps[len(steps)-1] / len(steps); steps[0] <= each {
		t.Errorf("with %d steps an epoch, the reports came after %v", each, steps)
	}
}

var fashion = flag.String("fashion", "", `fit Fashion-MNIST, "real" or "made-up", on the GPU and on the CPU`)

// The thesis's net on a real GPU. The stand-in gets a narrow one, in fewer steps.
func TestGPULearnsFashionMNIST(t *testing.T) {
	source := datasets.FashionMNIST
	switch *fashion {
	case "real":
		datatest.Need(t, source)
	case "made-up":
		source = madeup.Fashion()
	default:
		t.Skip("it is slow without a GPU, so it needs -fashion, as the GPU bundle gives")
	}
	f, r := gpu(t), hn.Run{Data: source, Trainer: hn.RMSprop{}, Epochs: 3}
	if !standin.Use(t) {
		r = hn.Run{
			Data: datasets.Split{Source: source, Validation: 0.02}, Net: hn.Net{
				hn.Dense{Units: 20}, hn.RFF{Features: 40},
			}, Trainer: hn.Adam{Rate: 0.002}, Epochs: 1, Batch: 1100,
		}
	}
	got, want := fitWith(t, f, r), fit(t, r)
	for _, m := range []*hn.Model{got, want} {
		t.Logf("%s: test accuracy %.4f, loss %.4f, last epoch %v; notes %q", m.Device, m.Test.Accuracy, m.Test.Loss,
			m.History[len(m.History)-1].Time, m.Notes)
	}
	wantNear(t, "the accuracy", got.Test.Accuracy, want.Test.Accuracy, 0.005)
	wantNear(t, "the loss", got.Test.Loss, want.Test.Loss, 0.01)
	if got.Test.Accuracy < 2*got.Baseline.Accuracy {
		t.Error("it learned nothing")
	}
}
