package gp

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
)

// The evidence of n rows costs n³, so the search starts on a sample. It ends on all the rows: in one
// block while they are few, and otherwise in blocks of neighbours, which see the function at its true density.
const (
	roughRows = 400
	wholeRows = 1500
	localRows = 700

	// A process on landmarks cannot follow what only neighbours show, so its blocks are random.
	randomRows   = 1000
	randomBlocks = 4
)

// The searches' limits. A gain is in the log evidence of one observed value.
const (
	mostSteps  = 150
	roughGain  = 3e-4
	fineGain   = 1e-4
	trialSteps = 4    // that each finalist takes on all the rows
	withinLead = 0.05 // how far behind the best a finalist may be
)

// candidate is a kernel under trial. The point of its descent is log λ and then the kernel's weights.
type candidate struct {
	covariance
	descent
}

// ErrNoEvidence is the error for a kernel that is no covariance on the given rows.
var ErrNoEvidence = errors.New("the kernel's values are not finite, or its Gram matrix is not positive definite")

// learn returns the kernel that has the most evidence, with its parameters.
func (f *fit) learn(k kernel.Kernel, o observations, exact bool) (*candidate, error) {
	order := f.Scope.Stream("rows").Perm(o.x.Rows)
	sample := o
	if len(order) > roughRows*3/2 {
		sample = o.pick(order[:roughRows])
	}
	candidates := candidates(k, o.x)
	if f.Start != nil && Adapts(k) { // a radial kernel finds its own lengths
		candidates[0].x = f.Start
	}
	rough, gain := evidence{newBlock(sample)}, roughGain
	if sample.x.Rows == o.x.Rows {
		gain = fineGain
	}
	for i, c := range candidates {
		if i > 0 { // the candidates have the same parameters, and much the same best ones
			c.descent = candidates[i-1].descent
		} else if err := f.scan(rough, c, []float64{0, -1, 1, 2, 3, 4}); err != nil {
			return nil, err
		}
		if err := f.descend(rough, c, mostSteps, gain); err != nil {
			return nil, err
		}
	}
	rank(candidates)
	if sample.x.Rows < o.x.Rows {
		if err := f.refine(blocks(o, order, candidates[0], exact), candidates); err != nil {
			return nil, err
		}
	}
	if math.IsInf(candidates[0].value, 1) {
		return nil, ErrNoEvidence
	}
	return candidates[0], nil
}

// refine leaves the best candidate first, at its best parameters for the evidence of all the rows.
func (f *fit) refine(all evidence, candidates []*candidate) error {
	if len(candidates) > 1 {
		for _, c := range candidates {
			if err := f.scan(all, c, []float64{0}); err != nil {
				return err
			}
		}
		rank(candidates)
	}
	// A sample takes for noise what changes quickly.
	if err := f.scan(all, candidates[0], []float64{0, 1, 2}); err != nil {
		return err
	}
	finalists := candidates[:1]
	if len(candidates) > 1 && candidates[1].value < candidates[0].value+withinLead {
		finalists = candidates[:2]
	}
	for _, c := range finalists {
		if err := f.descend(all, c, trialSteps, fineGain); err != nil {
			return err
		}
	}
	rank(finalists)
	return finalists[0].run(f.objective(all, finalists[0]), mostSteps, fineGain)
}

func rank(candidates []*candidate) {
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.value, b.value) })
}

// scan moves a candidate to the best of some shortenings of its lengths. Descent alone
// may decide that all is noise, if it starts from lengths that are far too long.
func (f *fit) scan(e evidence, c *candidate, shortenings []float64) error {
	if _, ok := c.covariance.(radial); !ok {
		shortenings = []float64{0}
	}
	start, value := c.x, f.objective(e, c)
	for i, shortening := range shortenings {
		x := slices.Clone(start)
		if shortening != 0 {
			x[1] += shortening
		}
		v, err := value(x, nil)
		if err != nil {
			return err
		}
		if i == 0 || v < c.value {
			c.x, c.value = x, v
		}
	}
	return nil
}

func (f *fit) descend(e evidence, c *candidate, steps int, gain float64) error {
	objective := f.objective(e, c)
	if err := c.begin(objective); err != nil {
		return err
	}
	return c.run(objective, steps, gain)
}

// objective returns −log of the evidence times the prior, for an observed value.
func (f *fit) objective(e evidence, c covariance) objective {
	return func(x, gradient []float64) (float64, error) {
		result, fresh, err := f.Journal.step(2+len(gradient), func(result []float64) error {
			result[0], result[1] = e.at(f.d, c, x, gradient)
			copy(result[2:], gradient)
			return f.d.Err()
		})
		if err != nil {
			return 0, err
		}
		logEvidence, values := result[0], result[1]
		if math.IsInf(logEvidence, -1) || !finite(result) {
			return math.Inf(1), nil
		}
		cost, slopes := penalty(c, x)
		if gradient != nil {
			floats.AddScaledTo(gradient, result[2:], 1/values, slopes)
		}
		return cost/values - logEvidence, f.tried(e.rows(), logEvidence, fresh)
	}
}

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

func (e evidence) rows() (n int) {
	for _, b := range e {
		n += b.x.Rows
	}
	return n
}

// blocks returns the evidence on which the search ends. The order is random.
func blocks(o observations, order []int32, c *candidate, exact bool) (e evidence) {
	var groups [][]int32
	switch n := len(order); {
	case n <= wholeRows:
		return evidence{newBlock(o)}
	case exact:
		x := o.x
		if r, ok := c.covariance.(radial); ok {
			x = inLengths(x, make([]float64, x.Cols), r.lengthsAt(c.x[1:]))
		}
		groups = neighbours(x, slices.Clone(order), (n+localRows-1)/localRows)
		groups = groups[:min(len(groups), ExactRows/localRows+1)]
	default:
		groups = slices.Collect(slices.Chunk(order[:min(n, randomBlocks*randomRows)], randomRows))
	}
	for _, rows := range groups {
		e = append(e, newBlock(o.pick(rows)))
	}
	return e
}

// neighbours divides rows into so many groups of much the same size, each time across the widest column.
func neighbours(x cpu.Dense, rows []int32, groups int) [][]int32 {
	if groups == 1 {
		return [][]int32{rows}
	}
	_, deviations := moments(pickRows(x, rows))
	widest := floats.MaxIdx(deviations)
	slices.SortStableFunc(rows, func(a, b int32) int {
		return cmp.Compare(x.Row(int(a))[widest], x.Row(int(b))[widest])
	})
	cut := len(rows) * (groups / 2) / groups
	return append(neighbours(x, rows[:cut], groups/2), neighbours(x, rows[cut:], groups-groups/2)...)
}
