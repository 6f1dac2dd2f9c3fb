package machine

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
)

const (
	mostSweeps  = 8
	refitSweeps = 2
	// settled is the mean squared change of the held-out predictions, over their error, at which sweeps end.
	settled = 0.02
)

// sweepSolver solves (K + α·W⁻¹)·a = y by block Gauss–Seidel, with new random blocks in each sweep.
//
// Solving a block exactly does what EigenPro's preconditioner does, and more. Since K is symmetric, a sweep computes
// only the half of it below the diagonal, a strip at a time. The last block's noise is left in the coefficients,
// so the result is their mean over the last sweep's steps, which needs a third as many sweeps for the same error.
type sweepSolver struct{ *system }

func (s sweepSolver) solve(n int, offset []float64) (cpu.Dense, error) {
	if s.State[sweepsDone].Rows == 0 {
		s.State[sweepsDone] = rowOf(0, 0, 0)
		s.State[sweepCurrent], s.State[sweepLeft] = cpu.NewDense(n, s.Outputs), s.all.top(n).less(offset)
	}
	if n == s.learning {
		return s.settle(offset)
	}
	if err := s.takeInHeldOut(offset); err != nil {
		return cpu.Dense{}, err
	}
	for done := s.State[sweepsDone].Data; done[1] < refitSweeps; {
		s.status = fmt.Sprintf("sweep %.0f of %d, with the validation rows", done[1]+1, refitSweeps)
		next, err := s.sweep(int(done[0] + done[1]))
		if err != nil {
			return cpu.Dense{}, err
		}
		done[1]++
		s.commit(next)
	}
	return s.State[sweepMean], nil
}

// settle sweeps the training rows until the held-out rows' predictions hardly change.
func (s sweepSolver) settle(offset []float64) (cpu.Dense, error) {
	lo, hi := s.heldOut(mostJudging)
	judges := s.all.slice(lo, hi)
	for done := s.State[sweepsDone].Data; done[0] < mostSweeps && done[2] == 0; {
		s.status = fmt.Sprintf("sweep %.0f of at most %d", done[0]+1, mostSweeps)
		next, err := s.sweep(int(done[0]))
		if err != nil {
			return cpu.Dense{}, err
		}
		guesses, err := s.at(s.over(s.learning, next[sweepMean]), s.z.slice(lo, hi))
		if err != nil {
			return cpu.Dense{}, err
		}
		if done[0] > 0 {
			change := floats.Distance(guesses.Data, s.State[sweepGuesses].Data, 2)
			miss := floats.Distance(guesses.Data, judges.less(offset).Data, 2)
			if change*change <= settled*miss*miss {
				done[2] = 1
			}
		}
		next[sweepGuesses] = guesses
		done[0]++
		s.commit(next)
	}
	return s.State[sweepMean], nil
}

// takeInHeldOut gives the held-out rows coefficients of 0 and their residuals, and moves all to the new offset.
func (s sweepSolver) takeInHeldOut(offset []float64) error {
	n, all := s.learning, s.all.len()
	if s.State[sweepCurrent].Rows == all {
		return nil
	}
	guesses, err := s.at(s.over(n, s.State[sweepCurrent]), s.z.slice(n, all))
	if err != nil {
		return err
	}
	current, left := cpu.NewDense(all, s.Outputs), s.all.less(offset)
	current.Slice(0, n).Copy(s.State[sweepCurrent])
	floats.Sub(left.Slice(n, all).Data, guesses.Data)
	shift := s.all.top(n).means()
	floats.Sub(shift, offset)
	for i := range n {
		floats.AddTo(left.Row(i), s.State[sweepLeft].Row(i), shift)
	}
	s.commit(State{sweepCurrent: current, sweepLeft: left})
	return nil
}

// sweepBlock returns how many of n rows are solved at a time.
func sweepBlock(n int) int {
	if n <= 20000 {
		return 576
	}
	return 1152
}

