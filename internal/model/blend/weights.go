package blend

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

const (
	// FewestRows is how many validation rows it takes to choose weights by.
	FewestRows = 10
	// Halves is on how many random halves of the validation rows the weights are chosen.
	Halves = 10

	mostRows = 5000 // of a half, that are looked at
	picks    = 12   // of a selection, at least
)

// A Problem is to weigh some members by their answers for a set's validation rows.
type Problem struct {
	Head  train.Head // the ensemble's
	Pool  Pool
	Watch score.Metric
	Set   *data.Set
	Terms [][]float64 // each member's, one row after another
}

// Solve returns the members' weights, which are none negative and sum to 1. With too few rows they are equal.
//
// They are the mean of those that are found on each of several halves of the rows. That steadies them,
// and gives every row outputs by weights that it had no part in choosing, which are returned too.
func (p Problem) Solve() (weights []float64, heldOut []float32) {
	members, rows, width := len(p.Terms), len(p.Set.Validation), p.Head.Outputs()
	if rows < FewestRows {
		weights = slices.Repeat([]float64{1 / float64(members)}, members)
		return weights, Mix(p.Pool, p.Terms, weights)
	}
	weights = make([]float64, members)
	means := make([]float64, rows*width)
	groups := p.groups()
	for draw := range Halves / 2 {
		halves := p.halves(groups, random.New(0, fmt.Sprint("halves ", draw)))
		for i, half := range halves {
			selected := p.on(half[:min(len(half), mostRows)]).weights()
			floats.Add(weights, selected)
			for _, row := range halves[1-i] {
				at := int(row) * width
				for member, terms := range p.Terms {
					floats.AddScaled(means[at:][:width], selected[member]*2/Halves, terms[at:][:width])
				}
			}
		}
	}
	for i := range weights {
		weights[i] /= Halves
	}
	heldOut = make([]float32, len(means))
	p.Pool.Outputs(heldOut, means)
	return weights, heldOut
}

// on returns the problem of the validation rows at some places.
func (p Problem) on(places []int32) Problem {
	set, width := *p.Set, p.Head.Outputs()
	set.Validation = train.Pick(set.Validation, places)
	p.Set, p.Terms = &set, slices.Clone(p.Terms)
	for member, all := range p.Terms {
		p.Terms[member] = make([]float64, 0, len(places)*width)
		for _, place := range places {
			p.Terms[member] = append(p.Terms[member], all[int(place)*width:][:width]...)
		}
	}
	return p
}

func (p Problem) weights() []float64 {
	if p.Watch == score.Loss || p.Watch == score.RMSE && len(p.Set.Targets) == 1 {
		return p.likeliest()
	}
	return p.selection()
}

// likeliest returns the weights that are most probable, given the rows, under a Dirichlet prior. Members that the
// rows cannot tell apart thus share the weight, and one that is clearly worse gets almost none.
// It changes one weight at a time by a factor, and takes that factor's root when no change gains.
func (p Problem) likeliest() []float64 {
	const finest, mostRounds = 1.1, 30
	weights := slices.Repeat([]float64{1 / float64(len(p.Terms))}, len(p.Terms))
	worth := p.worth()
	least, factor := p.surprise(weights, worth), 4.0
	for round := 0; round < mostRounds && factor > finest && len(weights) > 1; round++ {
		before := least
		for member := range weights {
			for _, by := range []float64{factor, 1 / factor} {
				next := slices.Clone(weights)
				next[member] *= by
				floats.Scale(1/floats.Sum(next), next)
				if s := p.surprise(next, worth); s < least {
					weights, least = next, s
					break
				}
			}
		}
		if least == before {
			factor = math.Sqrt(factor)
		}
	}
	return weights
}

// surprise is −log of the weights' posterior density, but for a constant, if the rows are worth so many.
// A regression's loss stands for a variance, and the normal distribution that has it gives the likelihood.
func (p Problem) surprise(weights []float64, worth float64) float64 {
	const priorRows = 0.4 // that each member is credited with
	perRow := p.Head.TrialLoss(Mix(p.Pool, p.Terms, weights), p.Set)
	if len(p.Set.Targets) > 0 {
		perRow = math.Log(perRow) / 2
	}
	total := worth * perRow
	for _, w := range weights {
		total -= priorRows * math.Log(w)
	}
	return total
}

// selection serves the scores that are no likelihood. It is that of Caruana et al. (2004).
// Time after time it picks the member that makes the mean of those picked best, even one that it has picked before.
// It returns their shares at the best point on the way.
func (p Problem) selection() (weights []float64) {
	size := len(p.Terms[0])
	sum, means, outputs := make([]float64, size), make([]float64, size), make([]float32, size)
	counts := make([]float64, len(p.Terms))
	var best score.Score
	for picked := 1; picked <= max(picks, 2*len(p.Terms)); picked++ {
		var pick int
		var reached score.Score
		for member, terms := range p.Terms {
			floats.Scale(1/float64(picked), floats.AddTo(means, sum, terms))
			p.Pool.Outputs(outputs, means)
			s := p.judge(outputs)
			if member == 0 || p.beats(s, reached) {
				pick, reached = member, s
			}
		}
		floats.Add(sum, p.Terms[pick])
		counts[pick]++
		if picked == 1 || p.beats(reached, best) {
			best, weights = reached, slices.Clone(counts)
		}
	}
	picked := floats.Sum(weights)
	for i := range weights {
		weights[i] /= picked
	}
	return weights
}

// judge scores outputs by the loss, with the rows' and the classes' weights, and by what else is watched.
func (p Problem) judge(outputs []float32) (s score.Score) {
	if p.Watch != score.Loss {
		s = p.Head.Score(outputs, p.Set, p.Set.Validation)
	}
	s.Loss = p.Head.TrialLoss(outputs, p.Set)
	return s
}

// beats reports whether a is better than b. The loss decides where the watched score does not.
func (p Problem) beats(a, b score.Score) bool {
	gain := p.Watch.Gain(a, b)
	return gain > 0 || !(gain < 0) && a.Loss < b.Loss
}

// Mix returns the outputs for some rows, given each member's terms and its weight.
func Mix(pool Pool, terms [][]float64, weights []float64) []float32 {
	means := make([]float64, len(terms[0]))
	for member, weight := range weights {
		floats.AddScaled(means, weight, terms[member])
	}
	outputs := make([]float32, len(means))
	pool.Outputs(outputs, means)
	return outputs
}
