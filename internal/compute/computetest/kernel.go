package computetest

import (
	"math"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/hybridnet-go/lab/internal/compute"
)

// roughly is for results of any size that have been through a dozen roundings.
func roughly(f func(i, j int) float64) formula {
	return func(i, j int) (float64, float64) {
		y := f(i, j)
		return y, 8 * epsilon * (1 + math.Abs(y))
	}
}

// derivative spares the tests from repeating a device's calculus, and its mistakes.
func derivative(f func(float64) float64, x float64) float64 {
	return fd.Derivative(f, x, &fd.Settings{Formula: fd.Central, Step: 1e-6})
}

// radial completes and issues an operation that has no near pairs, and so must not use the rows.
func (c *trial) radial(p compute.Radial) {
	p.X, p.Y = c.matrix(p.K.Rows, 2).Matrix, c.matrix(p.K.Cols, 2).Matrix
	if p.Slope.Present() {
		near := c.matrix(p.K.Rows, p.K.Cols)
		p.Near, near.want = near.Matrix, exactly(zero)
	}
	c.d.Radial(p)
}

func gaussian(c *trial) {
	const gamma = 0.75
	// Many of these "distances" are negative, and must be taken for 0.
	k, rows, cols, slope := c.matrix(c.m, c.n), c.uniform(1, c.m, 0, 2), c.uniform(1, c.n, 0, 2), c.perhaps(c.m, c.n)
	c.radial(compute.Radial{
		K: k.Matrix, Slope: slope.Matrix, RowNorms: rows.Matrix, ColNorms: cols.Matrix, Gamma: gamma,
	})
	value := func(i, j int) float64 { return math.Exp(-gamma * max(0, rows.at(0, i)+cols.at(0, j)-2*k.at(i, j))) }
	k.want, slope.want = nearly(value), nearly(func(i, j int) float64 { return -2 * gamma * value(i, j) })
}

func matern(c *trial) {
	const gamma = 0.75
	order := c.rng.IntN(3)
	k, rows, cols, slope := c.matrix(c.m, c.n), c.uniform(1, c.m, 1.1, 3), c.uniform(1, c.n, 1.1,
		3), c.perhaps(c.m, c.n)
	c.radial(compute.Radial{
		K: k.Matrix, Slope: slope.Matrix, RowNorms: rows.Matrix, ColNorms: cols.Matrix, Gamma: gamma,
		Shape: compute.Matern12 + compute.Shape(order),
	})
	shape := func(d2 float64) float64 {
		s := gamma * math.Sqrt(float64(2*order+1)*d2)
		return []float64{1, 1 + s, 1 + s + s*s/3}[order] * math.Exp(-s)
	}
	d2 := func(i, j int) float64 { return rows.at(0, i) + cols.at(0, j) - 2*k.at(i, j) }
	k.want = roughly(func(i, j int) float64 { return shape(d2(i, j)) })
	slope.want = roughly(func(i, j int) float64 { return 2 * derivative(shape, d2(i, j)) })
}

// zonal tests a kernel that is the given function of x·y, ‖x‖² and ‖y‖².
func (c *trial) zonal(p compute.Zonal, f func(dot, xx, yy float64) float64) {
	k, rows, cols := c.matrix(c.m, c.n), c.uniform(1, c.m, 1.1, 2), c.uniform(1, c.n, 1.1, 2)
	slope, rowSlope, colSlope := c.perhaps(c.m, c.n), c.perhaps(c.m, c.n), c.perhaps(c.m, c.n)
	p.K, p.RowNorms, p.ColNorms, p.Slope, p.RowSlope, p.ColSlope = k.Matrix, rows.Matrix, cols.Matrix, slope.Matrix,
		rowSlope.Matrix, colSlope.Matrix
	c.d.Zonal(p)
	k.want = roughly(func(i, j int) float64 { return f(k.at(i, j), rows.at(0, i), cols.at(0, j)) })
	along := func(dot, xx, yy float64) formula {
		return func(i, j int) (float64, float64) {
			y := derivative(func(h float64) float64 {
				return f(k.at(i, j)+h*dot, rows.at(0, i)+h*xx, cols.at(0, j)+h*yy)
			}, 0)
			if math.IsNaN(y) {
				return 0, unspecified
			}
			return y, 8 * epsilon * (1 + math.Abs(y))
		}
	}
	slope.want, rowSlope.want, colSlope.want = along(1, 0, 0), along(0, 2, 0), along(0, 0, 2)
}

func polynomial(c *trial) {
	const gamma, offset = 0.75, 0.5
	n := 1 + c.rng.IntN(5)
	c.zonal(compute.Zonal{Degree: n, Gamma: gamma, Offset: offset},
		func(dot, _, _ float64) float64 { return math.Pow(gamma*dot+offset, float64(n)) })
}

