package computetest

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/chain"
)

const (
	byNone   = compute.NoAxis
	byRow    = compute.RowAxis
	byColumn = compute.ColumnAxis
	byPass   = compute.PassAxis
)

func along(m compute.Matrix, down, across compute.Axis) compute.Operand {
	return compute.Operand{Matrix: m, Down: down, Across: across}
}

func full(m compute.Matrix) compute.Operand { return along(m, byRow, byColumn) }

// copying returns a chain that stores its first input in every result.
func copying(rows, cols int, inputs, results []compute.Operand) compute.Chain {
	p := &chain.Program{Code: []chain.Instruction{{Op: chain.Load}}, Registers: 1}
	for i := range results {
		p.Code = append(p.Code, chain.Instruction{Op: chain.Store, B: int32(i)})
	}
	return compute.Chain{Program: p, Rows: rows, Cols: cols, Passes: 1, Inputs: inputs, Results: results}
}

// function applies one operation to three matrices, and expects a few roundings of its value.
func (c *trial) function(op chain.Op, a, b, third *operand) {
	dst := c.matrix(a.Rows, a.Cols)
	c.d.Chain(compute.Chain{
		Program: &chain.Program{Registers: 4, Code: []chain.Instruction{
			{Op: chain.Load, Dst: 0, A: 0}, {Op: chain.Load, Dst: 1, A: 1}, {Op: chain.Load, Dst: 2, A: 2},
			{Op: op, Dst: 3, A: 0, B: 1, C: 2}, {Op: chain.Store, A: 3},
		}},
		Rows: a.Rows, Cols: a.Cols, Passes: 1,
		Inputs:  []compute.Operand{full(a.Matrix), full(b.Matrix), full(third.Matrix)},
		Results: []compute.Operand{full(dst.Matrix)},
	})
	dst.want = func(i, j int) (float64, float64) {
		want := float64(float32(op.Apply(a.at(i, j), b.at(i, j), third.at(i, j))))
		switch {
		case math.IsInf(want, 0):
			return want, 0
		case op == chain.Sin || op == chain.Cos:
			return want, epsilon
		}
		return want, epsilon*math.Abs(want) + 0x1p-60
	}
}

// chainFunctions tries each function on some of the shapes.
func chainFunctions(c *trial) {
	const kinds = 4
	for op := chain.Add + chain.Op(c.seed%kinds); op < chain.Ops; op += kinds {
		rows := min(c.m, 20)
		c.function(op, c.uniform(rows, c.n, -5, 5), c.matrix(rows, c.n), c.matrix(rows, c.n))
	}
}

// chainExtremes tries every function on every pair of some awkward values.
func chainExtremes(c *trial) {
	values := []float64{0, math.NaN()}
	for _, size := range []float64{1e-40, 1e-30, 1e-9, 1e-3, 0.6, 1, 2, 4, 17, 40, 86, 88.5, 89, 3e6, 3e38, math.Inf(1)} {
		values = append(values, size, -size)
	}
	n := len(values)
	a := c.filled(n, n, func(_, j int) float64 { return values[j] })
	b := c.filled(n, n, func(i, _ int) float64 { return values[i] })
	third := c.matrix(n, n)
	for op := chain.Add; op < chain.Ops; op++ {
		c.function(op, a, b, third)
	}
}

// perRow returns an operand with a value for each row, lying either way, and a way to ask for row i's.
func (c *trial) perRow() (*operand, compute.Operand, func(i, j int) int) {
	if c.coin() {
		o := c.matrix(1, c.m)
		return o, along(o.Matrix, byNone, byRow), func(_, j int) int { return j }
	}
	o := c.matrix(c.m, 1)
	return o, along(o.Matrix, byRow, byNone), func(i, _ int) int { return i }
}

// chainSums has every kind of input, and sums x·(column + ½)·scalar + row in every way.
func chainSums(c *trial) {
	x, columns, scalar := c.matrix(c.m, c.n), c.matrix(1, c.n), c.matrix(1, 1)
	rows, rowsIn, _ := c.perRow()
	whole, transposed, columnSums, total := c.matrix(c.m, c.n), c.matrix(c.n, c.m), c.matrix(1, c.n), c.matrix(1, 1)
	rowSums, rowsOut, rowOf := c.perRow()
	c.d.Chain(compute.Chain{
		Program: &chain.Program{Registers: 8, Setup: 5, Code: []chain.Instruction{
			{Op: chain.Constant, Dst: 0, Value: 0.5}, {Op: chain.Load, Dst: 1, A: 1}, {Op: chain.Load, Dst: 2, A: 2},
			{Op: chain.Add, Dst: 3, A: 0, B: 1}, {Op: chain.Multiply, Dst: 4, A: 3, B: 2},

			{Op: chain.Load, Dst: 5, A: 0}, {Op: chain.Multiply, Dst: 6, A: 5, B: 4},
			{Op: chain.Load, Dst: 7, A: 3}, {Op: chain.Add, Dst: 5, A: 6, B: 7},
			{Op: chain.Store, A: 5, B: 0}, {Op: chain.Store, A: 5, B: 1}, {Op: chain.Store, A: 5, B: 2},
			{Op: chain.Store, A: 5, B: 3}, {Op: chain.Store, A: 5, B: 4},
		}},
		Rows: c.m, Cols: c.n, Passes: 1,
		Inputs: []compute.Operand{
			full(x.Matrix), along(columns.Matrix, byNone, byColumn), {Matrix: scalar.Matrix}, rowsIn,
		},
		Results: []compute.Operand{
			full(whole.Matrix), along(transposed.Matrix, byColumn, byRow), rowsOut,
			along(columnSums.Matrix, byNone, byColumn), {Matrix: total.Matrix},
		},
	})
	term := func(i, j int) float64 {
		product := x.at(i, j) * (columns.at(0, j) + 0.5) * scalar.at(0, 0)
		if rowsIn.Down == byRow {
			return product + rows.at(i, 0)
		}
		return product + rows.at(0, i)
	}
	whole.want = nearly(term)
	transposed.want = nearly(func(j, i int) float64 { return term(i, j) })
	rowSums.want = func(i, j int) (float64, float64) {
		return sumOfRounded(c.n, func(col int) float64 { return term(rowOf(i, j), col) })
	}
	columnSums.want = func(_, j int) (float64, float64) {
		return sumOfRounded(c.m, func(i int) float64 { return term(i, j) })
	}
	total.want = func(int, int) (float64, float64) {
		return sumOfRounded(c.m*c.n, func(at int) float64 { return term(at/c.n, at%c.n) })
	}
}

