package hybridnet_test

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// settings have a small value of each type whose fields are part of a key.
var settings = []any{
	small(),
	hn.Dense{Units: 3}, hn.Dropout{}, hn.RFF{Features: 4}, hn.Fastfood{Features: 3}, hn.Nystrom{Landmarks: 3},
	hn.Parallel{Branches: hn.Net{hn.Dense{Units: 3}}}, hn.Custom{Function: gate{}},
	hn.Conv{Filters: 2}, hn.Pool{}, hn.BatchNorm{}, hn.L2Norm{},
	hn.SGD{}, hn.RMSprop{}, hn.Adam{}, hn.SPSA{Perturbations: 1}, hn.Ridge{},
	hn.Cosine{}, hn.Constant{}, hn.Decay{},
	kernels.RBF{}, kernels.Laplacian{}, kernels.Matern{}, kernels.Linear{}, kernels.Polynomial{},
	kernels.ArcCosine{}, kernels.ChiSquared{}, kernels.AdditiveChiSquared{},
	gate{}, cauchy{Width: 2},
}

// changes are for the fields that the test cannot change by itself, or that are
// valid only beside others. Either part may be left out.
var changes = map[string]struct {
	in any // the struct to change the field in
	to any // the field's other value
}{
	"Run.Data":         {to: datasets.Split{Source: datasets.Titanic, Seed: 1}},
	"Run.From":         {to: small()},
	"Run.Net":          {to: hn.Net{hn.Dropout{}}},
	"Run.Members":      {to: []hn.Run{small(), hybrid()}},
	"Run.Trainer":      {to: hn.Adam{Rate: 0.01}},
	"Run.Schedule":     {to: hn.Constant{}},
	"Run.Precision":    {to: hn.BF16},
	"Run.Watch":        {to: hn.Loss},
	"Dense.Activation": {to: hn.Tanh},
	"RFF.Kernel":       {to: kernels.RBF{Gamma: 1}},
	"Nystrom.Kernel":   {to: kernels.RBF{Gamma: 1}},
	"RBF.Scale":        {in: kernels.RBF{Gamma: 1}},

	"Run.ClassWeights":     {to: map[string]float64{"yes": 2}},
	"RFF.Frequencies":      {to: normals(8, 4)},
	"Fastfood.Kernel":      {to: kernels.Matern{}},
	"Nystrom.Sampling":     {to: kernels.KMeans},
	"Nystrom.Given":        {to: mat.NewDense(3, 3, []float64{0, 0, 0, 1, 1, 1, 2, 0, 1})},
	"Nystrom.Refresh":      {in: hn.Nystrom{Landmarks: 3, Exact: true}},
	"Nystrom.Carry":        {in: hn.Nystrom{Landmarks: 3, Redraw: 1}},
	"Parallel.Branches":    {to: hn.Net{hn.Dense{Units: 4}}},
	"Custom.Function":      {to: gate{Slope: 2}},
	"Nystrom.ShareW":       {in: hn.Nystrom{Landmarks: 3, PerMap: true}},
	"Run.Crop":             {in: pictures()},
	"Run.Flip":             {in: pictures()},
	"Conv.Stride":          {to: 2},
	"Conv.Activation":      {to: hn.ReLU},
	"BatchNorm.Activation": {to: hn.ReLU},
	"Matern.Nu":            {to: 2.5},
}

// runWith returns a small run that has the setting.
func runWith(setting any) hn.Run {
	r := small()
	switch s := setting.(type) {
	case hn.Run:
		r = s
	case datasets.Source:
		r.Data = s
	case hn.Conv, hn.Pool:
		r = pictures(s.(hn.Layer))
	case hn.Layer:
		r.Net = hn.Net{s}
	case kernels.Kernel:
		r.Net = hn.Net{hn.Nystrom{Kernel: s, Landmarks: 3}}
	case hn.Function:
		r.Net = hn.Net{hn.Custom{Function: s}}
	case hn.Head:
		r.Data, r.Head = curves(50), s
	case hn.Trainer:
		r.Trainer = s
	case hn.Schedule:
		r.Schedule = s
	}
	return r
}

