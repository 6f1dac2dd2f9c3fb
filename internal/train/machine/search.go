package machine

import (
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
)

// Shapes are the kernels that the search chooses among, each with its γ left open.
type Shapes [shapes]kernel.Kernel

// The shapes.
const (
	Exponential = iota // exp(−γ‖x − y‖)
	Matern32
	Gaussian
	Manhattan // exp(−γ‖x − y‖₁)
	shapes
)

// firstScales are where each shape's γ starts, as multiples of the one that the inputs suggest.
var firstScales = [shapes]float64{Exponential: 0.5, Matern32: 1, Gaussian: 1, Manhattan: 0.5}

// A search tries settings on a sample of the rows to learn from, and judges them on held-out ones.
type search struct {
	*fit
	sample, judges examples
	x              points // the inputs of both, in that order
	offset         []float64
	between        cpu.Dense // room for the kernel's values between them

	best   *trial
	trials int
}

// sampleFor returns how many of n rows a search learns from. A metric gains from more of them than a kernel does.
func (f *fit) sampleFor(n int) int {
	least := 1500
	if f.Learn != kernel.Fixed {
		least = 3000
	}
	return min(n, max(least, min(n/20, 5000)))
}

// choose returns the best setting that it finds, or the one that the state has.
func (f *fit) choose() (setting, error) {
	f.status, f.fraction = "choosing the kernel", 0
	lo, hi := f.heldOut(mostJudging)
	s := &search{fit: f, sample: f.all.top(f.sampleFor(f.learning)), judges: f.all.slice(lo, hi)}
	s.offset = s.sample.means()
	x, err := f.gather(slices.Concat(s.sample.rows, s.judges.rows), Map{})
	if err != nil {
		return setting{}, err
	}
	s.x = x
	chosen, found := savedSetting(f.State)
	if !found {
		chosen, err = s.run()
		if err != nil {
			return chosen, err
		}
	}
	z, err := chosen.inputs.of(f.Device, x.top(s.sample.len()))
	if err != nil {
		return chosen, err
	}
	err = s.complete(&chosen, z)
	if f.Alpha == 0 && !found {
		chosen.alpha = max(chosen.alpha, s.leastAlpha(chosen, min(f.all.len(), f.limits.swept)))
	}
	f.commit(chosen.entries())
	return chosen, err
}

// run chooses the map, and then the kernel's shape and γ.
func (s *search) run() (setting, error) {
	first := setting{scale: 1, alpha: s.Alpha}
	if !s.Kernel.Present() {
		if s.Pixels {
			first.shape = Matern32
		}
		first.scale = firstScales[first.shape]
	}
	if s.Learn != kernel.Fixed {
		first.inputs.scales = rowOf(slices.Repeat([]float64{1}, s.Inputs)...)
	}
	hasChoice := !s.Kernel.Present() || s.Kernel.Open() || s.Alpha == 0 || s.Learn != kernel.Fixed
	if !hasChoice {
		return first, nil
	}
	s.between = cpu.NewDense(s.judges.len(), s.sample.len())
	if _, err := s.try(first); err != nil {
		return first, err
	}
	for _, step := range []func() error{s.chooseMap, s.learnMetric, s.chooseShape, s.chooseScale} {
		if err := step(); err != nil {
			return first, err
		}
	}
	if math.IsInf(s.best.loss, 1) {
		return first, notPositive(s.best.alpha)
	}
	s.best.trials = s.trials
	return s.best.setting, nil
}

func (s *search) chooseShape() error {
	start := s.best.setting
	for shape := 0; shape < shapes && !s.Kernel.Present(); shape++ {
		const mostManhattan = 128 // inputs; its sums are no matrix product
		if shape == start.shape || shape == Manhattan && start.inputs.width(s.Inputs) > mostManhattan {
			continue
		}
		if shape == Gaussian && s.best.shape != Matern32 {
			continue // it is smoother still
		}
		next := start
		next.shape, next.scale = shape, firstScales[shape]
		if _, err := s.try(next); err != nil {
			return err
		}
	}
	return nil
}

// chooseScale moves an open γ up, or else down, for as long as that gains.
func (s *search) chooseScale() error {
	if s.Kernel.Present() && !s.Kernel.Open() {
		return nil
	}
	const farthest = 8
	start, ratio := s.best, 4.0
	if s.Kernel.Present() || start.shape == Gaussian || start.shape == Matern32 {
		ratio = 2.5
	}
	for _, factor := range []float64{ratio, 1 / ratio} {
		for range farthest {
			next := s.best.setting
			next.scale *= factor
			t, err := s.try(next)
			if err != nil {
				return err
			}
			if t != s.best {
				break
			}
		}
		if s.best != start {
			break
		}
	}
	return nil
}
