package hybridnet_test

import (
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// Embedding gives these the methods of the library's types, but they could compute anything.
type (
	ownLayer   struct{ hn.Dense }
	ownTrainer struct{ hn.SGD }
	ownKernel  struct{ kernels.RBF }
)

func TestBadSettingsAreNamedBeforeAnythingTrains(t *testing.T) {
	edited := func(edit func(*hn.Run)) hn.Run { return with(hybrid(), edit) }
	device := newSpy(t)
	for words, r := range map[string]hn.Run{ // the words are parted by |
		"Run.Data": {},
		"Split.Test": edited(func(r *hn.Run) {
			r.Data = datasets.Split{Source: datasets.Titanic, Test: 2}
		}),
		"Run.Epochs|-1":                      edited(func(r *hn.Run) { r.Epochs = -1 }),
		"Run.Batch":                          edited(func(r *hn.Run) { r.Batch = -1 }),
		"Run.Patience":                       edited(func(r *hn.Run) { r.Patience = -1 }),
		"Run.L2|NaN":                         edited(func(r *hn.Run) { r.L2 = math.NaN() }),
		"Run.Watch|luck":                     edited(func(r *hn.Run) { r.Watch = "luck" }),
		"Run.From|nil":                       edited(func(r *hn.Run) { r.From = (*hn.Model)(nil) }),
		"Run.From|no weights":                edited(func(r *hn.Run) { r.From = &hn.Model{} }),
		"layer 1|nil":                        small(hn.Dense{}, nil),
		"layer 0|nil":                        small((*hn.Dense)(nil)),
		"layer 0|ownLayer":                   runWith(ownLayer{}),
		"layer 0 (Dense)|Units|-3":           runWith(hn.Dense{Units: -3}),
		"Activation|relu":                    runWith(hn.Dense{Activation: "relu"}),
		"Dropout|Rate":                       runWith(hn.Dropout{Rate: 1 - 1e-12}),
		"RFF|Features":                       runWith(hn.RFF{Features: math.MaxInt}),
		"Nystrom|Landmarks":                  runWith(hn.Nystrom{Landmarks: -1}),
		"Gamma|-1":                           runWith(kernels.RBF{Gamma: -1}),
		"Scale|Inf":                          runWith(kernels.RBF{Scale: math.Inf(1)}),
		"Gamma times Scale":                  runWith(kernels.RBF{Gamma: 1e30, Scale: 1e30}),
		"ownKernel":                          small(hn.RFF{Kernel: ownKernel{}}),
		"ownTrainer":                         runWith(ownTrainer{}),
		"SGD|Rate":                           runWith(hn.SGD{Rate: -1}),
		"SGD|Momentum":                       runWith(hn.SGD{Momentum: 1}),
		"RMSprop|Rho":                        runWith(hn.RMSprop{Rho: math.NaN()}),
		"RMSprop|Epsilon":                    runWith(hn.RMSprop{Epsilon: 1e-60}),
		"Adam|Beta2":                         runWith(hn.Adam{Beta2: 1}),
		"Decay|K":                            runWith(hn.Decay{K: -1}),
		"stage 1|layer 0 (Dense)":            small(hn.Dense{Units: -1}).Then().Then(),
		"stage 2|layer 3 (RFF)":              hybrid().Then(hn.Dense{}, hn.RFF{Features: -1}).Then(),
		"layer 3|0 to 2":                     hybrid().Retrain(3),
		"nothing can be learned|layer 1|RFF": hybrid().Retrain(1),
	} {
		m, err := hn.Fit(t.Context(), r)
		wantError(t, err, strings.Split(words, "|")...)
		if m != nil || device.opened > 0 {
			t.Fatalf("%s: training began", words)
		}
	}
}

func TestBadFitters(t *testing.T) {
	t.Setenv("HYBRIDNET_DEVICE", "abacus")
	for words, f := range map[string]hn.Fitter{
		"HYBRIDNET_DEVICE": {}, "Fitter.Device": {Device: "tpu"}, "Threads": {Threads: -1}, "Threads is 1000000000": {Threads: 1e9},
		"Checkpoint": {Checkpoint: -1},
	} {
		_, err := f.Fit(t.Context(), small())
		wantError(t, err, words)
	}
}

func TestStageOnOtherInputs(t *testing.T) {
	_, err := hn.Fit(t.Context(), hn.Run{Data: datasets.Spambase, From: hybrid()})
	wantError(t, err, "stage 2", "57 inputs of Spambase", "Titanic")
}

func TestGammaFromTheDataOutOfRange(t *testing.T) {
	for _, scale := range []float64{3e38, 2e-45} {
		// The sigmoid brings rows close together, and Spambase's own are far apart.
		for _, net := range []hn.Net{{hn.Dense{Units: 2, Activation: hn.Sigmoid}}, {}} {
			r, device := small(append(net, hn.RFF{Kernel: kernels.RBF{Scale: scale}, Features: 3})...), newSpy(t)
			r.Data = datasets.Spambase
			if m, err := hn.Fit(t.Context(), r); m == nil {
				wantError(t, err, "Scale")
				if device.steps > 0 {
					t.Errorf("Scale %g was refused only after %d steps", scale, device.steps)
				}
			}
		}
	}
}

func TestAbsurdSizesTakeNoMemory(t *testing.T) {
	for words, r := range map[string]hn.Run{
		"layer 0 (Dense)":   small(hn.Dense{Units: 1 << 30}),
		"layer 1 (RFF)":     small(hn.Dense{Units: 1 << 30}, hn.RFF{Features: 1 << 30}),
		"layer 0 (Nystrom)": small(hn.Nystrom{Landmarks: 1 << 20}),
		"layer 3 (Dense)":   hybrid().Then(hn.Dense{Units: 1 << 20}, hn.Dense{Units: 1 << 20}),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := hn.Fit(t.Context(), r)
		runtime.ReadMemStats(&after)
		wantError(t, err, words, "GB")
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 32<<20 {
			t.Errorf("%s: %d bytes were taken", words, taken)
		}
	}
}
