package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// radial is a function of the distance r = ‖(x − y)/ℓ‖, which has a length ℓ for each column: exp(−r²/2), or
// one of Matérn's. The first weight shortens all the lengths, and any others shorten one each:
//
//	ℓₖ = lengths[k]·exp(−w[0] − w[1+k]).
type radial struct {
	shape   compute.Shape
	lengths []float64
}

// The priors' standard deviations, in the logarithm of a length. They matter only where the rows say little,
// as they do when there are nearly as many columns.
const (
	commonDeviation = 3
	columnDeviation = 1.5
)

// farthest is the largest exponent that a kernel's value decays by. Smaller values would
// change no result, and their products would be denormal numbers, which are very slow.
const farthest = 60

// lengthsAt returns the lengths for the given weights.
func (r radial) lengthsAt(w []float64) []float64 {
	lengths := make([]float64, len(r.lengths))
	for k, length := range r.lengths {
		shortening := w[0]
		if len(w) > 1 {
			shortening += w[1+k]
		}
		lengths[k] = length * math.Exp(-shortening)
	}
	return lengths
}

// inLengths returns (x − origin)/ℓ.
func inLengths(x cpu.Dense, origin, lengths []float64) cpu.Dense {
	z := cpu.NewDense(x.Rows, x.Cols)
	for i := range x.Rows {
		floats.Div(floats.SubTo(z.Row(i), x.Row(i), origin), lengths)
	}
	return z
}

func (r radial) gram(d cpu.Double, k, x, y cpu.Dense, w []float64) {
	lengths, origin := r.lengthsAt(w), make([]float64, x.Cols)
	x, y = inLengths(x, origin, lengths), inLengths(y, origin, lengths)
	inPieces(d, x.Rows, 2*stripRows, func(d cpu.Double, lo, hi int) {
		r.block(d, k.Slice(lo, hi), cpu.Dense{}, x.Slice(lo, hi), y, false)
	})
}

func (r radial) square(d cpu.Double, k, memo, x cpu.Dense, w []float64) {
	n, z := x.Rows, inLengths(x, make([]float64, x.Cols), r.lengthsAt(w))
	inPieces(d, n, stripRows, func(d cpu.Double, lo, hi int) {
		var slopes cpu.Dense
		if memo.Rows > 0 {
			slopes = memo.Block(lo, hi, lo, n)
		}
		r.block(d, k.Block(lo, hi, lo, n), slopes, z.Slice(lo, hi), z.Slice(lo, n), true)
	})
}

// block sets k, or its upper triangle, from rows that are in units of the lengths. Any slopes receive ∂k/∂r².
func (r radial) block(d cpu.Double, k, slopes, x, y cpu.Dense, upper bool) {
	d.Product(cpu.DoubleProduct{C: k, A: x, B: y, TransB: true, Distance: true, Upper: upper})
	room := make([]float64, 2*k.Cols)
	for i := range k.Rows {
		from := 0
		if upper {
			from = i
		}
		slope := room[k.Cols:]
		if slopes.Rows > 0 {
			slope = slopes.Row(i)
		}
		r.ofSquares(d, k.Row(i)[from:], slope[from:], room[from:k.Cols])
	}
}

// ofSquares replaces each r² by the kernel's value, and sets its slope ∂k/∂r². In Matérn's kernels s = √(2ν)·r.
func (r radial) ofSquares(d cpu.Double, k, slopes, decay []float64) {
	slopes, decay = slopes[:len(k)], decay[:len(k)]
	if r.shape == compute.Gaussian {
		for j, r2 := range k {
			k[j] = -atMost(r2/2, farthest)
		}
		d.Exp(k)
		floats.ScaleTo(slopes, -0.5, k)
		return
	}
	twiceNu := float64(2*(r.shape-compute.Matern12) + 1)
	for j, r2 := range k {
		decay[j] = -math.Sqrt(atMost(twiceNu*r2, farthest*farthest))
	}
	copy(k, decay)
	d.Exp(decay)
	switch r.shape {
	case compute.Matern12:
		for j, e := range decay {
			s := -k[j]
			k[j], slopes[j] = e, 0
			if s > 0 {
				slopes[j] = -e / (2 * s)
			}
		}
	case compute.Matern32:
		for j, e := range decay {
			s := -k[j]
			k[j], slopes[j] = (1+s)*e, -1.5*e
		}
	default:
		for j, e := range decay {
			s := -k[j]
			k[j], slopes[j] = (1+s+s*s*(1.0/3))*e, -5.0/6*(1+s)*e
		}
	}
}

// atMost is min, at a fraction of its cost.
func atMost(x, most float64) float64 {
	if x > most {
		return most
	}
	return x
}

func (radial) diagonal(x cpu.Dense, _ []float64) []float64 {
	ones := make([]float64, x.Rows)
	floats.AddConst(1, ones)
	return ones
}

// With z = x/ℓ and S = g ⊙ ∂k/∂r², the gradient by zᵢ is 4·Σⱼ Sᵢⱼ·(zᵢ − zⱼ). The sums are S·[z, 1].
func (r radial) backward(d cpu.Double, dw []float64, dx, g, memo, x cpu.Dense, w []float64) {
	n, width := x.Rows, x.Cols
	centre, _ := moments(x)
	lengths := r.lengthsAt(w)
	z, sums := cpu.NewDense(n, width+1), cpu.NewDense(n, width+1)
	z.Columns(0, width).Copy(inLengths(x, centre, lengths))
	for i := range n {
		z.Row(i)[width] = 1
	}
	inPieces(d, n, stripRows, func(d cpu.Double, lo, hi int) {
		for i := lo; i < hi; i++ {
			clear(g.Row(i)[lo : i+1])
			floats.Mul(g.Row(i)[i+1:], memo.Row(i)[i+1:])
		}
		d.Product(cpu.DoubleProduct{C: sums.Slice(lo, hi), A: g.Block(lo, hi, lo, n), B: z.Slice(lo, n)})
	})
	inPieces(d, n, stripRows, func(d cpu.Double, lo, hi int) {
		above := g.Block(0, hi, lo, hi)
		d.Product(cpu.DoubleProduct{C: sums.Slice(lo, hi), A: above, TransA: true, B: z.Slice(0, hi), Add: true})
	})
	for i := range n {
		sum := sums.Row(i)
		for k, zk := range z.Row(i)[:width] {
			dz := 4 * (sum[width]*zk - sum[k])
			dw[0] += dz * zk
			if len(w) > 1 {
				dw[1+k] += dz * zk
			}
			if dx.Rows > 0 {
				dx.Row(i)[k] += dz / lengths[k]
			}
		}
	}
}

func (radial) penalty(dw, w []float64) float64 {
	sum := normalPenalty(&dw[0], w[0], commonDeviation)
	for k := 1; k < len(w); k++ {
		sum += normalPenalty(&dw[k], w[k], columnDeviation)
	}
	return sum
}

// spreadLengths returns lengths under which typical rows of x are about 1 apart. Unless they
// are to be equal they are in proportion to the columns' deviations, or for a constant one the others'.
func spreadLengths(x cpu.Dense, equal bool) []float64 {
	_, lengths := moments(x)
	varying := float64(floats.Count(func(deviation float64) bool { return deviation > 0 }, lengths))
	typical := 1.0
	if varying > 0 {
		typical = floats.Norm(lengths, 2) / math.Sqrt(varying)
	}
	for k, deviation := range lengths {
		if equal || deviation == 0 {
			deviation = typical
		}
		lengths[k] = deviation * math.Sqrt(2*max(varying, 1))
	}
	return lengths
}