// sumOfRounded is sum for terms of about 1 or less that have rounding errors of their own.
func sumOfRounded(n int, term func(int) float64) (total, tolerance float64) {
	total, tolerance = sum(n, term)
	return total, tolerance + epsilon*math.Sqrt(float64(n))
}

// chainPasses multiplies two matrices, either of which may be transposed, and sums the product too.
func chainPasses(c *trial) {
	passes := min(c.k, 21)
	factor := func(axis compute.Axis, n int) (compute.Operand, func(at, pass int) float64) {
		if c.coin() {
			o := c.matrix(n, passes)
			return along(o.Matrix, axis, byPass), o.at
		}
		o := c.matrix(passes, n)
		return along(o.Matrix, byPass, axis), func(at, pass int) float64 { return o.at(pass, at) }
	}
	a, aAt := factor(byRow, c.m)
	b, bAt := factor(byColumn, c.n)
	product, rowSums, columnSums := c.matrix(c.m, c.n), c.matrix(1, c.m), c.matrix(1, c.n)
	c.d.Chain(compute.Chain{
		Program: &chain.Program{Registers: 3, Code: []chain.Instruction{
			{Op: chain.Load, Dst: 0, A: 0}, {Op: chain.Load, Dst: 1, A: 1}, {Op: chain.Multiply, Dst: 2, A: 0, B: 1},
			{Op: chain.Store, A: 2, B: 0}, {Op: chain.Store, A: 2, B: 1}, {Op: chain.Store, A: 2, B: 2},
		}},
		Rows: c.m, Cols: c.n, Passes: passes,
		Inputs: []compute.Operand{a, b},
		Results: []compute.Operand{
			full(product.Matrix), along(rowSums.Matrix, byNone, byRow),
			along(columnSums.Matrix, byNone, byColumn),
		},
	})
	product.want = func(i, j int) (float64, float64) {
		return sum(passes, func(p int) float64 { return aAt(i, p) * bAt(j, p) })
	}
	rowSums.want = func(_, i int) (float64, float64) {
		return sum(c.n*passes, func(t int) float64 { return aAt(i, t%passes) * bAt(t/passes, t%passes) })
	}
	columnSums.want = func(_, j int) (float64, float64) {
		return sum(c.m*passes, func(t int) float64 { return aAt(t/passes, t%passes) * bAt(j, t%passes) })
	}
}

// longChain has as many operands as there may be, and a register for each. Result k sums (k+1)·x over the rows.
// It is replayed often enough for a device to have made a graph of it.
func longChain(c *trial) {
	const rows, cols, results = 5, 40, compute.MostOperands - 1
	x := c.matrix(rows, cols)
	long := compute.Chain{
		Program: &chain.Program{Registers: results, Code: []chain.Instruction{{Op: chain.Load}}},
		Rows:    rows, Cols: cols, Passes: 1, Inputs: []compute.Operand{full(x.Matrix)},
	}
	for k := int32(1); k < results; k++ {
		long.Program.Code = append(long.Program.Code, chain.Instruction{Op: chain.Add, Dst: k, A: k - 1})
	}
	for k := range int32(results) {
		sums := c.matrix(1, cols)
		sums.want = func(_, j int) (float64, float64) {
			total, tolerance := sum(rows, func(i int) float64 { return float64(k+1) * x.at(i, j) })
			return total, tolerance * float64(1+k/8) // each addition of x rounds
		}
		long.Program.Code = append(long.Program.Code, chain.Instruction{Op: chain.Store, A: k, B: k})
		long.Results = append(long.Results, along(sums.Matrix, byNone, byColumn))
	}
	step := c.d.Record(func() { c.d.Chain(long) })
	for range 4 {
		step()
	}
}

// emptyChain sums no rows.
func emptyChain(c *trial) {
	columnSums, total := c.matrix(1, 5), c.matrix(1, 1)
	c.d.Chain(copying(0, 5, []compute.Operand{full(c.d.Alloc(0, 5))}, []compute.Operand{
		full(c.d.Alloc(0, 5)), along(columnSums.Matrix, byNone, byColumn), {Matrix: total.Matrix},
	}))
	columnSums.want, total.want = exactly(zero), exactly(zero)
}
