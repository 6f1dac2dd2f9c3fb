package computetest

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// epsilon is a few roundings of a float32 near 1.
const epsilon = 5e-7

// operations each issue one operation, and say what its results must be.
var operations = map[string]func(*trial){
	"Write":                  write,
	"Fill":                   fill,
	"Copy":                   copyRows,
	"Gather":                 gather,
	"Add":                    add,
	"Multiply":               multiply,
	"ScaleRows":              scaleRows,
	"SumColumns":             sumColumns,
	"DotRows":                dotRows,
	"Mask":                   mask,
	"Copy, runs":             copyRuns,
	"Gather, runs":           gatherRuns,
	"Product":                product(compute.Identity),
	"Product, ReLU":          product(compute.ReLU),
	"Product, Tanh":          product(compute.Tanh),
	"Product, Sigmoid":       product(compute.Sigmoid),
	"Product, Cosine":        product(compute.Cosine),
	"Product, Exp":           product(compute.Exp),
	"Product, low precision": lowPrecisionProduct,

	"Radial, Gaussian":       gaussian,
	"Radial, Matérn":         matern,
	"Radial, near pairs":     nearPairs,
	"NearGrad":               nearGrad,
	"Zonal, small angles":    smallAngles,
	"Zonal, polynomial":      polynomial,
	"Zonal, angular":         angular,
	"Pairwise, Absolute":     pairwise(compute.Absolute),
	"Pairwise, Chi":          pairwise(compute.Chi),
	"Pairwise, Harmonic":     pairwise(compute.Harmonic),
	"PairwiseGrad, Absolute": pairwiseGrad(compute.Absolute),
	"PairwiseGrad, Chi":      pairwiseGrad(compute.Chi),
	"PairwiseGrad, Harmonic": pairwiseGrad(compute.Harmonic),
	"Fastfood":               fastfood,
	"FastfoodGrad":           fastfoodGrad,

	"Chain, functions": chainFunctions,
	"Chain, sums":      chainSums,
	"Chain, passes":    chainPasses,

	"Activate":      activate,
	"Transpose":     transpose,
	"Convolve":      convolve,
	"ConvolveGrad":  convolveGrad,
	"Pool":          pool,
	"PoolGrad":      poolGrad,
	"Normalize":     normalize,
	"NormalizeGrad": normalizeGrad,
	"Jitter":        jitter,

	"Loss, cross-entropy": crossEntropy,
	"Loss, squared":       squared,
	"Perturb":             perturb,
	"Estimate":            estimate,
	"Update, Momentum":    update(compute.Momentum),
	"Update, RMSprop":     update(compute.RMSprop),
	"Update, Adam":        update(compute.Adam),
}

const gain = 0.75

// elementMaps give each Map's value and derivative.
var elementMaps = map[compute.Map]func(x float64) (y, slope float64){
	compute.Identity: func(x float64) (float64, float64) { return x, 1 },
	compute.ReLU:     func(x float64) (float64, float64) { return max(x, 0), math.Ceil(min(max(x, 0), 1)) },
	compute.Tanh:     func(x float64) (float64, float64) { return math.Tanh(x), math.Pow(math.Cosh(x), -2) },
	compute.Sigmoid:  func(x float64) (float64, float64) { return 1 / (1 + math.Exp(-x)), 1 / (2 + 2*math.Cosh(x)) },
	compute.Cosine:   func(x float64) (float64, float64) { return gain * math.Cos(x), -gain * math.Sin(x) },
	compute.Exp:      func(x float64) (float64, float64) { return math.Exp(x), math.Exp(x) },
}

func exactly(f func(i, j int) float64) formula {
	return func(i, j int) (float64, float64) { return f(i, j), 0 }
}

// nearly is for results of about 1 or less.
func nearly(f func(i, j int) float64) formula {
	return func(i, j int) (float64, float64) { return f(i, j), epsilon }
}

// sum adds n terms, and allows for float32's error in any order of adding them.
func sum(n int, term func(int) float64) (total, tolerance float64) {
	for i := range n {
		x := term(i)
		total, tolerance = total+x, tolerance+math.Abs(x)
	}
	return total, epsilon * tolerance
}

func write(c *trial) {
	dst, src := c.matrix(c.m, c.n), c.matrix(c.m, c.n)
	values := c.read(src.Matrix)
	c.d.Write(dst.Matrix, values)
	clear(values) // which the device must not have kept
	dst.want = exactly(src.at)
}