func angular(c *trial) {
	n := c.rng.IntN(3)
	c.zonal(compute.Zonal{Angular: true, Degree: n}, func(dot, xx, yy float64) float64 {
		theta := math.Acos(dot / math.Sqrt(xx*yy))
		sin, cos := math.Sincos(theta)
		j := []float64{math.Pi - theta, sin + (math.Pi-theta)*cos, 3*sin*cos + (math.Pi-theta)*(1+2*cos*cos)}[n]
		return math.Pow(math.Sqrt(xx*yy), float64(n)) * j / math.Pi
	})
}

// equalRows tries the kernels that have a corner at x = y, there with products that are a rounding out, and
// at a zero row.
func equalRows(c *trial) {
	constant := func(x float64) func(int, int) float64 { return func(int, int) float64 { return x } }
	dots, norms := func(_, j int) float64 { return 1 + float64(j-1)*1e-7 }, c.filled(1, 3, constant(1))
	k, slope, near, rows := c.filled(1, 3, dots), c.matrix(1, 3), c.matrix(1, 3), c.filled(3, 4, constant(0.5))
	c.d.Radial(compute.Radial{
		K: k.Matrix, Slope: slope.Matrix, Near: near.Matrix, RowNorms: norms.Columns(0, 1), ColNorms: norms.Matrix,
		X: rows.Top(1), Y: rows.Matrix, Shape: compute.Matern12, Gamma: 1,
	})
	k.want, slope.want, near.want = nearly(constant(1)), exactly(zero), exactly(zero)

	k, slope = c.filled(1, 3, dots), c.matrix(1, 3)
	c.d.Zonal(compute.Zonal{
		K: k.Matrix, Slope: slope.Matrix, RowNorms: norms.Columns(0, 1), ColNorms: norms.Matrix, X: rows.Top(1),
		Y: rows.Matrix, Angular: true,
	})
	k.want, slope.want = nearly(constant(1)), exactly(zero)

	for n, want := range []float64{0.5, 0, 0} {
		k, slope = c.filled(1, 3, zero), c.matrix(1, 3)
		c.d.Zonal(compute.Zonal{
			K: k.Matrix, RowSlope: slope.Matrix, RowNorms: c.d.Alloc(1, 1), ColNorms: norms.Matrix,
			Angular: true, Degree: n,
		})
		k.want, slope.want = exactly(constant(want)), exactly(zero)
	}
}

// term gives a Term's value, and its derivative by x.
func term(t compute.Term, x, y float64) (value, slope float64) {
	if t == compute.Absolute {
		if x == y {
			return 0, 0
		}
		return math.Abs(x - y), math.Copysign(1, x-y)
	}
	x, y = max(x, 0), max(y, 0)
	if x+y == 0 {
		return 0, 0
	}
	harmonic, slope := 2*x*y/(x+y), 2*y*y/((x+y)*(x+y))
	if t == compute.Chi {
		return x + y - 2*harmonic, 1 - 2*slope
	}
	return harmonic, slope
}

// coordinates are often zero, negative or equal to each other.
func (c *trial) coordinates(rows, cols int) *operand {
	return c.filled(rows, cols, func(int, int) float64 {
		return []float64{0, 0.5, -c.rng.Float64(), c.rng.Float64(), c.rng.Float64()}[c.rng.IntN(5)]
	})
}

func pairwise(t compute.Term) func(*trial) {
	return func(c *trial) {
		f, scale := []compute.Map{compute.Identity, compute.Exp, compute.Tanh}[c.rng.IntN(3)], -2/float32(c.k)
		k, x, y, slope := c.matrix(c.m, c.n), c.coordinates(c.m, c.k), c.coordinates(c.n, c.k), &operand{}
		if f != compute.Identity {
			slope = c.perhaps(c.m, c.n)
		}
		c.d.Pairwise(compute.Pairwise{
			K: k.Matrix, X: x.Matrix, Y: y.Matrix, Term: t, Scale: scale, Map: f, Slope: slope.Matrix,
		})
		both := func(i, j int) (value, slope float64) {
			total, _ := sum(c.k, func(p int) float64 { value, _ := term(t, x.at(i, p), y.at(j, p)); return value })
			return elementMaps[f](float64(scale) * total)
		}
		k.want = roughly(func(i, j int) float64 { value, _ := both(i, j); return value })
		slope.want = roughly(func(i, j int) float64 { _, slope := both(i, j); return slope })
	}
}

func pairwiseGrad(t compute.Term) func(*trial) {
	return func(c *trial) {
		const scale = -0.75
		c.nan = false
		dx, x, y, trans := c.matrix(c.m, c.n), c.coordinates(c.m, c.n), c.coordinates(c.k, c.n), c.coin()
		g, weight := c.factor(c.m, c.k, trans)
		c.d.PairwiseGrad(compute.PairwiseGrad{
			DX: dx.Matrix, X: x.Matrix, Y: y.Matrix, G: g, TransG: trans, Term: t, Scale: scale,
		})
		dx.want = func(i, p int) (float64, float64) {
			total, tolerance := sum(c.k, func(j int) float64 {
				_, slope := term(t, x.at(i, p), y.at(j, p))
				return scale * weight(i, j) * slope
			})
			return total, 2 * (tolerance + epsilon)
		}
	}
}
