package hybridnet_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/catalog"
	"github.com/hybridnet-go/lab/kernels"
)

// quick is a run with no data, for an ensemble to give it some.
func quick(layers ...hn.Layer) hn.Run {
	return hn.Run{Net: append(hn.Net{}, layers...), Trainer: hn.Adam{Rate: 0.05}, Epochs: 6, Batch: 64}
}

func on(src datasets.Source, r hn.Run) hn.Run {
	r.Data = src
	return r
}

var bent = hn.Dense{Units: 8, Activation: hn.Tanh}

func bowl(x float64, rng *rand.Rand) float64 { return 1000 + 3*x*x + x + 0.3*rng.NormFloat64() }

// mixed has members with stages, their own scaling, a given matrix and an ensemble among them.
func mixed(src datasets.Source, inputs int) hn.Run {
	return on(src, hn.Ensemble(
		quick(bent), quick(bent).Then(hn.RFF{Features: 12}),
		on(datasets.Split{Scaling: datasets.Quantile}, quick(hn.RFF{Frequencies: normals(inputs, 6)})),
		hn.Ensemble(quick(bent).Reseed(1), quick(hn.Nystrom{Landmarks: 6})),
	))
}

// weighted returns the sum of what f gives for an ensemble's members, each times its weight.
func weighted(m *hn.Model, f func(member *hn.Model) *mat.Dense) *mat.Dense {
	var sum *mat.Dense
	for _, member := range m.Members {
		part := f(member)
		part.Scale(member.Weight, part)
		if sum != nil {
			part.Add(part, sum)
		}
		sum = part
	}
	return sum
}

func wantClose(t *testing.T, what string, got, want *mat.Dense) {
	t.Helper()
	var difference mat.Dense
	difference.Sub(got, want)
	wantNear(t, "the greatest error of "+what, math.Max(mat.Max(&difference), -mat.Min(&difference)), 0, 1e-5)
}

func wantSameEnsemble(t *testing.T, got, want *hn.Model) {
	t.Helper()
	wantSame(t, got, want)
	if len(got.Members) != len(want.Members) || got.Weight != want.Weight || got.Run.Name != want.Run.Name {
		t.Fatalf("%q has %d members and the weight %v", got.Run.Name, len(got.Members), got.Weight)
	}
	for i := range got.Members {
		wantSameEnsemble(t, got.Members[i], want.Members[i])
	}
}

func TestAnEnsembleIsTheWeightedMeanOfItsMembers(t *testing.T) {
	for _, r := range []hn.Run{mixed(rings(400), 2), mixed(drawn(400, bowl), 1)} {
		r.Members[0].Name = "first"
		m, rows := fit(t, r), rowsOf(t, r.Data)
		for _, m := range []*hn.Model{m, reloaded(t, m)} {
			predict := func(m *hn.Model) *mat.Dense { return must(m.Predict(rows.Test.X))(t) }
			wantClose(t, "the predictions", predict(m), weighted(m, predict))
			validation, test, err := m.Predictions()
			check(t, err)
			wantClose(t, "the test predictions", test.Values, predict(m))
			wantClose(t, "the validation predictions", validation.Values, must(m.Predict(rows.Validation.X))(t))
			wantNear(t, "the evaluated loss", must(m.Evaluate(t.Context(), r.Data))(t).Score.Loss, m.Test.Loss, 1e-6)
			wantNote(t, m, "landmarks, 6 in all")
		}
		wantSameEnsemble(t, reloaded(t, m), m)
		if m.Classes != nil {
			wantNear(t, "the test loss", m.Test.Loss, lossOn(t, m, rows.Test), 1e-6)
		} else {
			wantScoresOfItsRows(t, m)
		}
		for i, member := range m.Members {
			wantSame(t, member, fit(t, m.Run.Members[i]))
		}
	}
}

func TestAPoorMemberGetsLittleWeightAndADivergedOneNone(t *testing.T) {
	wild := with(quick(hn.Dense{Units: 8}), func(r *hn.Run) { r.Trainer = hn.SGD{Rate: 1e6} })
	good := with(quick(bent), func(r *hn.Run) { r.Epochs = 20 })
	r := on(drawn(1000, bowl), hn.Ensemble(quick(), wild, good))
	m := reloaded(t, fit(t, r))
	wantNear(t, "the line's weight", m.Members[0].Weight, 0, 0.1)
	wantNear(t, "the diverged member's", m.Members[1].Weight, 0, 0)
	wantNote(t, m, "Member 2 diverged")

	f := hn.Fitter{Store: t.TempDir()}
	r.Members = r.Members[1:2]
	_, fitted := f.Fit(t.Context(), r)
	m, looked := f.Look(r)
	if !errors.Is(fitted, hn.ErrDiverged) || !errors.Is(looked, hn.ErrDiverged) || m.Stop != hn.Diverged {
		t.Errorf("with no other member, Fit gives %v and Look %v", fitted, looked)
	}
}