func fill(c *trial) {
	dst := c.matrix(c.m, c.n)
	c.d.Fill(dst.Matrix, -2.5)
	dst.want = exactly(func(int, int) float64 { return -2.5 })
}

// source returns a view of a matrix, of a table of values or of a table of bytes.
func (c *trial) source(rows, cols int) (compute.Matrix, func(i, j int) float64) {
	o := c.matrix(rows, cols)
	t, at := compute.Table{Rows: o.whole.Rows, Cols: o.whole.Cols}, o.at
	switch c.rng.IntN(3) {
	case 0:
		return o.Matrix, at
	case 1:
		t.Values = o.before
	default:
		t.Bytes, t.Scale = make([]uint8, len(o.before)), 1.0/255
		for i := range t.Bytes {
			t.Bytes[i] = uint8(c.rng.Uint32())
		}
		at = func(i, j int) float64 { return float64(float32(t.Bytes[(o.top+i)*t.Cols+o.left+j]) * t.Scale) }
	}
	table := c.d.Table(t)
	c.Cleanup(func() { c.d.Free(table) })
	return table.Slice(o.top, o.top+rows).Columns(o.left, o.left+cols), at
}

func copyRows(c *trial) {
	dst := c.matrix(c.m, c.n)
	src, at := c.source(c.m, c.n)
	c.d.Copy(dst.Matrix, src)
	dst.want = exactly(at)
}

func gather(c *trial) {
	dst, order := c.matrix(c.m, c.n), make([]int32, c.m+5)
	src, at := c.source(c.k, c.n)
	for i := range order {
		order[i] = c.rng.Int32N(int32(c.k))
	}
	c.d.Schedule(order, []compute.Step{{First: 3, Number: 1}})
	c.d.Gather(dst.Matrix, src)
	dst.want = exactly(func(i, j int) float64 { return at(int(order[3+i]), j) })
}

func add(c *trial) {
	a, full := c.matrix(c.m, c.n), c.matrix(c.m, c.n)
	b, dst := c.oneOf(full, c.matrix(1, c.n), &operand{}), c.oneOf(c.matrix(c.m, c.n), a, full)
	c.d.Add(dst.Matrix, -0.75, a.Matrix, b.Matrix)
	dst.want = nearly(func(i, j int) float64 { return -0.75*a.at(i, j) + b.at(i, j) })
}

func multiply(c *trial) {
	a, full := c.matrix(c.m, c.n), c.matrix(c.m, c.n)
	b, dst := c.oneOf(full, c.matrix(1, c.n), a), c.oneOf(c.matrix(c.m, c.n), a, full)
	c.d.Multiply(dst.Matrix, a.Matrix, b.Matrix)
	dst.want = nearly(func(i, j int) float64 { return a.at(i, j) * b.at(i, j) })
}

func scaleRows(c *trial) {
	src, scales := c.matrix(c.m, c.n), c.matrix(1, c.m)
	dst := c.oneOf(c.matrix(c.m, c.n), src)
	c.d.ScaleRows(dst.Matrix, src.Matrix, scales.Matrix)
	dst.want = nearly(func(i, j int) float64 { return src.at(i, j) * scales.at(0, i) })
}

func sumColumns(c *trial) {
	dst, src := c.matrix(1, c.n), c.matrix(c.m, c.n)
	c.d.SumColumns(dst.Matrix, src.Matrix, -0.75)
	dst.want = func(_, j int) (float64, float64) {
		return sum(c.m, func(i int) float64 { return -0.75 * src.at(i, j) })
	}
}

func dotRows(c *trial) {
	dst, a := c.matrix(1, c.m), c.matrix(c.m, c.n)
	b := c.oneOf(c.matrix(c.m, c.n), a, &operand{})
	c.d.DotRows(dst.Matrix, a.Matrix, b.Matrix)
	dst.want = func(_, i int) (float64, float64) {
		return sum(c.n, func(j int) float64 {
			if !b.Present() {
				return a.at(i, j)
			}
			return a.at(i, j) * b.at(i, j)
		})
	}
}

func mask(c *trial) {
	dst, key, rate := c.matrix(c.m, c.n), random.NewKey(c.seed, "mask"), float64(c.rng.IntN(4))/4
	c.d.Schedule(nil, []compute.Step{{Number: c.k}})
	c.d.Mask(dst.Matrix, float32(rate), key)
	dst.want = nearly(func(i, j int) float64 {
		if float64(key.Block(uint64(i)<<32+uint64(j/4), uint64(c.k))[j%4]) < rate*(1<<32) {
			return 0
		}
		return 1 / (1 - rate)
	})
}
