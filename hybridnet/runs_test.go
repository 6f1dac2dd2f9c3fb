package hybridnet_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/kernels"
)

var update = flag.Bool("update", false, "write the files in testdata that this library makes")

// TestMain holds the tables, so that every fit finds them decoded.
func TestMain(m *testing.M) {
	if store := os.Getenv(childStore); store != "" {
		child(store, os.Args[1:])
		return
	}
	for _, src := range []datasets.Source{datasets.Titanic, datasets.Spambase} {
		rows, err := datasets.Load(context.Background(), src)
		if err != nil {
			log.Fatal(err)
		}
		defer runtime.KeepAlive(rows)
	}
	m.Run()
}

// small is a run of twelve steps.
func small(layers ...hn.Layer) hn.Run {
	return hn.Run{Data: datasets.Titanic, Net: append(hn.Net{}, layers...), Trainer: hn.RMSprop{Rate: 0.01}, Epochs: 3, Batch: 500}
}

func hybrid() hn.Run { return small(hn.Dense{Units: 6}, hn.RFF{Features: 20}) }

func with(r hn.Run, edit func(*hn.Run)) hn.Run {
	edit(&r)
	return r
}

// runs have every layer, trainer, schedule and kind of stage between them. Each is
// repeated, interrupted, stored, saved and compared with its golden results.
var runs = map[string]hn.Run{
	"linear":  with(small(), func(r *hn.Run) { r.Trainer, r.Schedule = hn.SGD{Momentum: 0.9}, hn.Constant{} }),
	"RFF":     with(hybrid(), func(r *hn.Run) { r.L2 = 0.01 }),
	"Nyström": with(small(hn.Dense{Units: 6}, hn.Nystrom{Landmarks: 4}), func(r *hn.Run) { r.Trainer = hn.SGD{} }),
	"dropout": with(small(hn.Dense{Units: 9, Activation: hn.ReLU}, hn.Dropout{Rate: 0.3},
		hn.Dense{Units: 5, Activation: hn.Sigmoid}),
		func(r *hn.Run) { r.Trainer, r.Schedule = hn.Adam{Rate: 0.01}, hn.Decay{K: 0.5} }),
	"Then":     hybrid().Then(hn.Dense{Units: 5, Activation: hn.Tanh}, hn.Dropout{Rate: 0.1}, hn.Nystrom{Landmarks: 3}),
	"Retrain":  small(hn.Dense{Units: 6, Activation: hn.Tanh}, hn.Dense{Units: 5}, hn.RFF{Features: 20}).Retrain(1),
	"Continue": hybrid().Continue(2),

	"kernels": brief(hn.SGD{Rate: 0.1}, hn.Dense{Units: 4, Activation: hn.Sigmoid}, hn.Parallel{Branches: hn.Net{
		hn.RFF{Kernel: kernels.Matern{Learn: kernels.PerInput}, Features: 6, Pairs: true, Orthogonal: true, Learn: true},
		hn.Nystrom{Kernel: kernels.ChiSquared{}, Landmarks: 3, Sampling: kernels.KMeans, Learn: true},
		hn.Parallel{
			Sum: true, Branches: hn.Net{
				hn.Fastfood{Features: 2, Learn: true}, hn.Nystrom{Kernel: kernels.ArcCosine{Degree: 1}, Landmarks: 2},
			},
		},
	}}),
	"formulas": brief(hn.SGD{Rate: 0.1}, hn.RFF{PerColumn: true, Features: 2, Mix: 1, Learn: true}, hn.Dense{Units: 4}, snakeFormula,
		hn.Residual{hn.LayerNorm{}, hn.Dense{Units: 4, Activation: hn.GELU, SpectralNorm: 0.9}}, gatedFormula,
		hn.Nystrom{Landmarks: 3, Sampling: kernels.KMeans, Kernel: kernels.Sum{
			cauchyFormula, kernels.SpectralMixture{Components: 1},
			kernels.Product{kernels.Amplitude{}, kernels.Columns{Kernel: kernels.RBF{Learn: kernels.Shared}, Indices: []int{1}}},
		}}),
	"upkeep": with(brief(hn.SGD{Rate: 0.1}, hn.Nystrom{Landmarks: 4, Sampling: kernels.KMeans, Redraw: 1, Carry: true},
		hn.Nystrom{Landmarks: 3, Sampling: kernels.KMeans, Exact: true, Refresh: 1}), func(r *hn.Run) {
		r.Balanced, r.Smoothing = true, 0.1
	}),
	"SPSA": brief(hn.SPSA{
		Rate: 0.1, RateDecay: 0.6, Offset: 1, Size: 0.1, SizeDecay: 0.1, Perturbations: 2, HiddenScale: 0.5, Plain: true,
		PerExample: true,
	},
		hn.Dense{Units: 3}, hn.Nystrom{Landmarks: 3, Sampling: kernels.KMeans}),
	"convolutions": with(pictures(hn.Conv{Filters: 3, Padding: 1}, hn.BatchNorm{Activation: hn.ReLU}, hn.Pool{}, hn.L2Norm{},
		hn.Nystrom{Landmarks: 3}),
		func(r *hn.Run) { r.Crop, r.Flip = 1, true }),
	"Keep": pictures(hn.Conv{Filters: 3, Stride: 2}, hn.Tanh, hn.BatchNorm{}, hn.Dense{Units: 4}).
		Keep(3, hn.Pool{Stride: 1, Average: true}, hn.Nystrom{Landmarks: 2, PerMap: true}).Thaw(2),
	"Ridge": brief(hn.Ridge{Alpha: 10}, hn.Fastfood{Features: 9}),
}

