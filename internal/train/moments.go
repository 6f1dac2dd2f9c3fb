package train

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
)

const (
	// momentsPanel is how many columns of the square are summed in one product, so that little below its diagonal is.
	momentsPanel = 256
	// momentsChunks is how many chunks are summed in float32 before they join the float64 total.
	momentsChunks = 16
)

// moments are the sums that least squares needs, taken a chunk of rows at a time:
// AᵀWA and AᵀT, where a row of A is the features, less a rough mean, and a 1.
type moments struct {
	d        compute.Device
	weighted bool // a row's weight is the sum of its targets, which carry it already

	shift, a, b, weights compute.Matrix // b is W·A with T beside it
	recent               compute.Matrix // the sums of the chunks that total does not have yet
	total                *mat.Dense
	chunks               int
}

// newMoments returns the sums over no rows.
func newMoments(d compute.Device, features, targets int, weighted bool) *moments {
	n := features + 1
	m := &moments{
		d: d, weighted: weighted,
		shift: d.Alloc(1, features), a: d.Alloc(nn.Chunk, n), b: d.Alloc(nn.Chunk, n+targets),
		weights: d.Alloc(1, nn.Chunk), recent: d.Alloc(n, n+targets), total: mat.NewDense(n, n+targets, nil),
	}
	d.Fill(m.a, 1)
	d.Fill(m.weights, 1)
	return m
}

// add adds at most nn.Chunk rows. Their own weights, side by side, may be absent.
func (m *moments) add(z, targets, own compute.Matrix) {
	n := m.a.Cols
	a, b, weights := m.a.Top(z.Rows), m.b.Top(z.Rows), m.weights.Columns(0, z.Rows)
	if m.chunks == 0 {
		m.d.SumColumns(m.shift, z, -1/float32(z.Rows))
	}
	m.d.Add(a.Columns(0, n-1), 1, z, m.shift)
	m.d.Copy(b.Columns(n, b.Cols), targets)
	if own.Present() {
		m.d.ScaleRows(b.Columns(n, b.Cols), b.Columns(n, b.Cols), own)
		m.d.Copy(weights, own)
	}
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

func (m *moments) flush() {
	m.total.Add(m.total, linalg.Fetch(m.d, m.recent))
	m.d.Fill(m.recent, 0)
}

// normalEquations are a copy of the sums on the host, ready to be solved.
type normalEquations struct{ square, right, shift *mat.Dense }

// equations must come after the last rows.
func (m *moments) equations() (normalEquations, error) {
	m.flush()
	shift, err := linalg.ToHost(m.d, m.shift)
	if err != nil {
		return normalEquations{}, err
	}
	if !linalg.AllFinite(m.total) {
		return normalEquations{}, linalg.ErrNotFinite
	}
	n, all := m.total.Dims()
	square, right := m.total.Slice(0, n, 0, n), m.total.Slice(0, n, n, all)
	return normalEquations{mat.DenseCopyOf(square), mat.DenseCopyOf(right), shift}, nil
}

// solve returns the weights and bias of the least squared error plus alpha·‖w‖².
func (e normalEquations) solve(alpha float64) (w, b *mat.Dense) {
	n, targets := e.right.Dims()
	e.square.Set(n-1, n-1, e.square.At(n-1, n-1)-alpha) // the bias is not penalised
	linalg.SolveRidge(linalg.Symmetric(e.square), alpha, e.right)
	w = mat.DenseCopyOf(e.right.Slice(0, n-1, 0, targets))
	b = &mat.Dense{}
	b.Mul(e.shift, w)
	b.Add(b, e.right.Slice(n-1, n, 0, targets))
	return w, b
}

// momentsPrefix begins the names of the sums in a checkpoint.
const momentsPrefix = "moments."

func (m *moments) onDevice() map[string]compute.Matrix {
	return map[string]compute.Matrix{"shift": m.shift, "recent": m.recent}
}

func (m *moments) save(to safetensors.Map) error {
	total := m.total.RawMatrix()
	to[momentsPrefix+"total"] = safetensors.Tensor{Rows: total.Rows, Cols: total.Cols, Doubles: total.Data}
	return saveAll(m.d, to, momentsPrefix, m.onDevice())
}

func (m *moments) resume(chunks int, from safetensors.Source) error {
	saved, err := from(momentsPrefix + "total")
	if err != nil {
		return err
	}
	total := m.total.RawMatrix().Data
	if len(saved.Doubles) != len(total) {
		return fmt.Errorf("%w: its sums do not fit the model", safetensors.ErrDamaged)
	}
	copy(total, saved.Doubles)
	m.chunks = chunks
	return fillAll(m.d, from, momentsPrefix, m.onDevice())
}
