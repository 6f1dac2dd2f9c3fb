package computetest

import (
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// promises are what the interface says beyond each operation's formula.
var promises = map[string]func(*trial){
	"new matrices are zero":       zeroed,
	"empty operands":              empty,
	"extreme arguments of maps":   extremes,
	"extreme arguments of chains": chainExtremes,
	"long chains":                 longChain,
	"empty chains":                emptyChain,
	"distant rows":                distant,
	"equal rows":                  equalRows,
	"Reused notices changes":      reusedProduct,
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
		c.d.Product(compute.Product{
			C: dst.Matrix, A: c.d.Alloc(rows, 1), B: c.d.Alloc(1, cols), Bias: x.Matrix, Map: f, Gain: gain,
			Slope: slope.Matrix,
		})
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
	c.radial(compute.Radial{
		K: k.Matrix, Slope: slope.Matrix, RowNorms: c.d.Alloc(1, 1), ColNorms: norms.Matrix, Gamma: 1,
	})
	k.want = nearly(func(i, j int) float64 { return math.Exp(-norms.at(i, j)) })
	slope.want = nearly(func(i, j int) float64 { return -2 * math.Exp(-norms.at(i, j)) })
}

// drawn returns a matrix that, unlike an operand, may change freely.
func (c *trial) drawn(rows, cols int) compute.Matrix {
	m := c.d.Alloc(rows, cols)
	c.d.Copy(m, c.uniform(rows, cols, 0.1, 1).Matrix)
	return m
}

// replay uses all that a step takes from the schedule, through two schedules.
func replay(c *trial) {
	const batch, n = 3, 5
	d, table, start := c.d, c.matrix(9, n).Matrix, c.matrix(n, n).Matrix
	train := func(record func(func()) func()) []float32 {
		w, grad, m, v := d.Alloc(n, n), d.Alloc(n, n), d.Alloc(n, n), d.Alloc(n, n)
		x, mask, z, dz, history, totals := d.Alloc(batch, n), d.Alloc(batch, n), d.Alloc(batch, n), d.Alloc(batch,
			n), d.Alloc(9, n), d.Alloc(1, 2)
		d.Copy(w, start)
		number := 0
		step := record(func() {
			d.Gather(x, table)
			d.Mask(mask, 0.25, random.Key{1, 2})
			d.Product(compute.Product{C: z, A: x, B: w, Reused: true})
			d.Loss(compute.Loss{Outputs: z, Targets: mask, Grad: dz, History: history, Totals: totals})
			d.Product(compute.Product{C: grad, A: x, TransA: true, B: dz})
			d.Update(compute.Update{
				Rule: compute.Adam, W: w, Grad: grad, M: m, V: v, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8,
			})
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
		"NearGrad":     func() { d.NearGrad(compute.NearGrad{DX: a, X: a, Y: a, G: b, Near: b}) },
		"Zonal":        func() { d.Zonal(compute.Zonal{K: a, RowNorms: b.Top(1), ColNorms: b.Top(1)}) },
		"Pairwise":     func() { d.Pairwise(compute.Pairwise{K: d.Alloc(3, 3), X: a, Y: b}) },
		"PairwiseGrad": func() { d.PairwiseGrad(compute.PairwiseGrad{DX: a, X: a, Y: a, G: b}) },
		"Fastfood": func() {
			d.Fastfood(compute.Fastfood{Stacks: compute.Stacks{B: b, Order: b, G: b, S: b}, Y: a, X: b})
		},
		"Chain":    func() { d.Chain(copying(3, 4, []compute.Operand{full(b)}, []compute.Operand{full(a)})) },
		"Loss":     func() { d.Loss(compute.Loss{Outputs: a, Targets: b}) },
		"Perturb":  func() { d.Perturb(compute.Perturb{Dst: a, Src: b}) },
		"Estimate": func() { d.Estimate(compute.Estimate{Grad: a, Plus: b.Top(1), Minus: b.Top(1)}) },
		"Update":   func() { d.Update(compute.Update{W: a, Grad: b, M: d.Alloc(3, 4)}) },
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
