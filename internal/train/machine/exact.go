package machine

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// factor returns the Cholesky factor of K + α·W⁻¹, for the expansion's centres and their weights W.
// It is valid until the next call.
func (f *fit) factor(e expansion, alpha float64, weights []float64) (linalg.Upper, error) {
	n := e.centres.rows
	stride := (n+7)/8*8 | 8 // an odd number of cache lines
	if len(f.square) < n*stride {
		f.square = make([]float64, n*stride)
	}
	k := cpu.Dense{Rows: n, Cols: n, Stride: stride, Data: f.square}
	if err := f.gram(k, e, e.centres, true); err != nil {
		return linalg.Upper{}, err
	}
	return f.factorRaised(k, alpha, func(i int) float64 { return weights[i] })
}

// factorRaised adds α·W⁻¹ to a kernel matrix, and factors the sum in place.
func (f *fit) factorRaised(k cpu.Dense, alpha float64, weight func(i int) float64) (linalg.Upper, error) {
	for i := range k.Rows {
		if !(math.Abs(k.Row(i)[i]) <= math.MaxFloat32) {
			return linalg.Upper{}, errNotFinite
		}
		k.Row(i)[i] += min(alpha/weight(i), math.MaxFloat32)
	}
	return linalg.FactorBlocked(f.double, k)
}

// exactSolver solves (K + α·W⁻¹)·a = y. The factor for the training rows is a corner of that for all the rows.
type exactSolver struct {
	*system
	u linalg.Upper
}

func (s *exactSolver) solve(n int, offset []float64) (_ cpu.Dense, err error) {
	if s.u.Rows == 0 {
		s.u, err = s.factor(s.over(s.z.rows, cpu.Dense{}), s.alpha, s.all.weights)
		if err != nil {
			return cpu.Dense{}, err
		}
	}
	a := s.all.top(n).less(offset)
	linalg.Upper{Dense: s.u.Block(0, n, 0, n)}.Solve(s.double, a)
	return a, s.double.Err()
}

// mostLeftOut is the most examples that are each predicted from the others, which doubles the cost of a factor.
const mostLeftOut = 800

// leavesOut reports whether the held-out rows are few, and those to learn from can help them to judge a setting.
// That is unfair if many have copies, or if the metric has had enough weights to remember their targets.
func (f *fit) leavesOut(s setting) bool {
	weights := f.Inputs
	if f.Learn == kernel.FullMatrix {
		weights *= f.Inputs / 2
	}
	return f.Independent && f.learning > 1 && f.learning <= mostLeftOut && 2*f.learning > f.counting &&
		f.method() == Factored && (s.rounds == 0 || 10*weights <= f.learning)
}

// leaveOneOut replaces each row of y by its prediction from the others, yᵢ − aᵢ/Bᵢᵢ, where B inverts what u factors.
func (f *fit) leaveOneOut(u linalg.Upper, y, a cpu.Dense) cpu.Dense {
	lower := cpu.NewDense(u.Rows, u.Rows)
	u.Whitener(f.double, lower)
	for i, b := range columnDots(lower, lower) {
		floats.AddScaled(y.Row(i), -1/b, a.Row(i))
	}
	return y
}

// A ladder has the solutions for any α within a factor of ladderReach of the α₀ that was factored.
//
// With B = (K + α₀W⁻¹)⁻¹, T = α₀·B·W⁻¹ and ρ = α/α₀ − 1, the solution is B·y − ρ·(1 + ρT)⁻¹·T·B·y.
// T's eigenvalues are between 0 and 1, where 1/(1 + ρt) has a short series of Chebyshev's polynomials in 2t − 1.
// The ladder is B·y and those polynomials times T·B·y, side by side, or else any linear function of them all.
type ladder struct {
	cpu.Dense
	outputs int
}

const (
	ladderReach = 8
	ladderTerms = 7
)

// newLadder returns one that has only the solution for α₀ itself, if it has no terms.
func (f *fit) newLadder(u linalg.Upper, alpha float64, y cpu.Dense, weights []float64, terms int) ladder {
	l := ladder{cpu.NewDense(y.Rows, (1+terms)*y.Cols), y.Cols}
	l.rung(0).Copy(y)
	u.Solve(f.double, l.rung(0))
	for k := 1; k <= terms; k++ {
		next := l.rung(k)
		for i, w := range weights {
			floats.ScaleTo(next.Row(i), min(alpha/w, math.MaxFloat32), l.rung(k-1).Row(i))
		}
		u.Solve(f.double, next)
		for i := 0; k > 1 && i < y.Rows; i++ {
			row := next.Row(i)
			floats.Scale(2, row)
			floats.Sub(row, l.rung(k-1).Row(i))
			if k > 2 {
				floats.Scale(2, row)
				floats.Sub(row, l.rung(k-2).Row(i))
			}
		}
	}
	return l
}

func (l ladder) rung(k int) cpu.Dense { return l.Columns(k*l.outputs, (k+1)*l.outputs) }

// at returns the solution for α = ratio·α₀. With s = √ratio and q = (1 − s)/(1 + s),
//
//	1/(1 + ρt) = (1 + 2·Σₖ qᵏ·Cₖ(2t − 1))/s.
func (l ladder) at(ratio float64) cpu.Dense {
	a, s := l.rung(0).Clone(), math.Sqrt(ratio)
	for k := 0; k+1 < l.Cols/l.outputs; k++ {
		share := (1 - ratio) / s * math.Pow((1-s)/(1+s), float64(k)) * float64(1+min(k, 1))
		rung := l.rung(k + 1)
		for i := range a.Rows {
			floats.AddScaled(a.Row(i), share, rung.Row(i))
		}
	}
	return a
}