// brief is a run of four steps.
func brief(trainer hn.Trainer, layers ...hn.Layer) hn.Run {
	return hn.Run{Data: datasets.Titanic, Net: layers, Trainer: trainer, Epochs: 2, Batch: 800}
}

func eachRun(t *testing.T, test func(*testing.T, hn.Run)) {
	for name, r := range runs {
		t.Run(name, func(t *testing.T) { test(t, r) })
	}
}

// eachTableRun leaves out the runs on images, which are in memory and so cannot be found again from a model file.
func eachTableRun(t *testing.T, test func(*testing.T, hn.Run)) {
	for name, r := range runs {
		if _, images := r.Data.(datasets.Matrix); !images {
			t.Run(name, func(t *testing.T) { test(t, r) })
		}
	}
}

// must is for results that a test only passes on: must(f())(t).
func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fit(t *testing.T, r hn.Run) *hn.Model {
	t.Helper()
	return must(hn.Fit(t.Context(), r))(t)
}

func rowsOf(t *testing.T, src datasets.Source) *datasets.Data {
	t.Helper()
	return must(datasets.Load(t.Context(), src))(t)
}

func reloaded(t *testing.T, m *hn.Model) *hn.Model {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.safetensors")
	check(t, m.Save(path))
	return must(hn.Load(path))(t)
}

// tensors returns all of a model's, under names such as "0.weights".
func tensors(t *testing.T, m *hn.Model) map[string]*mat.Dense {
	t.Helper()
	all := map[string]*mat.Dense{}
	for i, l := range m.Layers {
		for _, name := range l.Tensors {
			all[fmt.Sprint(i, ".", name)] = must(m.Tensor(i, name))(t)
		}
	}
	return all
}

// account prints all of a model that must repeat, to the last bit, but its tensors.
func account(m *hn.Model) string {
	if m == nil {
		return ""
	}
	text := fmt.Appendf(nil, "%s%s %q, best %d, test %v, baseline %v\n%+v\n", account(m.Parent), m.Key, m.Stop, m.Best, m.Test,
		m.Baseline, m.Layers)
	for _, e := range m.History {
		text = fmt.Appendln(text, e.Train, e.Validation)
	}
	return address.ReplaceAllString(string(text), "")
}

var address = regexp.MustCompile(`0x[0-9a-f]+`) // of a given matrix, whose content is in the key

func wantSame(t *testing.T, got, want *hn.Model) {
	t.Helper()
	if account(got) != account(want) {
		t.Fatalf("got\n%swant\n%s", account(got), account(want))
	}
	if !reflect.DeepEqual(tensors(t, got), tensors(t, want)) {
		t.Fatal("the tensors differ")
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got the error %v, want one with %q", err, word)
		}
	}
}

func wantNote(t *testing.T, m *hn.Model, words string) {
	t.Helper()
	if !strings.Contains(strings.Join(m.Notes, "\n"), words) {
		t.Errorf("the notes are %q, want one with %q", m.Notes, words)
	}
}

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

// lossOn is the cross-entropy of a model's predictions.
func lossOn(t *testing.T, m *hn.Model, part datasets.Part) (loss float64) {
	t.Helper()
	p := must(m.Predict(part.X))(t)
	for i, label := range part.Labels {
		loss -= math.Log(p.At(i, label)) / float64(len(part.Labels))
	}
	return loss
}

// A spy watches and disturbs the devices of one test.
type spy struct {
	compute.Device
	opened, steps, products int

	capacity     int64                 // if not 0, instead of the device's
	afterStep    func()                // or nil
	beforeUpdate func(compute.Update)  // or nil
	afterPerturb func(compute.Perturb) // or nil
}

func newSpy(t *testing.T) *spy {
	s := &spy{}
	hn.WrapDevices(t, func(d compute.Device) compute.Device {
		s.Device = d
		s.opened++
		return s
	})
	return s
}

func (s *spy) Capacity() int64 {
	if s.capacity != 0 {
		return s.capacity
	}
	return s.Device.Capacity()
}

func (s *spy) Tick() {
	s.Device.Tick()
	s.steps++
	if s.afterStep != nil {
		s.afterStep()
	}
}

func (s *spy) Product(p compute.Product) {
	s.products++
	if then := p.Then; then != nil && s.beforeUpdate != nil {
		p.Then = nil
		defer s.Update(*then)
	}
	s.Device.Product(p)
}

func (s *spy) Update(u compute.Update) {
	if s.beforeUpdate != nil {
		s.beforeUpdate(u)
	}
	s.Device.Update(u)
}

func (s *spy) Perturb(p compute.Perturb) {
	s.Device.Perturb(p)
	if s.afterPerturb != nil {
		s.afterPerturb(p)
	}
}
