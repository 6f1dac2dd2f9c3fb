package blend

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// guesses returns the problem of members whose errors are given, for targets that are all 0.
func guesses(rows int, watch score.Metric, errors ...func(*rand.Rand) float64) Problem {
	rng := rand.New(rand.NewPCG(1, 2))
	head := train.Squared{Scales: train.Scales{{Deviation: 1}}}
	set := &data.Set{Schema: data.Schema{Targets: []string{"y"}}, Y: make([]float64, rows)}
	p := Problem{Head: head, Pool: PoolFor(head, head.Scales), Watch: watch, Set: set, Terms: make([][]float64, len(errors))}
	for row := range rows {
		set.Validation = append(set.Validation, int32(row))
		for member, draw := range errors {
			p.Terms[member] = append(p.Terms[member], draw(rng))
		}
	}
	return p
}

func normal(deviation float64) func(*rand.Rand) float64 {
	return func(rng *rand.Rand) float64 { return deviation * rng.NormFloat64() }
}

func wantWeights(t *testing.T, p Problem, want ...float64) {
	t.Helper()
	got, _ := p.Solve()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= 0.05) {
			t.Fatalf("the weights are %.3f, want %.3f", got, want)
		}
	}
}

func TestIndependentErrorsAreWeighedByTheirPrecisions(t *testing.T) {
	wantWeights(t, guesses(4000, score.Loss, normal(1), normal(math.Sqrt2), normal(math.Sqrt2), normal(100)), 0.5, 0.25, 0.25, 0)
}

func TestTheWeightsHeedWhatIsWatched(t *testing.T) {
	seldomWrong := func(rng *rand.Rand) float64 { return 10 * float64(rng.IntN(25)/24) } // MAE 0.4, and RMSE 2
	wantWeights(t, guesses(4000, score.RMSE, seldomWrong, normal(1)), 0.2, 0.8)
	wantWeights(t, guesses(4000, score.MAE, seldomWrong, normal(1)), 1, 0)
}

func TestTheWeightsHeedThoseOfTheRows(t *testing.T) {
	p := guesses(200, score.Loss, normal(1), normal(1))
	for row := range 200 {
		p.Set.Weights = append(p.Set.Weights, float64(row%2))
		p.Terms[row%2][row] = 0 // the second member is right on all the rows that count
	}
	wantWeights(t, p, 0, 1)
}

func TestARowHasNoPartInItsHeldOutOutputs(t *testing.T) {
	p := guesses(40, score.Loss, normal(1), normal(1), normal(1))
	weights, heldOut := p.Solve()
	p.Set.Y[7] = 50
	otherWeights, otherHeldOut := p.Solve()
	if heldOut[7] != otherHeldOut[7] || weights[0] == otherWeights[0] {
		t.Errorf("a row's target moves its output from %v to %v, and the weights from %v to %v",
			heldOut[7], otherHeldOut[7], weights, otherWeights)
	}
}

func TestFewRowsLeaveEqualMembersNearlyEqual(t *testing.T) {
	weights, _ := guesses(12, score.Loss, normal(1), normal(1), normal(1), normal(30)).Solve()
	if min(weights[0], weights[1], weights[2]) < 0.1 || weights[3] > 0.05 {
		t.Errorf("the weights are %.3f", weights)
	}
}

// repeated returns a problem in which each row of p has become a group of ten copies.
func repeated(p Problem) Problem {
	var places []int32
	for place := range int32(10 * len(p.Set.Validation)) {
		places = append(places, place/10)
	}
	p = p.on(places)
	p.Set.Y, p.Set.Validation = make([]float64, len(places)), nil
	for row, group := range places {
		p.Set.Validation, p.Set.Groups = append(p.Set.Validation, int32(row)), append(p.Set.Groups, uint64(group))
	}
	return p
}

func TestCopiesInAGroupAreNoMoreEvidenceThanOneRow(t *testing.T) {
	p := guesses(20, score.Loss, normal(1), normal(1), normal(3))
	want, _ := p.Solve()
	if got, _ := repeated(p).Solve(); !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("the weights are %.3f, and %.3f with one row of each group", got, want)
	}
}

func TestUnlikeRowsOfAGroupAllCount(t *testing.T) {
	p := guesses(4000, score.Loss, normal(1), normal(1))
	for row := range uint64(4000) {
		p.Set.Groups = append(p.Set.Groups, row/10)
	}
	if worth := p.worth(); worth < 3400 { // the estimate's deviation is √(2/400) of 4000
		t.Errorf("4000 independent rows are worth %.0f", worth)
	}
}
