package computetest

import (
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/random"
)

// promises are what the interface says beyond each operation's formula.
var promises = map[string]func(*trial){
	"new matrices are zero":       zeroed,
	"empty operands":              empty,
	"extreme arguments of maps":   extremes,
	"distant rows":                distant,
	"equal rows":                  equalRows,
	"Steady notices changes":      steady,
	"an update follows a product": following,
	"zeros in A":                  sparse,
	"rows are independent":        independent,
	"recorded steps are replayed": replay,
	"wrong shapes panic":          wrongShapes,
}

func zero(int, int) float64 { return 0 }

func zeroed(c *trial) {
	if c.d.Name() == "" || c.d.Capacity() <= 0 {
		c.Errorf("the device is named %q and has %d bytes", c.d.Name(), c.d.Capacity())
	}
	for range 3 {
		arena := &compute.Arena{Device: c.d.(*compute.Arena).Device}
		m := arena.Alloc(9, 131)
		if !slices.Equal(c.read(m), make([]float32, 9*131)) {
			c.Fatal("a new matrix is not all zeros")
		}
		c.d.Fill(m, 1)
		arena.Close()
	}
}

// empty does what a net with no landmarks does with its guest rows, and sums no terms.
func empty(c *trial) {
	none, sums, dst := c.matrix(0, 5), c.matrix(1, 5), c.matrix(5, 5)
	c.d.Fill(none.Matrix, 1)
	c.d.Copy(none.Matrix, c.d.Alloc(0, 5))
	c.d.Product(compute.Product{C: none.Matrix, A: c.d.Alloc(0, 3), B: c.d.Alloc(3, 5)})
	c.d.SumColumns(sums.Matrix, none.Matrix, 1)
	c.d.Product(compute.Product{C: dst.Matrix, A: none.Matrix, TransA: true, B: none.Matrix})
	sums.want, dst.want = exactly(zero), exactly(zero)
}

// extremes passes exact arguments to the maps as biases. Each row mixes sizes, and some have a NaN.
func extremes(c *trial) {
	const rows, cols = 40, 67
	x := c.filled(rows, cols, func(i, j int) float64 {
		switch {
		case i%4 == 1 && j == i:
			return math.NaN()
		case i%4 == 2 && j == i:
			return math.Inf(i%8 - 4)
		case j == 0:
			return 0
		}
		return (2*c.rng.Float64() - 1) * math.Pow(10, float64(c.rng.IntN(i+1)-1))
	})
	for f, formula := range elementMaps {
		if f == compute.Identity {
			continue
		}
		dst, slope := c.matrix(rows, cols), c.matrix(rows, cols)
		c.d.Product(compute.Product{C: dst.Matrix, A: c.d.Alloc(rows, 1), B: c.d.Alloc(1, cols), Bias: x.Matrix, Map: f, Gain: gain, Slope: slope.Matrix})
		if f == compute.Exp {
			dst.want = func(i, j int) (float64, float64) {
				if x.at(i, j) > 60 {
					return 0, unspecified
				}
				return math.Exp(x.at(i, j)), epsilon*math.Exp(x.at(i, j)) + 0x1p-54
			}
			slope.want = dst.want
			continue
		}
		dst.want = nearly(func(i, j int) float64 { y, _ := formula(x.at(i, j)); return y })
		slope.want = func(i, j int) (float64, float64) {
			if _, y := formula(x.at(i, j)); f != compute.ReLU || !math.IsNaN(y) {
				return y, epsilon
			}
			return 0, unspecified
		}
	}
}

func distant(c *trial) {
	k, slope := c.filled(1, 35, zero), c.matrix(1, 35)
	norms := c.filled(1, 35, func(_, j int) float64 { return math.Pow(10, float64(j)) })
	c.d.Radial(compute.Radial{K: k.Matrix, Slope: slope.Matrix, RowNorms: c.d.Alloc(1, 1), ColNorms: norms.Matrix, Gamma: 1})
	k.want = nearly(func(i, j int) float64 { return math.Exp(-norms.at(i, j)) })
	slope.want = nearly(func(i, j int) float64 { return -2 * math.Exp(-norms.at(i, j)) })
}

// drawn returns a matrix that, unlike an operand, may change freely.
func (c *trial) drawn(rows, cols int) compute.Matrix {
	m := c.d.Alloc(rows, cols)
	c.d.Copy(m, c.uniform(rows, cols, 0.1, 1).Matrix)
	return m
}

// steady changes B in every way there is, and uses other views of it.
func steady(c *trial) {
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
			d.Product(compute.Product{C: got, A: a, B: b, TransB: trans, Steady: true})
			d.Product(compute.Product{C: want, A: a, B: b, TransB: trans})
			if !slices.Equal(c.read(got), c.read(want)) {
				c.Fatalf("after change %d, with TransB %v, Steady affects the product", i, trans)
			}
		}
	}
}

