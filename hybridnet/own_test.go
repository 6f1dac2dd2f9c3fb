package hybridnet_test

import (
	"errors"
	"math"
	oldrand "math/rand"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// faulty is a cauchy with one planted mistake.
type faulty string

func (f faulty) Eval(x, y []float64) float64 {
	switch f {
	case "lopsided":
		return x[0]
	case "writes":
		x[0] = 0
	case "NaN":
		return math.NaN()
	}
	return cauchy{1}.Eval(x, y)
}

func (f faulty) Grad(dx, x, y []float64) {
	switch (cauchy{1}).Grad(dx, x, y); f {
	case "sign":
		floats.Scale(-1, dx)
	case "one":
		dx[2] = 0
	case "corner":
		floats.Scale(floats.Distance(x, y, 1)/floats.Distance(y, x, 1), dx)
	}
}

func (f faulty) Frequency(w []float64, rng *rand.Rand) {
	(cauchy{1}).Frequency(w, rng)
	if f == "variance" {
		floats.Scale(math.Sqrt2, w)
	}
}

// faultyGate is a gate with one.
type faultyGate struct {
	gate
	fault string
}

func (f faultyGate) Forward(y, x, w []float64) {
	switch f.gate.Forward(y, x, w); f.fault {
	case "writes":
		w[0]++
	case "random":
		y[0] += rand.Float64()
	}
}

func (f faultyGate) Backward(dx, dw, dy, x, w []float64) {
	switch f.gate.Backward(dx, dw, dy, x, w); f.fault {
	case "dx":
		floats.Scale(2, dx)
	case "dw":
		dw[1] *= 1.01
	}
}

type (
	oldRand      struct{ stairs }
	noOutputs    struct{ stairs }
	pointerGrad  struct{ Width float64 }
	pointerLayer struct{ stairs }
)

func (oldRand) Init([]float64, *oldrand.Rand)          {}
func (noOutputs) Size(int) (outputs, weights int)      { return 0, 0 }
func (k pointerGrad) Eval(x, y []float64) float64      { return cauchy(k).Eval(x, y) }
func (k *pointerGrad) Grad(dx, x, y []float64)         { cauchy(*k).Grad(dx, x, y) }
func (*pointerLayer) Backward(_, _, _, _, _ []float64) {}

func TestCheckSaysWhatIsWrongAndWhere(t *testing.T) {
	for _, own := range []any{
		cauchy{2}, faulty(""), &pointerGrad{1}, kernels.Laplacian{}, gate{}, stairs{}, hn.Custom{Function: faultyGate{}},
	} {
		for _, inputs := range []int{1, 7} {
			check(t, hn.Check(own, inputs))
		}
	}
	for words, own := range map[string]any{
		"symmetric":             faulty("lopsided"),
		"Eval changes":          faulty("writes"),
		"Eval gives|NaN":        faulty("NaN"),
		"Grad|-1 times":         faulty("sign"),
		"Grad|dx[2] = 0|1 of 4": faulty("one"),
		"Grad|x = y":            faulty("corner"),
		"Frequency|match":       faulty("variance"),
		"Grad|pointer receiver": pointerGrad{1},
		"Backward|dx|2 times":   faultyGate{fault: "dx"},
		"Backward|dw[1]|1 of 4": faultyGate{fault: "dw"},
		"Forward changes":       faultyGate{fault: "writes"},
		"Forward|each time":     faultyGate{fault: "random"},
		"Init|math/rand/v2":     oldRand{},
		"Size|0 outputs":        noOutputs{},
		"int|neither":           3,
		"nil":                   (*gate)(nil),
		"not nil":               hn.Custom{},
		"Matern|Nu":             kernels.Matern{Nu: 7},
	} {
		wantError(t, hn.Check(own, 4), strings.Split(words, "|")...)
	}
	wantError(t, hn.Check(gate{}, 0), "0 inputs")
}

func TestRegisterRefusals(t *testing.T) {
	wantError(t, hn.Register("rbf", &kernels.RBF{}), "built in")
	wantError(t, hn.Register("", gate{}), "label")
	wantError(t, hn.Register("nil", (*gate)(nil)), "nil")
	wantError(t, hn.Register("dense", hn.Dense{}), "neither")
}

// withFunc holds what no file can.
type withFunc struct {
	cauchy
	f func()
}

func TestCodeThatCannotBeStoredTrainsEachTimeAndSaysWhy(t *testing.T) {
	check(t, hn.Register("with func/v1", withFunc{}))
	for words, r := range map[string]hn.Run{
		"faulty is your own code": tiny(hn.Nystrom{Kernel: faulty(""), Landmarks: 3}),
		"hybridnet.Register":      tiny(hn.Parallel{Branches: hn.Net{hn.Custom{Function: faultyGate{}}}}).Then(positive),
		"field f":                 tiny(hn.RFF{Kernel: withFunc{cauchy{1}, func() {}}, Features: 3}),
	} {
		f := hn.Fitter{Store: t.TempDir()}
		m := must(f.Fit(t.Context(), r))(t)
		wantNote(t, m, words)
		if must(f.Fit(t.Context(), r))(t).FromStore || len(files(t, f, "*")) > 0 {
			t.Errorf("%s: the store has %q", words, files(t, f, "*"))
		}
		wantError(t, m.Save(filepath.Join(t.TempDir(), "model")), words)
		wantNear(t, "the test loss", lossOn(t, m, rowsOf(t, r.Data).Test), m.Test.Loss, 1e-6)
	}
}

// edit stands for a change to the source of the two types below.
var edit struct{ value, gradient float64 }

type editedKernel struct{}

func (editedKernel) Eval(x, y []float64) float64 { return cauchy{1 + edit.value}.Eval(x, y) }
func (editedKernel) Grad(dx, x, y []float64)     { cauchy{1 + edit.gradient}.Grad(dx, x, y) }

type editedLayer struct{ gate }

func (editedLayer) Forward(y, x, w []float64) { gate{edit.value}.Forward(y, x, w) }
func (editedLayer) Backward(dx, dw, dy, x, w []float64) {
	gate{edit.gradient}.Backward(dx, dw, dy, x, w)
}

func TestEditUnderTheSameLabelTrainsAgain(t *testing.T) {
	check(t, hn.Register("edited kernel", editedKernel{}))
	check(t, hn.Register("edited layer", editedLayer{}))
	for _, l := range []hn.Layer{
		hn.Nystrom{Kernel: editedKernel{}, Landmarks: 3}, hn.Parallel{Branches: hn.Net{hn.Custom{Function: editedLayer{}}}},
	} {
		f, r := hn.Fitter{Store: t.TempDir()}, tiny(positive, l).Then()
		first := must(f.Fit(t.Context(), r))(t)
		for _, part := range []*float64{&edit.value, &edit.gradient} {
			*part = 1e-4
			m := must(f.Fit(t.Context(), r))(t)
			wantNote(t, m, "has changed")
			if m.FromStore || m.Parent.FromStore || !must(f.Fit(t.Context(), r))(t).FromStore {
				t.Error("the edited code must train once, and then be stored")
			}
			_, err := hn.Load(modelPath(f, first))
			wantError(t, err, "layer 1", "no longer gives", "Register")
			*part = 0
		}
		if m := must(f.Fit(t.Context(), r))(t); !m.FromStore || m.Key != first.Key {
			t.Error("with the edits undone, the first model is not found")
		}
	}
}

// hidden has only unexported fields, and shadows RBF's Eval.
type hidden struct {
	kernels.RBF
	widths []float64
}

func (k hidden) Eval(x, y []float64) float64 { return cauchy{k.widths[0]}.Eval(x, y) }

func TestOwnKernelIsItselfWhateverItEmbeds(t *testing.T) {
	check(t, hn.Register("hidden/v1", hidden{}))
	run := func(width float64) hn.Run {
		return tiny(hn.Nystrom{Kernel: hidden{kernels.RBF{Gamma: 3}, []float64{width}}, Landmarks: 4})
	}
	m := reloaded(t, fit(t, run(2)))
	if want := fit(t, tiny(hn.Nystrom{Kernel: cauchy{2}, Landmarks: 4})); changed(t, m, want, 0) != "" || m.Key == want.Key {
		t.Error("it must compute what its Eval does, under its own key")
	}
	wantNear(t, "the loaded model's loss", lossOn(t, m, rowsOf(t, tiny().Data).Test), m.Test.Loss, 1e-6)
	if fit(t, run(3)).Key == m.Key {
		t.Error("an unexported field is not in the key")
	}

	path := filepath.Join(t.TempDir(), "model")
	check(t, m.Save(path))
	check(t, hn.Register("hidden/v1", ownKernel{})) // another type takes the label
	t.Cleanup(func() { check(t, hn.Register("hidden/v1", hidden{})) })
	_, err := hn.Load(path)
	wantError(t, err, "widths")
}

func TestOwnCodeMayBeGivenByPointer(t *testing.T) {
	check(t, hn.Register("pointer kernel", &pointerGrad{}))
	check(t, hn.Register("pointer layer", &pointerLayer{}))
	byPointer := reloaded(t, fit(t, tiny(positive, hn.Nystrom{Kernel: &cauchy{2}, Landmarks: 3}, hn.Custom{Function: &gate{}})))
	wantSame(t, byPointer, fit(t, tiny(positive, hn.Nystrom{Kernel: cauchy{2}, Landmarks: 3}, hn.Custom{Function: gate{}})))

	// These have their gradients only as pointers.
	m := fit(t, tiny(positive, hn.Nystrom{Kernel: &pointerGrad{2}, Landmarks: 3}, hn.Custom{Function: &pointerLayer{}}))
	wantSame(t, reloaded(t, m), m)
}

// product is made of other kernels, and named is no struct.
type (
	product struct{ Of []kernels.Kernel }
	named   float64
)

func (k product) Eval(x, y []float64) float64 { return k.Of[0].Eval(x, y) * k.Of[1].Eval(x, y) }
func (k named) Eval(x, y []float64) float64   { return cauchy{float64(k)}.Eval(x, y) }

func TestKernelMadeOfKernelsIsStored(t *testing.T) {
	check(t, errors.Join(hn.Register("product/v1", product{}), hn.Register("named/v1", named(0))))
	m := fit(t, tiny(hn.Nystrom{Kernel: product{[]kernels.Kernel{kernels.Matern{Gamma: 0.5}, named(2)}}, Landmarks: 4}))
	loaded := reloaded(t, m)
	wantSame(t, loaded, m)
	wantNear(t, "the loaded model's loss", lossOn(t, loaded, rowsOf(t, tiny().Data).Test), m.Test.Loss, 1e-6)
}
