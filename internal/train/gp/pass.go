package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// pass is all the training rows, with a part's standardised targets.
type pass struct {
	Rows
	totals totals
}

// newPass adds to the totals what the rows' weights do to log |M|.
func newPass(rows Rows, t totals) pass {
	for _, weight := range rows.Weights {
		if weight > 0 {
			t.logDet -= math.Log(weight)
		}
	}
	return pass{rows, t}
}

// pass returns that over the observations.
func (o observations) pass() pass {
	rows := RowsOf(o.x, o.y)
	rows.Weights = o.weights
	return newPass(rows, o.totals())
}

// passOver returns the pass over rows that are too many to keep.
func (p *part) passOver(all Rows) pass {
	own, targets := all, cpu.NewDense(blockRows, all.Outputs)
	own.Outputs = p.outputs()
	own.Read = func(x, y cpu.Dense, first int) error {
		err := all.Read(x, targets.Slice(0, y.Rows), first)
		y.Copy(targets.Block(0, y.Rows, p.first, p.first+y.Cols))
		p.standardise(y)
		return err
	}
	return newPass(own, totals{outputs: own.Outputs, rows: float64(own.counted())})
}

// summer sums the Gram matrix of rows [φ(x), y, 1], each times the root of its weight.
type summer interface {
	// add takes a block of rows. The tail is their [y, 1], and its last column is already that root.
	add(x, tail cpu.Dense)
	// flush adds to sums what has been taken since it was last called.
	flush(sums cpu.Dense) error
}

// flushRows is how many rows are summed in float32, and how many an interrupted pass must take again.
const flushRows = 8 * blockRows

// sum makes a pass, and returns the Gram matrix for so many features.
func (f *fit) sum(all pass, features int, s summer) (cpu.Dense, error) {
	size := features + all.Outputs + 1
	result, _, err := f.Journal.step(size*size, func(result []float64) error {
		sums, from := cpu.Dense{Rows: size, Cols: size, Stride: size, Data: result}, 0
		if saved := f.Journal.unfinished; len(saved) == 1+len(result) {
			from = int(saved[0])
			copy(result, saved[1:])
		}
		return all.each(f.d, from, func(x, y cpu.Dense, first int) (bool, error) {
			s.add(x, all.tail(y, first))
			done := first + x.Rows
			if done%flushRows != 0 && done < all.Len {
				return true, nil
			}
			if err := s.flush(sums); err != nil {
				return false, err
			}
			if err := f.d.Err(); err != nil {
				return false, err
			}
			f.Journal.unfinished = append(append(f.Journal.unfinished[:0], float64(done)), result...)
			return true, f.report(Progress{Task: Solving, Rows: done})
		})
	})
	return cpu.Dense{Rows: size, Cols: size, Stride: size, Data: slices.Clone(result)}, err
}

// tail returns [y, 1] times the roots of the weights, for the rows from the given one on.
func (all pass) tail(y cpu.Dense, first int) cpu.Dense {
	tail := cpu.NewDense(y.Rows, y.Cols+1)
	for i := range y.Rows {
		tail.Row(i)[copy(tail.Row(i), y.Row(i))] = 1
		floats.Scale(math.Sqrt(all.weight(first+i)), tail.Row(i))
	}
	return tail
}

// regress solves Bayesian linear regression with the given ridge. It returns R, where RᵀR = ΦᵀΦ + ridge,
// and R⁻ᵀΦᵀy, and the totals. The precision is the sums' own, and R takes the place of room.
func (all pass) regress(d cpu.Double, sums, room cpu.Dense, ridge, precision float64) (regression, error) {
	m := room.Rows
	room.Copy(sums.Block(0, m, 0, m))
	for i := range m {
		room.Row(i)[i] += ridge
	}
	u, err := linalg.FactorBlocked(d, room)
	if err != nil {
		return regression{}, err
	}
	r := regression{inner: u, whitened: sums.Block(0, m, m, m+all.Outputs).Clone(), totals: all.totals}
	u.Whiten(d, r.whitened)
	squares := trace(sums.Block(m, m+all.Outputs, m, m+all.Outputs))
	// These are Woodbury's identity and the matching one for determinants.
	r.totals.fit = max(squares-floats.Dot(r.whitened.Data, r.whitened.Data), precision*squares) / ridge
	r.totals.logDet += u.LogDet() + (r.totals.rows-float64(m))*math.Log(ridge)
	return r, d.Err()
}

// regression is a posterior over the weights of features.
type regression struct {
	inner    linalg.Upper
	whitened cpu.Dense
	totals   totals
}

// adopt makes r the part's posterior, with coefficients for the features.
func (p *part) adopt(d cpu.Double, r regression, ridge float64) {
	p.inner, p.ridge, p.coefficients = r.inner, ridge, r.whitened
	r.inner.BackSubstitute(d, p.coefficients)
	p.conclude(r.totals, ridge)
}

// deviceSummer is a summer whose products are a device's.
type deviceSummer struct {
	device *compute.Arena
	// features sets φ for a block of rows.
	features func(phi compute.Matrix, x cpu.Dense)

	rows, roots, sums compute.Matrix
	staging           []float32
}

// devicePrecision is about the relative error of a deviceSummer's sums.
const devicePrecision = 1e-6

// triangleColumns is how many columns of a triangle are taken at a time, so that few of its zeros are multiplied.
const triangleColumns = 256

func newDeviceSummer(d compute.Device, features, outputs int) *deviceSummer {
	s, size := &deviceSummer{device: &compute.Arena{Device: d}}, features+outputs+1
	s.rows, s.sums = s.device.Alloc(blockRows, size), s.device.Alloc(size, size)
	s.roots = s.device.Alloc(1, blockRows)
	return s
}

// write sets dst to src.
func (s *deviceSummer) write(dst compute.Matrix, src cpu.Dense) {
	s.staging = s.staging[:0]
	for i := range src.Rows {
		for _, v := range src.Row(i) {
			s.staging = append(s.staging, float32(v))
		}
	}
	s.device.Write(dst, s.staging)
}

func (s *deviceSummer) add(x, tail cpu.Dense) {
	rows := s.rows.Top(x.Rows)
	phi, roots := rows.Columns(0, rows.Cols-tail.Cols), s.roots.Columns(0, x.Rows)
	s.features(phi, x)
	s.write(roots, tail.Columns(tail.Cols-1, tail.Cols))
	s.device.ScaleRows(phi, phi, roots)
	s.write(rows.Columns(phi.Cols, rows.Cols), tail)
	for lo := 0; lo < rows.Cols; lo += triangleColumns {
		hi := min(lo+triangleColumns, rows.Cols)
		sums := s.sums.Top(hi).Columns(lo, hi)
		s.device.Product(compute.Product{
			C: sums, A: rows.Columns(0, hi), TransA: true, B: rows.Columns(lo, hi), Bias: sums,
		})
	}
}

func (s *deviceSummer) flush(sums cpu.Dense) error {
	values, stride, err := compute.Borrow(s.device, s.sums)
	if err != nil {
		return err
	}
	for i := range sums.Rows {
		for j := i; j < sums.Cols; j++ {
			sums.Data[i*sums.Stride+j] += float64(values[i*stride+j])
		}
	}
	s.device.Fill(s.sums, 0)
	return nil
}