// sparse has runs of zeros in A, down and across, as images do.
func sparse(c *trial) {
	for i, s := range []shape{{m: 1, n: 260, k: 300}, {m: 16, n: 300, k: 70}, {m: 27, n: 257, k: 270}, {m: 9, n: 256, k: 33}} {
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
		for _, rough := range []bool{false, true} {
			dst := c.matrix(s.m, s.n)
			c.d.Product(compute.Product{C: dst.Matrix, A: a.Matrix, TransA: trans, B: b.Matrix, Steady: i < 2, Rough: rough})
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
	for _, s := range []shape{{m: 7, n: 5, k: 3}, {m: 70, n: 3, k: 9}, {m: 19, n: 530, k: 40}, {m: 14, n: 131, k: 260}} {
		x, dy, start := c.drawn(s.k, s.m), c.drawn(s.k, s.n), c.drawn(s.m, s.n)
		var results [2][]float32
		for together := range results {
			u := compute.Update{Rule: compute.Adam, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8, Decay: 0.1}
			for _, m := range []*compute.Matrix{&u.W, &u.Grad, &u.M, &u.V} {
				*m = d.Alloc(s.m, s.n)
				d.Copy(*m, start)
			}
			p := compute.Product{C: u.Grad, A: x, TransA: true, B: dy, Then: []*compute.Update{nil, &u}[together]}
			if d.Product(p); p.Then == nil {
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
			if lo, hi := part[0], part[1]; d.Traits().RowsAlone && !slices.Equal(outputs(x.Slice(lo, hi), f), all[lo*2*n:hi*2*n]) {
				c.Errorf("map %d: rows %d:%d differ when they are alone", f, lo, hi)
			}
		}
	}
}

// replay uses all that a step takes from the schedule, through two schedules.
func replay(c *trial) {
	const batch, n = 3, 5
	d, table, start := c.d, c.matrix(9, n).Matrix, c.matrix(n, n).Matrix
	train := func(record func(func()) func()) []float32 {
		w, grad, m, v := d.Alloc(n, n), d.Alloc(n, n), d.Alloc(n, n), d.Alloc(n, n)
		x, mask, z, dz, history, totals := d.Alloc(batch, n), d.Alloc(batch, n), d.Alloc(batch, n), d.Alloc(batch, n), d.Alloc(9, n), d.Alloc(1, 2)
		d.Copy(w, start)
		number := 0
		step := record(func() {
			d.Gather(x, table)
			d.Mask(mask, 0.25, random.Key{1, 2})
			d.Product(compute.Product{C: z, A: x, B: w, Steady: true})
			d.Loss(compute.Loss{Outputs: z, Targets: mask, Grad: dz, History: history, Totals: totals})
			d.Product(compute.Product{C: grad, A: x, TransA: true, B: dz})
			d.Update(compute.Update{Rule: compute.Adam, W: w, Grad: grad, M: m, V: v, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8})
			d.Tick()
		})
		for _, order := range [][]int32{{4, 0, 8, 2, 7, 1, 5, 3, 6}, {8, 7, 6, 5, 4, 3}} {
			var steps []compute.Step
			for first := 0; first < len(order); first += batch {
				number++
				steps = append(steps, compute.Step{First: first, Number: number, Rate: 0.1 / float32(number)})
			}
			d.Schedule(order, steps)
			for _, s := range steps {
				step()
				if row := int(order[s.First]); !slices.Equal(c.read(x.Top(1)), c.read(table.Slice(row, row+1))) {
					c.Fatalf("step %d did not start with row %d", s.Number, row)
				}
			}
		}
		return slices.Concat(c.read(w), c.read(history), c.read(totals))
	}
	if direct := train(func(step func()) func() { return step }); !slices.Equal(train(d.Record), direct) {
		c.Error("recorded steps give other results than direct ones")
	}
}

func wrongShapes(c *trial) {
	d, a, b := c.d, c.d.Alloc(3, 4), c.d.Alloc(3, 5)
	for name, op := range map[string]func(){
		"Write":        func() { d.Write(a, make([]float32, 11)) },
		"Copy":         func() { d.Copy(a, b) },
		"Add":          func() { d.Add(b, 1, b, a) },
		"Multiply":     func() { d.Multiply(b, a, b) },
		"ScaleRows":    func() { d.ScaleRows(a, a, b.Top(1)) },
		"SumColumns":   func() { d.SumColumns(a.Top(1), b, 1) },
		"DotRows":      func() { d.DotRows(a.Top(1), b, b) },
		"Product":      func() { d.Product(compute.Product{C: d.Alloc(3, 5), A: a, B: b}) },
		"Radial":       func() { d.Radial(compute.Radial{K: a, RowNorms: b.Top(1), ColNorms: b.Top(1)}) },
		"Zonal":        func() { d.Zonal(compute.Zonal{K: a, RowNorms: b.Top(1), ColNorms: b.Top(1)}) },
		"Pairwise":     func() { d.Pairwise(compute.Pairwise{K: d.Alloc(3, 3), X: a, Y: b}) },
		"PairwiseGrad": func() { d.PairwiseGrad(compute.PairwiseGrad{DX: a, X: a, Y: a, G: b}) },
		"Fastfood":     func() { d.Fastfood(compute.Fastfood{Stacks: compute.Stacks{B: b, Order: b, G: b, S: b}, Y: a, X: b}) },
		"Loss":         func() { d.Loss(compute.Loss{Outputs: a, Targets: b}) },
		"Perturb":      func() { d.Perturb(compute.Perturb{Dst: a, Src: b}) },
		"Estimate":     func() { d.Estimate(compute.Estimate{Grad: a, Plus: b.Top(1), Minus: b.Top(1)}) },
		"Update":       func() { d.Update(compute.Update{W: a, Grad: b, M: d.Alloc(3, 4)}) },
	} {
		d.Schedule(nil, []compute.Step{{Number: 1}})
		if !panics(op) {
			c.Errorf("%s took operands of the wrong shape", name)
		}
	}
}

func panics(f func()) (did bool) {
	defer func() { did = recover() != nil }()
	f()
	return false
}