func TestTheTestRowsChooseNoWeight(t *testing.T) {
	testedOn := func(numbers []int) *hn.Model {
		src := numberedFile(t, between(0, 200))
		src.TestPath = numberedFile(t, numbers).Path
		return fit(t, on(src, hn.Ensemble(quick(), quick(bent), quick(hn.RFF{Features: 3}))))
	}
	a, b := testedOn(between(200, 300)), testedOn(between(300, 400))
	for i := range a.Members {
		wantNear(t, "a weight, with other test rows", b.Members[i].Weight, a.Members[i].Weight, 0)
	}
}

func TestAnEnsembleKeepsItsMembersDistribution(t *testing.T) {
	src, x := drawn(400, fan), column(-0.5, 0, 0.8)
	r := on(src, hn.Ensemble(quick(bent), quick(bent).Reseed(1), quick()))

	r.Head = hn.MeanVariance{}
	m := fit(t, r)
	mean := must(m.Predict(x))(t)
	variance := weighted(m, func(member *hn.Model) *mat.Dense {
		own, v := must(member.Predict(x))(t), must(member.Deviation(x))(t)
		v.Apply(func(i, _ int, s float64) float64 { return s*s + math.Pow(own.At(i, 0)-mean.At(i, 0), 2) }, v)
		return v
	})
	deviation := must(reloaded(t, m).Deviation(x))(t)
	deviation.MulElem(deviation, deviation)
	wantClose(t, "the variances", deviation, variance)
	wantScoresOfItsRows(t, m)

	r.Head = hn.Quantiles{0.1, 0.5, 0.9}
	m = fit(t, r)
	high := func(m *hn.Model) *mat.Dense { return must(m.Quantile(x, 0.9))(t) }
	wantClose(t, "the quantiles", high(m), weighted(m, high))
	m.Run.Head = r.Head // which says that it has no likelihood
	wantScoresOfItsRows(t, m)

	r.Members[2].Head = hn.Huber{}
	deviation = must(fit(t, r).Deviation(x))(t)
	wantNear(t, "the deviations' range, where the heads differ", mat.Max(deviation)-mat.Min(deviation), 0, 0)
}

// Of many members that know nothing, some suit the validation rows by chance.
func TestAnEnsemblesIntervalsAreNotNarrowedByTheChoiceOfWeights(t *testing.T) {
	noise := drawn(100, func(_ float64, rng *rand.Rand) float64 { return rng.NormFloat64() })
	var r hn.Run
	for seed := range uint64(12) {
		wiggle := hn.Run{Net: hn.Net{hn.RFF{Kernel: kernels.RBF{Gamma: 1000}, Features: 20}}, Seed: seed}
		r.Members = append(r.Members, wiggle)
	}
	r.Data, r.Trainer = noise, hn.Ridge{Alpha: 1e-4}
	// By the loss, a prior keeps the weights from following chance far, so there is less to make up for.
	for watch, least := range map[hn.Metric]float64{hn.MAE: 1.05, hn.Loss: 1.01} {
		r.Watch = watch
		m := fit(t, r)
		deviation := must(m.Deviation(column(0)))(t).At(0, 0)
		if !(deviation > least*m.Validation.RMSE) {
			t.Errorf("by the %s the deviation is %v, and the validation rows' RMSE %v", watch, deviation, m.Validation.RMSE)
		}
	}
}

func TestWithNoValidationRowsTheWeightsAreEqual(t *testing.T) {
	m := reloaded(t, fit(t, on(whole(drawn(60, bowl)), hn.Ensemble(quick(), quick(bent)))))
	wantNear(t, "the weight", m.Members[0].Weight, 0.5, 0)
	must(m.Predict(column(0)))(t)
	_, _, err := m.Interval(column(0), 0.9)
	wantError(t, err, "no validation predictions")
}

func TestAnEnsembleScoresNoRowThatAMemberHasSeen(t *testing.T) {
	own, earlier, fresh := numberedFile(t, between(0, 300)), between(300, 600), between(600, 650)
	first := briefly(numberedFile(t, earlier))
	r := hn.Ensemble(briefly(own), on(own, first.Continue(1)))
	_, untouched := heldOutNumbers(t, fit(t, first), earlier)
	all := slices.Concat(earlier, fresh, between(0, 300))
	m := reloaded(t, fit(t, r))
	_, tested := heldOutNumbers(t, m, between(0, 300))
	wantNumbers(t, "scored", scoredNumbers(t, m, numberedFile(t, all), all), slices.Concat(tested, untouched, fresh))
}

