package machine

import (
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
)

// tileFor returns the size of the part of a kernel matrix that is computed at a time. A processor's stays in its cache.
func tileFor(d compute.Device) (rows, cols int) {
	if d.Traits().Remote {
		return 2112, 4608
	}
	return 264, 576
}

// newOp returns the means to compute k(·, cⱼ), with any weights of the kernel's at their starts.
func newOp(d compute.Device, k kernel.Kernel, sizes kernel.Sizes) kernel.Op {
	var params []kernel.Param
	for _, w := range k.FamilyWeights(sizes.Inputs) {
		params = append(params, kernel.Param{Value: narrow(rowOf(w.Start...)).upload(d)})
	}
	return k.OnDevice(d, sizes, params)
}

// against returns an Op that has its centres, for at most so many rows.
func against(d compute.Device, k kernel.Kernel, rows int, centres compute.Matrix) kernel.Op {
	op := newOp(d, k, kernel.Sizes{Rows: rows, Landmarks: centres.Rows, Inputs: centres.Cols})
	op.SetLandmarks(centres)
	return op
}

// An expansion is the function Σⱼ aⱼ·k(z, cⱼ).
type expansion struct {
	kernel       kernel.Kernel
	precise      bool // it is computed in float64 on the host, since its terms would cancel in float32
	centres      points
	coefficients cpu.Dense
}

// An evaluator sets dst to an expansion's values for at most its own number of rows. It ends early if poll fails.
type evaluator func(dst cpu.Dense, z compute.Matrix, poll func() error) error

// on returns an evaluator for so many rows at a time.
func (e expansion) on(d compute.Device, host *cpu.Device, rows int) evaluator {
	if e.precise {
		return e.onHost(d, host)
	}
	tileRows, tileCols := tileFor(d)
	centres, a := e.centres.upload(d), narrow(e.coefficients).upload(d)
	var ops []kernel.Op
	for lo, hi := range spans(centres.Rows, tileCols) {
		ops = append(ops, against(d, e.kernel, min(rows, tileRows), centres.Slice(lo, hi)))
	}
	room := d.Alloc(rows, a.Cols)
	return func(dst cpu.Dense, z compute.Matrix, poll func() error) error {
		d.Fill(room, 0)
		for left, right := range spans(centres.Rows, tileCols) {
			for lo, hi := range spans(z.Rows, tileRows) {
				if err := poll(); err != nil {
					return err
				}
				k, sums := ops[left/tileCols].Forward(z.Slice(lo, hi)), room.Slice(lo, hi)
				d.Product(compute.Product{C: sums, A: k, B: a.Slice(left, right), Bias: sums})
			}
		}
		return fetch(d, dst, room.Top(z.Rows))
	}
}

// hostRows is how many rows of a kernel matrix the host computes at a time.
const hostRows = 48

func (e expansion) onHost(d compute.Device, host *cpu.Device) evaluator {
	gram := e.kernel.OnHost(host, e.centres.cols, nil).Against(e.centres.wide())
	a := e.coefficients.Mat()
	return func(dst cpu.Dense, z compute.Matrix, poll func() error) error {
		for lo, hi := range spans(z.Rows, hostRows) {
			rows := mat.NewDense(hi-lo, z.Cols, nil)
			if err := fetch(d, cpu.DenseOf(rows), z.Slice(lo, hi)); err != nil {
				return err
			}
			dst.Slice(lo, hi).Mat().Mul(gram(rows), a)
			if err := poll(); err != nil {
				return err
			}
		}
		return nil
	}
}

// at returns an expansion's values for rows on the host.
func (f *fit) at(e expansion, z points) (cpu.Dense, error) {
	arena := &compute.Arena{Device: f.Device}
	defer arena.Close()
	rows := min(z.rows, 2112)
	evaluate, room := e.on(arena, f.Host, rows), arena.Alloc(rows, z.cols)
	values := cpu.NewDense(z.rows, e.coefficients.Cols)
	for lo, hi := range spans(z.rows, rows) {
		arena.Write(room.Top(hi-lo), z.slice(lo, hi).values)
		if err := evaluate(values.Slice(lo, hi), room.Top(hi-lo), f.poll); err != nil {
			return values, err
		}
	}
	return values, nil
}

// gram sets dst to k(zᵢ, cⱼ). If upper is set, z is the centres, and what is below the diagonal may be left out.
func (f *fit) gram(dst cpu.Dense, e expansion, z points, upper bool) error {
	_, tileCols := tileFor(f.Device)
	for left, right := range spans(e.centres.rows, tileCols) {
		strip := e
		strip.centres = e.centres.slice(left, right)
		rows := z
		if upper {
			rows = z.top(right)
		}
		if err := f.gramStrip(dst.Columns(left, right), strip, rows); err != nil {
			return err
		}
	}
	return nil
}

func (f *fit) gramStrip(dst cpu.Dense, e expansion, z points) error {
	arena := &compute.Arena{Device: f.Device}
	defer arena.Close()
	tileRows, _ := tileFor(f.Device)
	var fill func(dst cpu.Dense, z points) error
	if e.precise {
		gram := e.kernel.OnHost(f.Host, z.cols, nil).Against(e.centres.wide())
		fill = func(dst cpu.Dense, z points) error {
			dst.Copy(cpu.DenseOf(gram(z.wide())))
			return nil
		}
	} else {
		room := arena.Alloc(min(tileRows, z.rows), z.cols)
		op := against(arena, e.kernel, room.Rows, e.centres.upload(arena))
		fill = func(dst cpu.Dense, z points) error {
			arena.Write(room.Top(z.rows), z.values)
			return fetch(arena, dst, op.Forward(room.Top(z.rows)))
		}
	}
	for lo, hi := range spans(z.rows, tileRows) {
		if err := f.poll(); err != nil {
			return err
		}
		if err := fill(dst.Slice(lo, hi), z.slice(lo, hi)); err != nil {
			return err
		}
	}
	return nil
}
