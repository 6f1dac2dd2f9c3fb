// Package computetest is the one suite that every [compute.Device] must pass.
//
// Each operation is tried on many odd shapes and compared with its formula in
// float64. Every operand is a view inside a larger matrix, and whatever lies
// outside the results must keep its bits. A new operation needs one entry in operations.
package computetest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hybridnet-go/lab/internal/compute"
)

// Run tests the devices that open returns, and closes them. Given the names of some operations or promises,
// it tests only those.
func Run(t *testing.T, open func() compute.Device, only ...string) {
	for name, op := range operations {
		if len(only) > 0 && !slices.Contains(only, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			d := opened(t, open)
			for _, s := range shapes() {
				try(t, d, s, op, true)
			}
		})
	}
	for name, check := range promises {
		if len(only) > 0 && !slices.Contains(only, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			try(t, opened(t, open), shape{}, check, true)
		})
	}
}

// Compare tests that two devices give the same results: bit for bit if exact is
// set, and otherwise to the tolerance that each has against the formula.
func Compare(t *testing.T, first, second func() compute.Device, exact bool) {
	for name, op := range operations {
		t.Run(name, func(t *testing.T) {
			a, b := opened(t, first), opened(t, second)
			for _, s := range shapes() {
				x, y := try(t, a, s, op, !exact), try(t, b, s, op, false)
				for i := range x {
					if !within(x[i].value, y[i].value, x[i].tolerance) {
						t.Fatalf("%+v: result %d is %v on %s and %v on %s", s, i, x[i].value, a.Name(),
							y[i].value, b.Name())
					}
				}
			}
		})
	}
}

func opened(t *testing.T, open func() compute.Device) compute.Device {
	d := open()
	t.Cleanup(d.Close)
	return d
}

// shape decides a trial: its results are m×n, and a product sums k terms.
type shape struct {
	m, n, k int
	seed    uint64
	nan     bool // some operands hold a NaN
	output  bool // a product is as an output layer's, for which a device may have a way of its own
}

// shapes are the same at every call. The first are large enough to be cut into blocks and shared among threads.
func shapes() []shape {
	all := []shape{
		{m: 1, n: 1, k: 1}, {m: 271, n: 131, k: 19}, {m: 13, n: 133, k: 515}, {m: 101, n: 35, k: 259},
		{m: 37, n: 1027, k: 9},
	}
	size := rapid.OneOf(rapid.IntRange(1, 40),
		rapid.SampledFrom([]int{7, 8, 9, 15, 16, 17, 31, 33, 47, 49, 63, 64, 65, 81}))
	for i := range 30 {
		all = append(all,
			shape{m: size.Example(3 * i), n: size.Example(3*i + 1), k: size.Example(3*i + 2), nan: i%5 == 0})
	}
	all = append(all, shape{m: 9, n: 11, k: 301, output: true}, shape{m: 5, n: 16, k: 131, output: true},
		shape{m: 3, n: 1, k: 60, output: true})
	for i := range all {
		all[i].seed = uint64(i)
	}
	return all
}

// trial is one use of an operation.
type trial struct {
	*testing.T
	shape
	d        compute.Device
	rng      *rand.Rand
	operands []*operand
}

// operand is a view, with what the matrix around it held at first.
type operand struct {
	compute.Matrix
	whole     compute.Matrix
	top, left int
	before    []float32
	want      formula // nil if it must not change
}

// formula gives an element of a result, and how far from that it may be.
type formula func(i, j int) (value, tolerance float64)

type result struct{ value, tolerance float64 }

// at returns an element's first value. One row stands for all, and an absent operand is zero.
func (o *operand) at(i, j int) float64 {
	if o.Memory == nil { // Present would copy the view
		return 0
	}
	if o.Rows == 1 {
		i = 0
	}
	return float64(o.before[(o.top+i)*o.whole.Cols+o.left+j])
}

// filled returns an operand amid values so large that reading one spoils any result.
func (c *trial) filled(rows, cols int, value func(i, j int) float64) *operand {
	o := &operand{top: c.rng.IntN(3), left: c.rng.IntN(4)}
	height, width := o.top+rows+c.rng.IntN(2), o.left+cols+c.rng.IntN(2)*c.rng.IntN(20)
	o.before = make([]float32, height*width)
	for at := range o.before {
		o.before[at] = 1e15 + 1e9*float32(at)
	}
	for i := range rows {
		for j := range cols {
			o.before[(o.top+i)*width+o.left+j] = float32(value(i, j))
		}
	}
	o.whole = compute.Upload(c.d, height, width, o.before)
	o.Matrix = o.whole.Slice(o.top, o.top+rows).Columns(o.left, o.left+cols)
	c.operands = append(c.operands, o)
	return o
}

func (o *operand) locate(at int) (i, j int, inside bool) {
	i, j = at/o.whole.Cols-o.top, at%o.whole.Cols-o.left
	return i, j, i >= 0 && i < o.Rows && j >= 0 && j < o.Cols
}

// uniform returns an operand of draws from lo to hi.
func (c *trial) uniform(rows, cols int, lo, hi float64) *operand {
	spoilt := -1
	if c.nan && c.coin() && rows*cols > 0 {
		spoilt = c.rng.IntN(rows * cols)
	}
	return c.filled(rows, cols, func(i, j int) float64 {
		if i*cols+j == spoilt {
			return math.NaN()
		}
		return lo + (hi-lo)*c.rng.Float64()
	})
}

func (c *trial) matrix(rows, cols int) *operand { return c.uniform(rows, cols, -1, 1) }

func (c *trial) coin() bool { return c.rng.IntN(2) == 0 }

func (c *trial) oneOf(choices ...*operand) *operand { return choices[c.rng.IntN(len(choices))] }

// perhaps returns a result that may be absent.
func (c *trial) perhaps(rows, cols int) *operand { return c.oneOf(c.matrix(rows, cols), &operand{}) }

func (c *trial) read(m compute.Matrix) []float32 {
	values, err := compute.Download(c.d, m)
	if err != nil {
		c.Fatal(err)
	}
	return values
}

// try runs an operation, checks that nothing but its results has changed, and returns those.
// If verify is set it checks them too, and gives them their tolerances; the formulas take most of the time.
func try(t *testing.T, d compute.Device, s shape, op func(*trial), verify bool) (results []result) {
	arena := &compute.Arena{Device: d}
	defer arena.Close()
	c := &trial{T: t, shape: s, d: arena, rng: rand.New(rand.NewPCG(s.seed, 1))}
	op(c)
	for number, o := range c.operands {
		for at, got := range c.read(o.whole) {
			i, j, inside := o.locate(at)
			where := func() string {
				return fmt.Sprintf("%+v: (%d, %d) of operand %d, %d×%d,", s, i, j, number, o.Rows, o.Cols)
			}
			if !inside || o.want == nil {
				if math.Float32bits(got) != math.Float32bits(o.before[at]) {
					t.Fatalf("%s is no result but went from %v to %v", where(), o.before[at], got)
				}
				continue
			}
			want, tolerance := float64(got), 0.0
			if verify {
				want, tolerance = o.want(i, j)
			}
			if !within(float64(got), want, tolerance) {
				t.Fatalf("%s is %v, want %v ± %.2g", where(), got, want, tolerance)
			}
			results = append(results, result{float64(got), tolerance})
		}
	}
	return results
}

// unspecified is the tolerance of an element that may be anything.
var unspecified = math.Inf(1)

func within(got, want, tolerance float64) bool {
	return tolerance == unspecified || got == want || math.Abs(got-want) <= tolerance || math.IsNaN(got) &&
		math.IsNaN(want)
}