func TestMembersAreStoredAndResumedAsRunsOfTheirOwn(t *testing.T) {
	r := mixed(rings(200), 2)
	want, f, device := fit(t, r), hn.Fitter{Store: t.TempDir(), Threads: 1}, newSpy(t)
	m, err := interrupt(t, f, r, device, 26)
	if !errors.Is(err, context.Canceled) || m.Stop != hn.Interrupted || m.Members[0].Stop != hn.Completed {
		t.Fatalf("the interrupted fit gives %v", err)
	}
	m, err = f.Look(r)
	if !errors.Is(err, hn.ErrUnfinished) || m.Key != want.Key || len(m.Members[1].History) != 2 {
		t.Fatalf("Look gives %v", err)
	}
	wantSameEnsemble(t, must(f.Fit(t.Context(), r))(t), want)
	if wantSteps := 5 * 6 * 3; device.steps != wantSteps { // the first two members share a stage
		t.Errorf("it took %d steps, want %d", device.steps, wantSteps)
	}

	opened := catalog.Opens()
	check(t, os.Remove(modelPath(f, must(f.Look(want.Run.Members[0]))(t))))
	m = must(f.Fit(t.Context(), r))(t)
	wantSameEnsemble(t, m, want)
	if !m.FromStore || !m.Members[0].FromStore || catalog.Opens() != opened {
		t.Error("the stored ensemble was not enough")
	}
	if other := must(f.Fit(t.Context(), with(r, func(r *hn.Run) { r.Members = r.Members[2:] })))(t); other.FromStore ||
		!other.Members[0].FromStore {
		t.Error("an ensemble of fewer members was found, or its members were not")
	}
}

func TestMembersTrainSideBySideToTheSameBits(t *testing.T) {
	r := mixed(rings(200), 2)
	var reported []int
	f := hn.Fitter{Threads: 3, Progress: func(p hn.Progress) {
		if p.Members > 0 && p.Members != len(r.Members) {
			t.Errorf("the progress has %d members", p.Members)
		}
		reported = append(reported, p.Member)
	}}
	wantSameEnsemble(t, must(f.Fit(t.Context(), r))(t), must(hn.Fitter{Threads: 1}.Fit(t.Context(), r))(t))
	if !slices.Contains(reported, 1) || reported[len(reported)-1] != 0 {
		t.Errorf("the progress was of the members %v", slices.Compact(reported))
	}
}

func TestCopiesEditsAndSeedsReachTheMembers(t *testing.T) {
	members := []hn.Run{small(bent), small(bent).Reseed(1), small().Continue(1)}
	r := hn.Ensemble(members...)
	members[0].Net[0] = hn.Dropout{}
	edited := must(r.Reseed(7).Edit(func(stage *hn.Run) { stage.Epochs = 2 }).Resolve())(t)
	if r.Members[0].Net[0] != bent || r.Members[0].Epochs != 3 {
		t.Errorf("the ensemble has changed: %+v", r.Members[0])
	}
	var got [][2]uint64
	for _, member := range edited.Members {
		for _, stage := range member.Stages() {
			got = append(got, [2]uint64{stage.Seed, uint64(stage.Epochs)})
		}
	}
	if want := [][2]uint64{{7, 2}, {1_000_007, 2}, {7, 2}, {7, 2}}; !slices.Equal(got, want) {
		t.Errorf("the stages' seeds and epochs are %v, want %v", got, want)
	}
	if again := must(edited.Resolve())(t); !reflect.DeepEqual(again, edited) {
		t.Errorf("resolved again, it is %+v", again)
	}
}

func TestEnsemblesThatMakeNoSenseAreRefused(t *testing.T) {
	pair := hn.Ensemble(small(), small(bent))
	other := func(src datasets.Source) hn.Run { return hn.Ensemble(small(), on(src, small())) }
	for words, r := range map[string]hn.Run{
		"no members":                    hn.Ensemble(),
		"Run.Data is nil":               hn.Ensemble(quick()),
		"member 2|same validation and":  other(datasets.Split{Source: datasets.Titanic, Seed: 1}),
		"member 2|validation 30%":       other(datasets.Split{Validation: 0.3}),
		"member 2|other rows":           other(datasets.Spambase),
		"member 2|layer 0 (Dense)":      hn.Ensemble(small(), small(hn.Dense{Units: -1})),
		"no From or Net":                with(pair, func(r *hn.Run) { r.Net = hn.Net{hn.Dropout{}} }),
		"Run.Watch":                     with(pair, func(r *hn.Run) { r.Watch = hn.RMSE }),
		"later stage":                   pair.Then(bent),
		"later stage|one of its member": fit(t, pair).Continue(1),
	} {
		_, err := r.Resolve()
		wantError(t, err, strings.Split(words, "|")...)
	}
}