func TestEveryFieldIsInTheKey(t *testing.T) {
	untested := hn.StoredTypes()
	// The second has no fields, and the third only repeats a head's kernel.
	untested = slices.DeleteFunc(untested,
		func(name string) bool {
			return strings.HasPrefix(name, "own:") || name == "Activation" || name == "headKernel"
		})
	for _, setting := range settings {
		kind := reflect.TypeOf(setting)
		stored := kind.Name()
		if slices.Contains(untested, kind.String()) { // another package has a type of that name
			stored = kind.String()
		}
		untested = slices.DeleteFunc(untested, func(name string) bool { return name == stored })
		if kind.Kind() != reflect.Struct {
			continue // a list, whose own tests change what it holds
		}
		for field := range kind.Fields() {
			name := stored + "." + field.Name
			t.Run(name, func(t *testing.T) {
				before, after := setting, reflect.New(kind).Elem()
				if in := changes[name].in; in != nil {
					before = in
				}
				after.Set(reflect.ValueOf(before))
				change(t, after.FieldByIndex(field.Index), changes[name].to)
				a, b := fit(t, runWith(before)), fit(t, runWith(after.Interface()))
				if same := a.Key == b.Key; same != (name == "Run.Name") {
					t.Errorf("the keys are the same: %v", same)
				}
				got := reloaded(t, b).Run
				if b.Image.Channels > 0 || len(b.Targets) > 0 { // a file does not hold a Matrix
					got.Data = b.Run.Data
				}
				if !reflect.DeepEqual(got, b.Run) {
					t.Errorf("a file holds %+v for %+v", got, b.Run)
				}
			})
		}
	}
	if len(untested) > 0 {
		t.Errorf("add %q to settings", untested)
	}
}

func change(t *testing.T, field reflect.Value, to any) {
	switch {
	case !field.CanSet():
		t.Fatal("an unexported field is in no key")
	case to != nil:
		field.Set(reflect.ValueOf(to))
	case field.CanInt():
		field.SetInt(field.Int() + 1)
	case field.CanUint():
		field.SetUint(field.Uint() + 1)
	case field.CanFloat():
		field.SetFloat(field.Float()/2 + 0.0625)
	case field.Kind() == reflect.Bool:
		field.SetBool(!field.Bool())
	case field.Type() == reflect.TypeFor[kernels.Learning]():
		field.Set(reflect.ValueOf(kernels.Shared))
	case field.Type() == reflect.TypeFor[string]():
		field.SetString(field.String() + "x")
	default:
		t.Fatal("add this field to changes")
	}
}

func TestSpellingsOfOneRunShareAKey(t *testing.T) {
	base, two := hybrid(), small(hn.Dense{Units: 3}, hn.Dense{Units: 3})
	parent, rff := fit(t, base), func(k kernels.Kernel) hn.Run { return small(hn.RFF{Kernel: k, Features: 3}) }
	above := func(from hn.Start) hn.Run { return with(small(), func(r *hn.Run) { r.From, r.Data = from, nil }) }
	seen := map[string]string{}
	for name, spellings := range map[string][]hn.Run{
		"defaults": {
			{Data: datasets.Titanic, Net: hn.Net{}, Trainer: hn.RMSprop{}},
			{Data: datasets.Split{Source: datasets.Titanic, Test: 0.1, Validation: 0.2}, Net: hn.Net{},
				Trainer: hn.RMSprop{Rate: 1e-3, Rho: 0.9, Epsilon: 1e-7}, Schedule: hn.Cosine{}, Epochs: 20, Batch: 128,
				Watch: hn.Accuracy},
			{
				Data: &datasets.Split{Source: datasets.Titanic}, Net: hn.Net{}, Trainer: &hn.RMSprop{}, Schedule: &hn.Cosine{},
				From: (*hn.Run)(nil),
			},
		},
		"chosen": {
			{Data: datasets.Titanic, Net: hn.Net{hn.RFF{Features: 3}}, Epochs: 1},
			{Data: datasets.Titanic, Net: hn.Net{hn.RFF{Features: 3, Kernel: &kernels.RBF{}}}, Epochs: 1, Batch: 128},
		},
		"chosen, but for γ": {{Data: datasets.Titanic, Net: hn.Net{hn.RFF{Features: 3, Kernel: kernels.RBF{Scale: 1}}}, Epochs: 1}},
		"Adam":              {runWith(hn.Adam{}), runWith(hn.Adam{Rate: 1e-3, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8})},
		"SGD":               {runWith(hn.SGD{}), runWith(&hn.SGD{Rate: 0.1})},
		"Dense":             {small(hn.Dense{}), small(&hn.Dense{Units: 1024})},
		"the data's γ":      {rff(nil), rff(kernels.RBF{}), rff(&kernels.RBF{Scale: 1}), rff((*kernels.RBF)(nil))},
		"a given γ":         {rff(kernels.RBF{Gamma: 1}), rff(kernels.RBF{Gamma: 0.5, Scale: 2})},
		"a stage":           {base.Then(), above(base), above(&base), above(parent), above(reloaded(t, parent))},
		"all layers":        {two.Retrain(), two.Retrain(hn.Output, 1, 0, 1), two.Retrain(0, 1, 2), two.Continue(3)},
		"layer 0":           {two.Retrain(0)},
		"layer 1":           {two.Retrain(1)},
	} {
		key := fit(t, spellings[0]).Key
		for i, r := range spellings[1:] {
			if fit(t, r).Key != key {
				t.Errorf("%s: spelling %d has another key", name, i+1)
			}
		}
		if other, ok := seen[key]; ok {
			t.Errorf("%s has the key of %s", name, other)
		}
		seen[key] = name
	}
}

