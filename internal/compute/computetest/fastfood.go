package computetest

import (
	"math"
	"math/bits"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
)

// stacks are Fastfood's tensors, with the shape of a trial on them.
type stacks struct {
	compute.Stacks
	b, order, g, s *operand
	count, size    int
}

func (c *trial) stacks(size, outputs int) stacks {
	v := stacks{count: (outputs + size - 1) / size, size: size}
	var order []int
	v.order = c.filled(v.count, size, func(_, j int) float64 {
		if j == 0 {
			order = c.rng.Perm(size)
		}
		return float64(order[j])
	})
	v.b, v.g, v.s = c.matrix(v.count, size), c.matrix(v.count, size), c.matrix(v.count, size)
	v.Stacks = compute.Stacks{
		B: v.b.Matrix, Order: v.order.Matrix, G: v.g.Matrix, S: v.s.Matrix, Scale: 4 / float32(size),
	}
	return v
}

// someStacks tries each size from 64 to 4096 once, and otherwise small ones. The
// inputs may fill a stack, and so may the outputs.
func (c *trial) someStacks() (v stacks, x *operand, outputs int) {
	size, rows := compute.MinStack<<c.rng.IntN(2), c.m
	c.nan = false
	if c.seed >= 5 && c.seed < 10 {
		size, rows = 256<<(c.seed-5), 1
	}
	upTo := func(n int) int { return []int{n, 1 + c.rng.IntN(n), 1 + c.rng.IntN(n)}[c.rng.IntN(3)] }
	outputs = upTo(size * (1 + c.rng.IntN(1+256/size)))
	return c.stacks(size, outputs), c.matrix(rows, upTo(size)), outputs
}

// hadamard multiplies by the explicit matrix Hᵢⱼ = (−1)^(i·j), with i and j as vectors of bits.
func (v stacks) hadamard(x func(j int) float64) []float64 {
	y := make([]float64, v.size)
	for j := range y {
		xj := x(j)
		for i := range y {
			y[i] += float64(1-bits.OnesCount(uint(i&j))&1*2) * xj
		}
	}
	return y
}

// forward returns row i of x padded, u = ΠHBx and HGu, for stack k.
func (v stacks) forward(x *operand, i, k int) (padded, u, hgu []float64) {
	padded, u = make([]float64, v.size), make([]float64, v.size)
	for j := range x.Cols {
		padded[j] = x.at(i, j)
	}
	mixed := v.hadamard(func(j int) float64 { return v.b.at(k, j) * padded[j] })
	for j := range u {
		u[j] = mixed[int(v.order.at(k, j))]
	}
	return padded, u, v.hadamard(func(j int) float64 { return v.g.at(k, j) * u[j] })
}

// table is a result that is worked out all at once.
type table [][]float64

// formula calls work if it is ever used. Each element mixes all the inputs, so they share a tolerance.
func (t table) formula(work func()) formula {
	largest := sync.OnceValue(func() (largest float64) {
		work()
		for _, row := range t {
			largest = max(largest, floats.Norm(row, math.Inf(1)))
		}
		return largest
	})
	return func(i, j int) (float64, float64) {
		tolerance := 8 * epsilon * (1 + largest())
		return t[i][j], tolerance
	}
}

func fastfood(c *trial) {
	v, x, outputs := c.someStacks()
	y, slope, phase := c.matrix(x.Rows, outputs), c.perhaps(x.Rows, outputs), c.matrix(1, outputs)
	c.d.Fastfood(compute.Fastfood{
		Stacks: v.Stacks, Y: y.Matrix, X: x.Matrix, Phase: phase.Matrix, Gain: gain, Slope: slope.Matrix,
	})
	values, slopes := make(table, x.Rows), make(table, x.Rows)
	work := sync.OnceFunc(func() {
		for i := range x.Rows {
			for k := range v.count {
				_, _, hgu := v.forward(x, i, k)
				for j := range min(v.size, outputs-k*v.size) {
					value, slope := elementMaps[compute.Cosine](float64(v.Scale)*v.s.at(k,
						j)*hgu[j] + phase.at(0, k*v.size+j))
					values[i], slopes[i] = append(values[i], value), append(slopes[i], slope)
				}
			}
		}
	})
	y.want, slope.want = values.formula(work), slopes.formula(work)
}

func fastfoodGrad(c *trial) {
	v, x, outputs := c.someStacks()
	dy, slope, dx := c.matrix(x.Rows, outputs), c.matrix(x.Rows, outputs), c.perhaps(x.Rows, x.Cols)
	db, dg, ds := &operand{}, &operand{}, &operand{}
	if all := v.count * v.size; !dx.Present() || c.coin() {
		db, dg, ds = c.matrix(x.Rows, all), c.matrix(x.Rows, all), c.matrix(x.Rows, all)
	}
	c.d.FastfoodGrad(compute.FastfoodGrad{
		Stacks: v.Stacks, X: x.Matrix, DY: dy.Matrix, Slope: slope.Matrix, DX: dx.Matrix, DB: db.Matrix, DG: dg.Matrix,
		DS: ds.Matrix,
	})
	byX, byB, byG, byS := make(table, x.Rows), make(table, x.Rows), make(table, x.Rows), make(table, x.Rows)
	work := sync.OnceFunc(func() {
		for i := range x.Rows {
			byX[i] = make([]float64, v.size)
			for k := range v.count {
				padded, u, hgu := v.forward(x, i, k)
				top, unmoved := make([]float64, v.size), make([]float64, v.size)
				for j := range min(v.size, outputs-k*v.size) {
					top[j] = float64(v.Scale) * dy.at(i, k*v.size+j) * slope.at(i, k*v.size+j)
				}
				middle := v.hadamard(func(j int) float64 { return v.s.at(k, j) * top[j] })
				for j := range middle {
					unmoved[int(v.order.at(k, j))] = v.g.at(k, j) * middle[j]
				}
				for j, bottom := range v.hadamard(func(j int) float64 { return unmoved[j] }) {
					byS[i], byG[i], byB[i] = append(byS[i], top[j]*hgu[j]), append(byG[i],
						middle[j]*u[j]), append(byB[i], bottom*padded[j])
					byX[i][j] += bottom * v.b.at(k, j)
				}
			}
		}
	})
	dx.want, db.want, dg.want, ds.want = byX.formula(work), byB.formula(work), byG.formula(work), byS.formula(work)
}
