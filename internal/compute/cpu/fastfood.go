package cpu

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
)

// hadamard sets dst = H(a ⊙ b). Its length is a power of two, and at least compute.MinStack.
func (l *level) hadamard(dst, a, b []float32) {
	l.mixNear(dst, a, b)
	step := 4 * l.lanes
	for ; 4*step <= len(dst); step *= 4 {
		l.mixFour(dst, step)
	}
	if step < len(dst) {
		l.mixTwo(dst, step)
	}
}

// stacksJob is what Fastfood's rows share. A row passes through all of a stack while it is in the L1 cache.
type stacksJob struct {
	size, count int
	b, g, s     view
	scale       float32
	order       []int32 // all the stacks', and then their inverses

	x, y, slope, phase view // y is the outputs, or their gradient
	dx, db, dg, ds     view
}

func (d *Device) setStacks(p compute.Stacks, x compute.Matrix, outputs int) *stacksJob {
	count, size := p.Dims(x.Cols, outputs)
	j := &d.stacks
	*j = stacksJob{
		size: size, count: count, scale: p.Scale, x: source(x, x.Rows, x.Cols),
		b: source(p.B, count, size), g: source(p.G, count, size), s: source(p.S, count, size),
		order: slices.Grow(j.order[:0], 2*count*size)[:2*count*size],
	}
	clear(j.order)
	order := source(p.Order, count, size)
	for k := range count {
		forward, inverse := j.order[k*size:], j.order[(count+k)*size:]
		for i, from := range order.row(k) {
			forward[i] = int32(from) & int32(size-1) // the assembly checks no bounds
			inverse[forward[i]] = int32(i)
		}
	}
	return j
}

// padded returns row i of the inputs, in buffer if it needs zeros after it.
func (j *stacksJob) padded(buffer []float32, i int) []float32 {
	if j.x.cols == j.size {
		return j.x.row(i)
	}
	clear(buffer[copy(buffer, j.x.row(i)):])
	return buffer
}

// spin sets u = ΠHBx and v = HGu for stack k.
func (j *stacksJob) spin(l *level, k int, u, v, x []float32) {
	l.hadamard(v, x, j.b.row(k))
	l.permute(u, v, j.order[k*j.size:])
	l.hadamard(v, u, j.g.row(k))
}

// Fastfood implements compute.Device.
func (d *Device) Fastfood(p compute.Fastfood) {
	r, c := p.X.Rows, p.Y.Cols
	j := d.setStacks(p.Stacks, p.X, c)
	j.y, j.slope, j.phase = target(p.Y, r, c), target(p.Slope, r, c), source(p.Phase, 1, c)
	d.eachRow(p.Y, rowsJob{row: fastfoodRow, x: [5]float32{p.Gain}, cost: 4 * j.count * j.size})
}

func fastfoodRow(rows *rowsJob, s *scratch, i int) {
	j, l := &rows.stacks, rows.level
	x, u, v, _, _ := s.rows(j.size)
	x = j.padded(x, i)
	for k := range j.count {
		at, n := k*j.size, min(j.size, j.y.cols-k*j.size)
		j.spin(l, k, u, v, x)
		l.multiply(v[:n], v, j.s.row(k))
		l.affine(v[:n], v, j.phase.values[at:], j.scale)
		l.waves(j.y.span(i, at, n, nil), j.slope.span(i, at, n, nil), v[:n], rows.x[0])
	}
}

// FastfoodGrad implements compute.Device.
func (d *Device) FastfoodGrad(p compute.FastfoodGrad) {
	r, c := p.X.Rows, p.DY.Cols
	j := d.setStacks(p.Stacks, p.X, c)
	all := j.count * j.size
	j.y, j.slope, j.dx = source(p.DY, r, c), source(p.Slope, r, c), target(p.DX, r, p.X.Cols)
	j.db, j.dg, j.ds = target(p.DB, r, all), target(p.DG, r, all), target(p.DS, r, all)
	d.eachRow(p.DY, rowsJob{row: fastfoodGradRow, cost: 4 * all})
}

func fastfoodGradRow(rows *rowsJob, s *scratch, i int) {
	j, l := &rows.stacks, rows.level
	s.widen(j.size)
	x, u, v, back, spare := s.rows(j.size)
	learning, sum := j.db.present(), s.zeros
	if learning {
		x = j.padded(x, i)
	}
	for k := range j.count {
		at, n := k*j.size, min(j.size, j.y.cols-k*j.size)
		l.multiply(back[:n], j.y.span(i, at, n, nil), j.slope.span(i, at, n, nil))
		clear(back[n:])
		// The stack's scale is applied last, to each result.
		if learning {
			j.spin(l, k, u, v, x)
			j.putProduct(l, s, j.ds.span(i, at, j.size, nil), back, v)
		}
		l.hadamard(back, back, j.s.row(k))
		if learning {
			j.putProduct(l, s, j.dg.span(i, at, j.size, nil), back, u)
		}
		l.multiply(back, back, j.g.row(k))
		l.permute(spare, back, j.order[(j.count+k)*j.size:])
		l.hadamard(back, spare, s.ones)
		if learning {
			j.putProduct(l, s, j.db.span(i, at, j.size, nil), back, x)
		}
		if j.dx.present() {
			l.multiply(back, back, j.b.row(k))
			l.affine(j.dx.row(i), back, sum, j.scale)
			sum = j.dx.row(i)
		}
	}
}

func (j *stacksJob) putProduct(l *level, s *scratch, dst, a, b []float32) {
	l.multiply(dst, a, b)
	l.affine(dst, dst, s.zeros, j.scale)
}