// Users' stores hold models under these keys. Only a new results version may change them.
func TestGoldenKeys(t *testing.T) {
	const start = `{"results":2,"data":{"name":"Titanic","digest":"2f84fdf65b7fc80905f798320bb9b28d9232b1d225bd46c92c649d214ebc0b8b","test":0.1,"validation":0.2,"scaling":"robust"},"settings":`
	for settings, r := range map[string]hn.Run{
		`{"Batch":128,"Epochs":1,"Net":[{"Units":1024,"type":"Dense"},{"Features":2048,"Kernel":{"Scale":1,"type":"RBF"},"type":"RFF"}],` +
			`"Schedule":{"type":"Cosine"},"Trainer":{"Epsilon":1e-7,"Rate":0.001,"Rho":0.9,"type":"RMSprop"},"Watch":"accuracy"}`: {
			Data: datasets.Titanic, Trainer: hn.RMSprop{}, Epochs: 1,
		},

		`{"Batch":128,"Epochs":1,"Net":[{"Units":1024,"type":"Dense"},{"Features":2048,"Kernel":{"type":"RBF"},"type":"RFF"}],` +
			`"Schedule":{"type":"Cosine"},"Watch":"loss"}`: {Data: datasets.Titanic, Epochs: 1},

		`{"Batch":9,"Epochs":2,"L2":0.5,"Net":[{"Rate":0.25,"type":"Dropout"},{"Kernel":{"Gamma":2,"type":"RBF"},"Landmarks":3,"type":"Nystrom"}],` +
			`"Patience":4,"Schedule":{"K":3,"type":"Decay"},"Seed":7,"Trainer":{"Momentum":0.5,"Rate":0.1,"type":"SGD"},"Watch":"AUC"}`: {
			Data: datasets.Titanic, Net: hn.Net{hn.Dropout{Rate: 0.25}, hn.Nystrom{Kernel: kernels.RBF{Gamma: 2}, Landmarks: 3}},
			Trainer: hn.SGD{Momentum: 0.5}, Schedule: hn.Decay{K: 3}, Epochs: 2, Batch: 9, L2: 0.5, Watch: hn.AUC,
			Patience: 4, Seed: 7,
		},
	} {
		sum := sha256.Sum256([]byte(start + settings + "}\n"))
		if got, want := fit(t, r).Key, fmt.Sprintf("%x", sum[:16]); got != want {
			t.Errorf("the key is %s, want %s, the hash of %s", got, want, settings)
		}
	}
}

// Trained weights differ between machines, so the parent here is a file.
func TestGoldenKeyOfAStage(t *testing.T) {
	const identity = `{"results":2,"data":{"name":"Titanic","digest":"2f84fdf65b7fc80905f798320bb9b28d9232b1d225bd46c92c649d214ebc0b8b","test":0.01,"validation":0.02},` +
		`"settings":{"Batch":128,"Epochs":1,"Schedule":{"type":"Cosine"},"Trainer":{"Epsilon":1e-7,"Rate":0.001,"Rho":0.9,"type":"RMSprop"},"Watch":"accuracy"},` +
		`"parent_key":"f1d770adffe2104a71421e7d6af78a99","parent_weights":"4a985655278a45b4a0b7fcbc5e3eb90c"}` + "\n"
	parent := must(hn.Load("testdata/rff.safetensors"))(t)
	sum := sha256.Sum256([]byte(identity))
	got, want := fit(t, hn.Run{From: parent, Trainer: hn.RMSprop{}, Epochs: 1}).Key, fmt.Sprintf("%x", sum[:16])
	if got != want {
		t.Errorf("the key is %s, want %s, the hash of %s", got, want, identity)
	}
}
