package computetest

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
)

// clusters returns rows that lie about 1 apart, in three clusters that are far from each other and from the origin.
func (c *trial) clusters(rows, cols int, spread float64) *operand {
	return c.filled(rows, cols, func(i, j int) float64 {
		return spread*math.Cos(float64(2*(i%3)+j)) + c.rng.NormFloat64()/math.Sqrt(float64(2*cols))
	})
}

// products returns x·yᵀ and the rows' squared lengths, rounded to float32.
func (c *trial) products(x, y *operand) (dots, xNorms, yNorms *operand) {
	dot := func(a *operand, i int, b *operand, j int) float64 {
		total, _ := sum(a.Cols, func(p int) float64 { return a.at(i, p) * b.at(j, p) })
		return total
	}
	dots = c.filled(x.Rows, y.Rows, func(i, j int) float64 { return dot(x, i, y, j) })
	xNorms = c.filled(1, x.Rows, func(_, i int) float64 { return dot(x, i, x, i) })
	yNorms = c.filled(1, y.Rows, func(_, j int) float64 { return dot(y, j, y, j) })
	return dots, xNorms, yNorms
}

// nearPairs expects every value and slope to be that of the true distance, whether or not the products have lost it.
func nearPairs(c *trial) {
	const gamma = 0.75
	shape := compute.Shape(c.seed % 4)
	spread := []float64{0, 3, 5000}[c.seed%3]
	x, y := c.clusters(c.m, c.k, spread), c.clusters(c.n, c.k, spread)
	k, xNorms, yNorms := c.products(x, y)
	slope, near := c.d.Alloc(c.m, c.n), c.matrix(c.m, c.n)
	c.d.Radial(compute.Radial{
		K: k.Matrix, RowNorms: xNorms.Matrix, ColNorms: yNorms.Matrix, X: x.Matrix, Y: y.Matrix,
		Shape: shape, Gamma: gamma, Slope: slope, Near: near.Matrix,
	})
	d2 := func(i, j int) float64 {
		total, _ := sum(c.k, func(p int) float64 { return (x.at(i, p) - y.at(j, p)) * (x.at(i, p) - y.at(j, p)) })
		return total
	}
	value := func(d2 float64) float64 {
		if shape == compute.Gaussian {
			return math.Exp(-gamma * d2)
		}
		s := gamma * math.Sqrt(float64(2*shape-1)*d2)
		return []float64{1, 1 + s, 1 + s + s*s/3}[shape-1] * math.Exp(-s)
	}
	k.want = roughly(func(i, j int) float64 { return value(d2(i, j)) })
	others := c.read(slope)
	near.want = func(i, j int) (float64, float64) {
		at := d2(i, j)
		want := 2 / at * derivative(func(h float64) float64 { return value(at * (1 + h)) }, 0)
		other := float64(others[i*c.n+j])
		if spread > 1000 && i%3 == j%3 {
			other = 0 // the whole slope must be in Near
		}
		// The slope at a corner magnifies the error that CornerShare allows.
		return want - other, 8*epsilon + 2e-4*math.Abs(want) + 1e-9/at
	}
}

func nearGrad(c *trial) {
	c.nan = false
	x, y, g := c.clusters(c.m, c.k, 5000), c.clusters(c.n, c.k, 5000), c.matrix(c.m, c.n)
	near := c.filled(c.m, c.n, func(i, j int) float64 {
		if i%3 != j%3 || i%4 == 1 || c.rng.IntN(1+c.n/8) > 0 {
			return 0
		}
		return -c.rng.Float64()
	})
	dx, dy := c.matrix(c.m, c.k), c.perhaps(c.n, c.k)
	c.d.NearGrad(compute.NearGrad{
		DX: dx.Matrix, DY: dy.Matrix, X: x.Matrix, Y: y.Matrix, G: g.Matrix, Near: near.Matrix,
	})
	part := func(i, j, p int) float64 { return g.at(i, j) * near.at(i, j) * (x.at(i, p) - y.at(j, p)) }
	dx.want = func(i, p int) (float64, float64) {
		total, tolerance := sum(c.n, func(j int) float64 { return part(i, j, p) })
		return dx.at(i, p) + total, tolerance + epsilon
	}
	dy.want = func(j, p int) (float64, float64) {
		total, tolerance := sum(c.m, func(i int) float64 { return part(i, j, p) })
		return dy.at(j, p) - total, tolerance + epsilon
	}
}

// smallAngles tries the arc-cosine kernel of degree 0 on rows whose cosines round to 1.
func smallAngles(c *trial) {
	x, y := c.clusters(c.m, c.k, 5000), c.clusters(c.n, c.k, 5000)
	k, xNorms, yNorms := c.products(x, y)
	c.d.Zonal(compute.Zonal{
		K: k.Matrix, RowNorms: xNorms.Matrix, ColNorms: yNorms.Matrix, X: x.Matrix, Y: y.Matrix, Angular: true,
	})
	k.want = roughly(func(i, j int) float64 {
		var dot, xx, yy float64
		for p := range c.k {
			a, b := x.at(i, p), y.at(j, p)
			dot, xx, yy = dot+a*b, xx+a*a, yy+b*b
		}
		return 1 - math.Atan2(math.Sqrt(max(0, xx*yy-dot*dot)), dot)/math.Pi
	})
}
