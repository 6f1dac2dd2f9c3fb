package nn

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

func eachNet(t *testing.T, test func(t *testing.T, d compute.Device, s Stack)) {
	for name, makers := range nets {
		t.Run(name, func(t *testing.T) {
			d := cpu.New(1)
			d.Schedule(nil, []compute.Step{{Number: 1}}) // never ticked, so dropout keeps one mask
			s := build(t, d, makers)
			for i, l := range s { // biases start at zero, which would hide their mistakes
				for _, p := range l.Tensors() {
					if p.Name == "permutation" {
						continue
					}
					noise := compute.Upload(d, p.Rows, p.Cols, normal(fmt.Sprint(i, p.Name), p.Rows*p.Cols))
					d.Add(p.Value, 0.1, noise, p.Value)
				}
			}
			test(t, d, s)
		})
	}
}

// The loss is Σ dy ⊙ y for a fixed dy. The batch is a short one, after a full one.
func TestGradientsAgainstFiniteDifferences(t *testing.T) {
	eachNet(t, func(t *testing.T, d compute.Device, s Stack) {
		const rows, h = batch - 2, 1.0 / 512
		net, outputs := s.Training(d, width, batch, true), s[len(s)-1].Outputs()
		if folded := len(net.Links) < len(s); folded != strings.Contains(t.Name(), "folded") {
			t.Fatalf("folded: %v", folded)
		}
		dy := normal("dy", batch*outputs)
		for _, n := range []int{batch, rows} {
			d.Write(net.Input(n), normal(fmt.Sprint("x", n), n*width))
			net.Forward(n)
			net.Backward(compute.Upload(d, n, outputs, dy[:n*outputs]))
		}
		for number, p := range net.Params {
			values, grad := read(t, d, p.Value), read(t, d, p.Grad)
			loss := func(i int, step float32) (sum float64) {
				moved := slices.Clone(values)
				moved[i] += step
				d.Write(p.Value, moved)
				defer d.Write(p.Value, values)
				for j, y := range read(t, d, net.Forward(rows)) {
					sum += float64(y) * float64(dy[j])
				}
				return sum
			}
			for i, got := range grad {
				want := (loss(i, h) - loss(i, -h)) / (2 * h)
				if !(math.Abs(float64(got)-want) <= 2e-3*(1+math.Abs(want))) {
					t.Errorf("parameter %d (%s), element %d: got %v, want %v", number, p.Name, i, got, want)
				}
			}
		}
	})
}

func TestParamsAreTheUnfrozenLearnableTensors(t *testing.T) {
	eachNet(t, func(t *testing.T, d compute.Device, s Stack) {
		params := s.Training(d, width, batch, true).Params
		for i, l := range s {
			for _, p := range l.Tensors() {
				if got := slices.Contains(params, p); got != (l.Learn && p.Learnable) {
					t.Errorf("layer %d's %s learns: %v", i, p.Name, got)
				}
			}
		}
	})
}

// Training folds, carries landmarks and splits the stack in other ways than inference does.
func TestEveryPathComputesOneFunction(t *testing.T) {
	eachNet(t, func(t *testing.T, d compute.Device, s Stack) {
		x := compute.Upload(d, batch, width, normal("x", batch*width))
		byLayer := x
		for i, l := range s {
			if _, ok := l.Layer.(*dropout); ok || l.mixesRows() {
				s[i].Learn = false
			}
			if l.Anchors.Present() {
				l.Anchors = s[:i].Apply(d, l.Anchors)
			}
			byLayer = Stack{l}.Apply(d, byLayer)
		}
		net := s.Training(d, width, batch, true)
		d.Copy(net.Input(batch), x)
		lower, upper := s.Frozen(), s.Upper(d)
		for name, y := range map[string]compute.Matrix{
			"inference": s.Apply(d, x), "training": net.Forward(batch), "split": upper.Apply(d, lower.Apply(d, x)),
		} {
			if got, want := read(t, d, y), read(t, d, byLayer); !slices.EqualFunc(got, want,
				func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
				t.Errorf("%s gives %v, and the layers one by one %v", name, got, want)
			}
		}
	})
}

func TestRefreshFollowsTheTensors(t *testing.T) {
	eachNet(t, func(t *testing.T, d compute.Device, s Stack) {
		x, old := compute.Upload(d, batch, width, normal("x", batch*width)), s.Inference(d, width, 0)
		old.Forward(x)
		for _, p := range s.Training(d, width, batch, true).Params {
			d.Add(p.Value, 0.5, p.Value, compute.Matrix{})
		}
		old.Refresh()
		if !slices.Equal(read(t, d, old.Forward(x)), read(t, d, s.Apply(d, x))) {
			t.Error("a refreshed Inference differs from a new one")
		}
	})
}

func TestDropoutSparesLandmarks(t *testing.T) {
	const rows, landmarks = 2000, 3
	d := cpu.New(1)
	d.Schedule(nil, []compute.Step{{Number: 1}, {Number: 2}})
	op, x := dropoutOf(0.75)(1).Op(d, Mode{Rows: rows + landmarks, LandmarkRows: landmarks, Learn: true}), d.Alloc(rows+landmarks, 1)
	d.Fill(x, 1)
	y := read(t, d, op.Forward(x))
	counts := map[float32]float64{}
	for _, v := range y[:rows] {
		counts[v]++
	}
	if len(counts) != 2 || !(math.Abs(counts[4]-rows/4) <= 4*math.Sqrt(rows*0.25*0.75)) ||
		!slices.Equal(y[rows:], []float32{1, 1, 1}) {
		t.Errorf("the examples became %v and the landmarks %v", counts, y[rows:])
	}
	d.Tick()
	if slices.Equal(read(t, d, op.Forward(x)), y) {
		t.Error("two steps have one mask")
	}
}