// sweep returns the entries that the sweep of the given number changes.
func (s sweepSolver) sweep(number int) (State, error) {
	arena := &compute.Arena{Device: s.Device}
	defer arena.Close()
	current, mean := s.State[sweepCurrent].Clone(), s.State[sweepCurrent].Clone()
	n, size := current.Rows, min(current.Rows, s.limits.block(current.Rows))
	order := s.Scope.Stream(fmt.Sprint("sweep ", number)).Perm(n)
	b := &blocks{
		system: s.system, d: arena, size: size, order: order, z: s.z.pick(order).upload(arena),
		steps: arena.Alloc(n, s.Outputs), later: arena.Alloc(s.Outputs, n), earlier: arena.Alloc(size, s.Outputs),
		square: cpu.NewDense(size, size),
	}
	for lo, hi := range spans(n, size) {
		step, err := b.solve(lo, hi)
		if err != nil {
			return nil, err
		}
		for i, row := range order[lo:hi] {
			floats.Add(current.Row(int(row)), step.Row(i))
			floats.AddScaled(mean.Row(int(row)), 1-float64(lo)/float64(n), step.Row(i))
		}
	}
	// A block had no residual just after its step, so it now has only what the later steps did to it.
	later, left := cpu.NewDense(s.Outputs, n), cpu.NewDense(n, s.Outputs)
	err := fetch(arena, later, b.later)
	for j := range later.Rows {
		for i, effect := range later.Row(j) {
			left.Row(int(order[i]))[j] = -effect
		}
	}
	return State{sweepCurrent: current, sweepMean: mean, sweepLeft: left}, err
}

// blocks is a sweep under way, with the rows in its order.
type blocks struct {
	*system
	d     compute.Device
	size  int
	order []int32
	z     compute.Matrix
	ops   []kernel.Op // one for each block so far; between them they hold a strip of K

	steps   compute.Matrix // the changes of the coefficients
	earlier compute.Matrix // what the earlier blocks' steps have added to one block's predictions
	later   compute.Matrix // and the later blocks' steps to every row's, in a column
	square  cpu.Dense
}

// solve takes the step that leaves rows lo to hi−1 with no residual, and returns it.
func (b *blocks) solve(lo, hi int) (cpu.Dense, error) {
	z, earlier, rows := b.z.Slice(lo, hi), b.earlier.Top(hi-lo), b.order[lo:hi]
	b.d.Fill(earlier, 0)
	var strip []compute.Matrix
	for left, right := range spans(lo, b.size) {
		b.fraction = (float64(lo)*float64(lo) + 2*float64(b.size*left)) / float64(len(b.order)) / float64(len(b.order))
		if err := b.poll(); err != nil {
			return cpu.Dense{}, err
		}
		k := b.ops[left/b.size].Forward(z)
		b.d.Product(compute.Product{C: earlier, A: k, B: b.steps.Slice(left, right), Bias: earlier})
		strip = append(strip, k)
	}
	own := against(b.d, b.kernel, b.size, z)
	b.ops = append(b.ops, own)

	step, square := cpu.NewDense(hi-lo, b.Outputs), b.square.Block(0, hi-lo, 0, hi-lo)
	if err := errors.Join(fetch(b.d, step, earlier), fetch(b.d, square, own.Forward(z))); err != nil {
		return step, err
	}
	for i, row := range rows {
		floats.SubTo(step.Row(i), b.State[sweepLeft].Row(int(row)), step.Row(i))
	}
	u, err := b.factorRaised(square, b.alpha, func(i int) float64 { return b.all.weights[rows[i]] })
	if err != nil {
		return step, err
	}
	u.Solve(b.double, step)

	b.d.Write(b.steps.Slice(lo, hi), narrow(step).values)
	for j, k := range strip {
		later := b.later.Columns(j*b.size, (j+1)*b.size)
		b.d.Product(compute.Product{C: later, A: b.steps.Slice(lo, hi), TransA: true, B: k, Bias: later})
	}
	return step, b.poll()
}
