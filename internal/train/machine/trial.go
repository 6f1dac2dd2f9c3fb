package machine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// A trial is a setting with its best α, its solution on the sample, and its losses.
type trial struct {
	setting
	expansion expansion

	loss  float64 // the judges' weighted squared error; infinite if there was no solution
	wider float64 // the same plus, where that is fair, the sample's own when each row is left out
}

// beats reports whether t is better than another trial. Only the judges can compare two metrics.
func (t *trial) beats(other *trial) bool {
	const byEnough = 0.999
	if t.rounds != other.rounds {
		return t.loss < byEnough*other.loss
	}
	return t.wider < byEnough*other.wider
}

// try solves a setting on the sample, and keeps it if it is the best so far.
func (s *search) try(c setting) (*trial, error) {
	s.trials++
	s.status = fmt.Sprintf("choosing the kernel: trial %d, on %d rows", s.trials, s.sample.len())
	z, err := c.inputs.of(s.Device, s.x)
	if err != nil {
		return nil, err
	}
	n := s.sample.len()
	if err := s.complete(&c, z.top(n)); err != nil {
		return nil, err
	}
	t := &trial{setting: c, loss: math.Inf(1), wider: math.Inf(1)}
	t.expansion = expansion{kernel: c.kernel, precise: c.precise, centres: z.top(n)}
	if err := s.gram(s.between, t.expansion, z.slice(n, z.rows), false); err != nil {
		return nil, err
	}
	if s.Alpha != 0 {
		_, err = s.tryAlphas(t, s.Alpha, []float64{1})
	} else {
		err = s.chooseAlpha(t)
	}
	if err != nil && !errors.Is(err, linalg.ErrNotPositive) {
		return nil, err
	}
	if s.best == nil || t.beats(s.best) {
		s.best = t
	}
	return t, nil
}

// chooseAlpha starts from the last trial's α, and moves up, or else down, for as long as that clearly gains.
// One factor serves a whole ladder of them, unless rows are to be left out.
func (s *search) chooseAlpha(t *trial) error {
	unit := t.diagonal * s.unit
	least, most := s.leastAlpha(t.setting, s.sample.len()), mostAlpha*unit
	ratios, stride := []float64{1, 2, 4, ladderReach, 1.0 / 2, 1.0 / 4, 1.0 / ladderReach}, 4.0*ladderReach
	if s.leavesOut(t.setting) {
		ratios, stride = ratios[:1], 3
	}
	start := min(max(cmp.Or(t.alpha, firstAlpha*unit), least), most)
	gained, err := s.tryAlphas(t, start, ratios)
	for errors.Is(err, linalg.ErrNotPositive) && start < most {
		start *= 10
		t.alpha = start
		gained, err = s.tryAlphas(t, start, ratios)
	}
	for _, factor := range []float64{stride, 1 / stride} {
		// It goes on while the best α is the farthest that has been tried this way.
		reach := slices.Max(ratios)
		if factor < 1 {
			reach = 1 / reach
		}
		going := gained
		for centre := start; err == nil && going && t.alpha == centre*reach; {
			centre = min(max(centre*factor, least), most)
			if (centre*reach > t.alpha) != (factor > 1) || centre == t.alpha {
				break
			}
			going, err = s.tryAlphas(t, centre, ratios)
		}
	}
	return err
}

// tryAlphas factors for one α, and gives a trial the best of some multiples of it if that is
// better than what it has. It reports whether the last gain was enough to look for another.
func (s *search) tryAlphas(t *trial, centre float64, ratios []float64) (gained bool, err error) {
	const clearly = 0.995
	u, err := s.factor(t.expansion, centre, s.sample.weights)
	if err != nil {
		return false, err
	}
	y, terms := s.sample.less(s.offset), 0
	if len(ratios) > 1 {
		terms = ladderTerms
	}
	solutions := s.newLadder(u, centre, y, s.sample.weights, terms)
	guesses := ladder{cpu.NewDense(s.judges.len(), solutions.Cols), solutions.outputs}
	s.double.Product(cpu.DoubleProduct{C: guesses.Dense, A: s.between, B: solutions.Dense})
	var leftOut float64
	if s.leavesOut(t.setting) {
		leftOut = s.judge(s.sample, s.leaveOneOut(u, y, solutions.Dense))
	}
	if err := s.poll(); err != nil {
		return false, err
	}
	for _, ratio := range ratios {
		if ratio < 1 && centre*ratio < s.leastAlpha(t.setting, s.sample.len()) {
			break
		}
		loss := s.judge(s.judges, guesses.at(ratio))
		if loss+leftOut < t.wider {
			gained = loss+leftOut < clearly*t.wider
			t.alpha, t.loss, t.wider, t.expansion.coefficients = centre*ratio, loss, loss+leftOut, solutions.at(ratio)
		}
	}
	return gained, nil
}

// judge returns the weighted squared error of some guesses. A class's value is no worse for being beyond 0 or 1.
func (s *search) judge(e examples, guesses cpu.Dense) (loss float64) {
	for i, w := range e.weights {
		for j, y := range e.y.Row(i) {
			guess := guesses.Row(i)[j] + s.offset[j]
			if s.Classes {
				guess = min(max(guess, 0), 1)
			}
			loss += w * (guess - y) * (guess - y)
		}
	}
	return loss
}
