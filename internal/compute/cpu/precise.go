package cpu

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute/cores"
)

// Sum is a sum over the coordinates of two rows, which is taken in float64. It is no operation
// of compute.Device, and serves package kernels, which has the host's own matrices.
type Sum int

// The sums. The last two are for values that are not negative, and take 0/0 for 0.
const (
	InnerProduct      Sum = iota // Σxy
	SquaredDistance              // Σ(x − y)²
	ManhattanDistance            // Σ|x − y|
	ChiDistance                  // Σ(x − y)²/(x + y)
	HarmonicMeans                // Σ2xy/(x + y)
)

const (
	// A tile compares a strip of rows with a panel of others. Both are packed coordinate by coordinate.
	stripRows = 4
	panelRows = 8
	// stripsAtOnce is how many strips pass by a panel while it is in the cache.
	stripsAtOnce = 8
)

type (
	// preciseSums are a tile's results, a row of the strip after another.
	preciseSums = [stripRows * panelRows]float64
	// preciseTiles has a tile for each Sum. The rows have at least one coordinate.
	preciseTiles [HarmonicMeans + 1]func(sums *preciseSums, strip, panel []float64)
)

var portablePrecise = preciseTiles{
	InnerProduct: func(sums *preciseSums, strip, panel []float64) {
		sumTerms(sums, strip, panel, func(x, y float64) float64 { return x * y })
	},
	SquaredDistance: func(sums *preciseSums, strip, panel []float64) {
		sumTerms(sums, strip, panel, func(x, y float64) float64 { return (x - y) * (x - y) })
	},
	ManhattanDistance: func(sums *preciseSums, strip, panel []float64) {
		sumTerms(sums, strip, panel, func(x, y float64) float64 { return math.Abs(x - y) })
	},
	ChiDistance: func(sums *preciseSums, strip, panel []float64) {
		sumTerms(sums, strip, panel, func(x, y float64) float64 { return (x - y) * (x - y) / max(x+y, 0x1p-1022) })
	},
	HarmonicMeans: func(sums *preciseSums, strip, panel []float64) {
		sumTerms(sums, strip, panel, func(x, y float64) float64 { return 2 * x * y / max(x+y, 0x1p-1022) })
	},
}

// sumTerms is small enough to be inlined, with its term.
func sumTerms(sums *preciseSums, strip, panel []float64, term func(x, y float64) float64) {
	*sums = preciseSums{}
	for at, x := range strip {
		for j, y := range panel[at/stripRows*panelRows:][:panelRows] {
			sums[at%stripRows*panelRows+j] += term(x, y)
		}
	}
}

// Panels are rows that have been laid out to be compared with any others.
type Panels struct {
	tiles       *preciseTiles
	rows, width int
	values      []float64
}

// Panels copies y's rows.
func (d *Device) Panels(y *mat.Dense) *Panels {
	p := &Panels{tiles: cmp.Or(d.level.precise, &portablePrecise)}
	p.rows, p.width = y.Dims()
	p.values = make([]float64, ceilDiv(p.rows, panelRows)*panelRows*p.width)
	interleave(p.values, y, 0, p.rows, panelRows)
	return p
}

// interleave packs rows lo to hi−1 in groups of the given size.
func interleave(dst []float64, m *mat.Dense, lo, hi, size int) {
	for i := range hi - lo {
		row := m.RawRowView(lo + i)
		group := dst[i/size*size*len(row)+i%size:]
		for p, x := range row {
			group[p*size] = x
		}
	}
}

// Sums returns the matrix of a sum for each row of x and each of p's. An element depends only on
// its own two rows. If finish is not nil it may change each row of the result, several at once.
func (p *Panels) Sums(sum Sum, x *mat.Dense, finish func(i int, row []float64)) *mat.Dense {
	const block = stripsAtOnce * stripRows
	n, width := x.Dims()
	if width != p.width {
		panic(mat.ErrShape)
	}
	result := mat.NewDense(n, p.rows, nil)
	_ = cores.Rows(n, p.rows*width, func(first, last int) error { // the work cannot fail
		strips := make([]float64, block*width)
		for lo := first; lo < last; lo += block {
			hi := min(lo+block, last)
			interleave(strips, x, lo, hi, stripRows)
			p.sumBlock(sum, result, lo, hi, strips)
			for i := lo; i < hi && finish != nil; i++ {
				finish(i, result.RawRowView(i))
			}
		}
		return nil
	})
	return result
}

// sumBlock sets rows lo to hi−1 of the result, given those of x as strips.
func (p *Panels) sumBlock(sum Sum, result *mat.Dense, lo, hi int, strips []float64) {
	var sums preciseSums
	for left := 0; left < p.rows; left += panelRows {
		panel := p.values[left*p.width:][:panelRows*p.width]
		for top := lo; top < hi; top += stripRows {
			p.tiles[sum](&sums, strips[(top-lo)*p.width:][:stripRows*p.width], panel)
			for i := range min(stripRows, hi-top) {
				copy(result.RawRowView(top + i)[left:], sums[i*panelRows:][:panelRows])
			}
		}
	}
}
