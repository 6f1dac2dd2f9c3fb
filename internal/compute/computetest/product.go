package computetest

import (
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// factor returns an operand that is rows×cols once transposed, if it is to be.
func (c *trial) factor(rows, cols int, trans bool) (compute.Matrix, func(i, j int) float64) {
	if !trans {
		o := c.matrix(rows, cols)
		return o.Matrix, o.at
	}
	o := c.matrix(cols, rows)
	return o.Matrix, func(i, j int) float64 { return o.at(j, i) }
}

func product(f compute.Map) func(*trial) {
	return func(c *trial) {
		for range f { // so that each map meets other settings on a shape
			c.coin()
		}
		p, scale := compute.Product{TransA: c.coin(), TransB: c.coin(), Reused: c.coin(), Map: f, Gain: gain}, 1.0
		if c.coin() {
			p.Scale, scale = -0.5, -0.5
		}
		dst, slope := c.matrix(c.m, c.n), &operand{}
		if f != compute.Identity && c.coin() {
			slope = c.matrix(c.m, c.n)
		}
		bias := c.oneOf(&operand{}, c.matrix(1, c.n), c.matrix(c.m, c.n), dst)
		if c.output {
			p.TransA, bias = false, c.matrix(1, c.n)
		}
		var a, b func(i, j int) float64
		p.A, a = c.factor(c.m, c.k, p.TransA)
		p.B, b = c.factor(c.k, c.n, p.TransB)
		p.C, p.Bias, p.Slope = dst.Matrix, bias.Matrix, slope.Matrix
		c.d.Product(p)

		argument := func(i, j int) (float64, float64) {
			x, tolerance := sum(c.k, func(p int) float64 { return scale * a(i, p) * b(p, j) })
			x, tolerance = x+bias.at(i, j), tolerance+epsilon
			if f == compute.Exp { // no other map is steeper than 1
				tolerance *= max(1, math.Exp(x))
			}
			return x, tolerance
		}
		mapped(f, dst, slope, argument)
	}
}

// lowPrecisionProduct has factors that no precision need round, in each arrangement.
func lowPrecisionProduct(c *trial) {
	short := func(rows, cols int) *operand {
		return c.filled(rows, cols, func(int, int) float64 { return float64(c.rng.IntN(255)-127) / 128 })
	}
	a, b := short(c.m, c.k), short(c.k, c.n)
	turn := func(o *operand) *operand {
		return c.filled(o.Cols, o.Rows, func(i, j int) float64 { return o.at(j, i) })
	}
	as, bs, want := []*operand{a, turn(a)}, []*operand{b, turn(b)}, make([]float64, c.m*c.n)
	for at := range want {
		want[at], _ = sum(c.k, func(p int) float64 { return a.at(at/c.n, p) * b.at(p, at%c.n) })
	}
	for way := range 4 {
		dst := c.matrix(c.m, c.n)
		c.d.Product(compute.Product{
			C: dst.Matrix, A: as[way%2].Matrix, TransA: way%2 == 1, B: bs[way/2].Matrix, TransB: way/2 == 1,
			Reused: c.coin(), LowPrecision: true,
		})
		dst.want = exactly(func(i, j int) float64 { return want[i*c.n+j] }) // the sums have under 24 bits
	}
}

// reusedProduct changes B in every way there is, and uses other views of it.
func reusedProduct(c *trial) {
	const n = 21
	d, a, whole, other := c.d, c.drawn(n, n), c.drawn(n+1, n), c.drawn(n, n)
	b, row, got, want := whole.Top(n), c.drawn(1, n), d.Alloc(n, n), d.Alloc(n, n)
	d.Schedule(make([]int32, n), []compute.Step{{Number: 1, Rate: 0.5, Size: 0.5}})
	stacks := c.stacks(compute.MinStack, n).Stacks
	for i, change := range []func(){
		func() {},
		func() { b = whole.Slice(1, n+1) },
		func() { d.Write(b, c.read(other)) },
		func() { d.Fill(b.Slice(3, 4).Columns(5, 6), 7) },
		func() { d.Copy(b, a) },
		func() { d.Gather(b, other) },
		func() { d.Add(b, 1, b, a) },
		func() { d.Multiply(b, b, a) },
		func() { d.ScaleRows(b, b, row) },
		func() { d.SumColumns(b.Top(1), a, 1) },
		func() { d.DotRows(b.Top(1), a, a) },
		func() { d.Mask(b, 0.5, random.Key{}) },
		func() { d.Product(compute.Product{C: b, A: a, B: other}) },
		func() { d.Product(compute.Product{C: got, A: a, B: other, Map: compute.Cosine, Gain: 1, Slope: b}) },
		func() { d.Radial(compute.Radial{K: b, RowNorms: row, ColNorms: row, Gamma: 1}) },
		func() { d.Radial(compute.Radial{K: got, Slope: b, RowNorms: row, ColNorms: row, Gamma: 1}) },
		func() {
			d.Loss(compute.Loss{Outputs: a, Targets: other, Grad: b, History: got, Totals: d.Alloc(1, 2)})
		},
		func() { d.Loss(compute.Loss{Squared: true, Outputs: a, Targets: other, Each: b.Top(1)}) },
		func() { d.Zonal(compute.Zonal{K: b, RowNorms: row, ColNorms: row, Degree: 2, Gamma: 1, Offset: 1}) },
		func() { d.Pairwise(compute.Pairwise{K: b, X: a, Y: other, Scale: 1}) },
		func() { d.PairwiseGrad(compute.PairwiseGrad{DX: b, X: a, Y: other, G: a, Scale: 1}) },
		func() { d.Fastfood(compute.Fastfood{Stacks: stacks, Y: b, X: a, Phase: row, Gain: 1}) },
		func() { d.FastfoodGrad(compute.FastfoodGrad{Stacks: stacks, X: a, DY: other, Slope: a, DX: b}) },
		func() { d.Perturb(compute.Perturb{Dst: b, Src: a, Sign: 1}) },
		func() { d.Estimate(compute.Estimate{Grad: b, Plus: row, Minus: a.Top(1), Scale: 1}) },
		func() { d.Update(compute.Update{W: b, Grad: a, M: d.Alloc(n, n)}) },
	} {
		change()
		for _, trans := range []bool{false, true, false} {
			d.Product(compute.Product{C: got, A: a, B: b, TransB: trans, Reused: true})
			d.Product(compute.Product{C: want, A: a, B: b, TransB: trans})
			if !slices.Equal(c.read(got), c.read(want)) {
				c.Fatalf("after change %d, with TransB %v, Reused affects the product", i, trans)
			}
		}
	}
}

// sparse has runs of zeros in A, down and across, as images do.
func sparse(c *trial) {
	for i, s := range []shape{
		{m: 1, n: 260, k: 300}, {m: 16, n: 300, k: 70}, {m: 27, n: 257, k: 270}, {m: 9, n: 256, k: 33},
	} {
		trans := i%2 == 1
		value := func(row, p int) float64 {
			if (row/7+p/5)%3 == 0 || row/6 == 1 || p > s.k-i*20 {
				return 0
			}
			return float64((row*31+p*17)%23-11) / 8
		}
		a := c.filled(s.m, s.k, value)
		if trans {
			a = c.filled(s.k, s.m, func(p, row int) float64 { return value(row, p) })
		}
		b := c.filled(s.k, s.n, func(int, int) float64 { return float64(c.rng.IntN(31)-15) / 8 })
		for _, low := range []bool{false, true} {
			dst := c.matrix(s.m, s.n)
			c.d.Product(compute.Product{
				C: dst.Matrix, A: a.Matrix, TransA: trans, B: b.Matrix, Reused: i < 2, LowPrecision: low,
			})
			dst.want = func(row, j int) (float64, float64) {
				total, _ := sum(s.k, func(p int) float64 { return value(row, p) * b.at(p, j) })
				return total, 0
			}
		}
	}
}

// following compares a product's Then with the same update on its own.
func following(c *trial) {
	d := c.d
	d.Schedule(nil, []compute.Step{{Number: 2, Rate: 0.1}})
	for _, s := range []shape{
		{m: 7, n: 5, k: 3}, {m: 70, n: 3, k: 9}, {m: 19, n: 530, k: 40}, {m: 14, n: 131, k: 260},
	} {
		x, dy, start := c.drawn(s.k, s.m), c.drawn(s.k, s.n), c.drawn(s.m, s.n)
		var results [2][]float32
		for together := range results {
			u := compute.Update{Rule: compute.Adam, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8, Decay: 0.1}
			for _, m := range []*compute.Matrix{&u.W, &u.Grad, &u.M, &u.V} {
				*m = d.Alloc(s.m, s.n)
				d.Copy(*m, start)
			}
			p := compute.Product{C: u.Grad, A: x, TransA: true, B: dy, Then: []*compute.Update{nil, &u}[together]}
			d.Product(p)
			if p.Then == nil {
				d.Update(u)
			}
			results[together] = slices.Concat(c.read(u.W), c.read(u.M), c.read(u.V))
		}
		if !slices.Equal(results[0], results[1]) {
			c.Errorf("%+v: Then gives other results than Update", s)
		}
	}
}

func independent(c *trial) {
	const rows, k, n = 283, 301, 77
	d, x, w, colNorms := c.d, c.matrix(rows, k).Matrix, c.matrix(k, n).Matrix, c.uniform(1, n, 90, 110).Matrix
	outputs := func(x compute.Matrix, f compute.Map) []float32 {
		y, norms := d.Alloc(x.Rows, 2*n), d.Alloc(1, x.Rows)
		d.Product(compute.Product{C: y.Columns(0, n), A: x, B: w, Map: f, Gain: gain})
		d.Copy(y.Columns(n, 2*n), y.Columns(0, n))
		d.DotRows(norms, x, x)
		d.Radial(compute.Radial{K: y.Columns(n, 2*n), RowNorms: norms, ColNorms: colNorms, Gamma: 0.005})
		return c.read(y)
	}
	for f := range elementMaps {
		all := outputs(x, f)
		if !slices.Equal(outputs(x, f), all) {
			c.Errorf("map %d: the same operations gave other bits", f)
		}
		for _, part := range [][2]int{{0, 1}, {rows - 1, rows}, {1, 3}, {2, 5}, {7, 11}, {3, 8}, {100, 231}} {
			if lo, hi := part[0], part[1]; d.Traits().RowsAlone && !slices.Equal(outputs(x.Slice(lo, hi), f),
				all[lo*2*n:hi*2*n]) {
				c.Errorf("map %d: rows %d:%d differ when they are alone", f, lo, hi)
			}
		}
	}
}
