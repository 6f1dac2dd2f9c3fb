package nn

import (
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/linalg"
)

const (
	// momentsPanel is how many columns of the square are summed in one product, so that little below its diagonal is.
	momentsPanel = 256
	// momentsChunks is how many chunks are summed in float32 before they join the float64 total.
	momentsChunks = 16
)

// Moments are the sums that least squares needs, taken a chunk of rows at a time:
// AᵀWA and AᵀT, where a row of A is the features, less a rough mean, and a 1.
type Moments struct {
	d        compute.Device
	weighted bool // a row's weight is the sum of its targets, which carry it already

	shift, a, b, weights compute.Matrix // b is W·A with T beside it
	recent               compute.Matrix
	total                *mat.Dense
	chunks               int
}

// NewMoments returns the sums over no rows.
func NewMoments(d compute.Device, features, targets int, weighted bool) *Moments {
	n := features + 1
	return &Moments{
		d: d, weighted: weighted,
		shift: d.Alloc(1, features), a: filled(d, Chunk, n, 1), b: d.Alloc(Chunk, n+targets),
		weights: filled(d, 1, Chunk, 1),
		recent:  d.Alloc(n, n+targets), total: mat.NewDense(n, n+targets, nil),
	}
}

// Add adds at most Chunk rows.
func (m *Moments) Add(z, targets compute.Matrix) {
	n := m.a.Cols
	a, b, weights := m.a.Top(z.Rows), m.b.Top(z.Rows), m.weights.Columns(0, z.Rows)
	if m.chunks == 0 {
		m.d.SumColumns(m.shift, z, -1/float32(z.Rows))
	}
	m.d.Add(a.Columns(0, n-1), 1, z, m.shift)
	m.d.Copy(b.Columns(n, b.Cols), targets)
	if m.weighted {
		m.d.DotRows(weights, b.Columns(n, b.Cols), compute.Matrix{})
	}
	m.d.ScaleRows(b.Columns(0, n), a, weights)
	for lo := 0; lo < b.Cols; lo += momentsPanel {
		hi := min(lo+momentsPanel, b.Cols)
		sum := m.recent.Top(min(hi, n)).Columns(lo, hi)
		m.d.Product(compute.Product{C: sum, A: a.Columns(0, sum.Rows), TransA: true, B: b.Columns(lo, hi), Bias: sum})
	}
	m.chunks++
	if m.chunks%momentsChunks == 0 {
		m.flush()
	}
}

func (m *Moments) flush() {
	m.total.Add(m.total, linalg.Fetch(m.d, m.recent))
	m.d.Fill(m.recent, 0)
}

// Solve returns the weights and bias of the least squared error plus alpha·‖w‖².
func (m *Moments) Solve(alpha float64) (w, b *mat.Dense, err error) {
	m.flush()
	shift, err := linalg.ToHost(m.d, m.shift)
	if err != nil {
		return nil, nil, err
	}
	if !linalg.AllFinite(m.total) {
		return nil, nil, linalg.ErrNotFinite
	}
	n, all := m.total.Dims()
	square, right := mat.DenseCopyOf(m.total.Slice(0, n, 0, n)), mat.DenseCopyOf(m.total.Slice(0, n, n, all))
	square.Set(n-1, n-1, square.At(n-1, n-1)-alpha) // the bias is not penalised
	linalg.SolveRidge(linalg.Symmetric(square), alpha, right)
	w, b = mat.DenseCopyOf(right.Slice(0, n-1, 0, all-n)), &mat.Dense{}
	b.Mul(shift, w)
	b.Add(b, right.Slice(n-1, n, 0, all-n))
	return w, b, nil
}
