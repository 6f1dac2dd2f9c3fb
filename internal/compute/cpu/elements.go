package cpu

import "github.com/hybridnet-go/lab/internal/compute"

// minBand is the fewest columns that are worth a call for each row.
const minBand = 8 * line

// eachElement runs a job that may be cut anywhere. It is cut as the work that
// wrote the operand like was, so that each worker finds its part in its own cache.
func (d *Device) eachElement(dst, like compute.Matrix, j rowsJob) {
	byColumns := like.Present() && like.Memory.(*buffer).byColumns
	j.n, j.cols, j.band = dst.Rows, dst.Cols, dst.Cols
	if j.n == 0 || j.cols == 0 {
		return
	}
	dst.Memory.(*buffer).byColumns = byColumns
	if j.flatten() {
		j.band = min(j.cols, minRows/4)
	} else if bands := min(d.team.size(), j.cols/minBand); byColumns && bands > 1 && j.n*j.cols >= 2*minRows {
		j.band = ceilDiv(j.cols, bands*line) * line
	}
	d.runRows(j)
}

func (j *rowsJob) views() [4]*view { return [...]*view{&j.dst, &j.other, &j.a, &j.b} }

// flatten makes one row of narrow operands, if they all have no gaps.
func (j *rowsJob) flatten() bool {
	can := j.cols < minBand && !j.from.Present() && !j.more[0].present()
	for _, v := range j.views() {
		can = can && (!v.present() || v.stride == j.cols)
	}
	if can {
		j.n, j.cols = 1, j.n*j.cols
		j.narrow(0, j.cols)
	}
	return can
}

// narrow leaves the job with so many columns, from left on.
func (j *rowsJob) narrow(left, cols int) {
	j.cols, j.from.Offset = cols, j.from.Offset+left
	for _, v := range j.views() {
		if v.present() {
			v.values, v.cols = v.values[left:], cols
		}
	}
}

// Fill implements compute.Device.
func (d *Device) Fill(dst compute.Matrix, value float32) {
	d.eachElement(dst, dst, rowsJob{
		dst: target(dst, dst.Rows, dst.Cols), x: [5]float32{value},
		row: func(j *rowsJob, s *scratch, i int) { j.level.affine(j.dst.row(i), s.ones, s.zeros, j.x[0]) },
	})
}

// Copy implements compute.Device.
func (d *Device) Copy(dst, src compute.Matrix) {
	src.MustBe(dst.Rows, dst.Cols)
	if hasRuns(src) {
		d.expand(dst, src, nil)
		return
	}
	d.eachElement(dst, src, rowsJob{dst: target(dst, dst.Rows, dst.Cols), from: src, row: copyRow})
}

// Gather implements compute.Device.
func (d *Device) Gather(dst, src compute.Matrix) {
	src.MustBe(src.Rows, dst.Cols)
	index := d.order[d.steps[0].First:][:dst.Rows]
	if hasRuns(src) {
		d.expand(dst, src, index)
		return
	}
	d.eachRow(dst, rowsJob{dst: target(dst, dst.Rows, dst.Cols), from: src, index: index, row: copyRow})
}

func copyRow(j *rowsJob, _ *scratch, i int) {
	dst, buf := j.dst.row(i), j.from.Memory.(*buffer)
	if j.index != nil {
		if i+lookRows < len(j.index) {
			j.expectRow(buf, int(j.index[i+lookRows]))
		}
		i = int(j.index[i])
	}
	at := j.from.Offset + i*j.from.Stride
	if buf.bytes == nil {
		copy(dst, buf.values[at:][:len(dst)])
		return
	}
	src, whole := buf.bytes[at:][:len(dst)], len(dst)&^7
	if whole > 0 {
		j.level.widen(dst[:whole], src, buf.scale)
	}
	portable.widen(dst[whole:], src[whole:], buf.scale)
}

// lookRows is how far ahead a gathering prefetches. Its rows lie at random in main memory.
const lookRows = 4

func (j *rowsJob) expectRow(buf *buffer, row int) {
	switch at := j.from.Offset + row*j.from.Stride; {
	case j.level.fetch == nil:
	case buf.bytes != nil:
		j.level.fetch(&buf.bytes[at], 1, min(16, ceilDiv(j.cols, 4*line)), 0)
	default:
		j.level.fetch(firstByte(&buf.values[at]), 1, min(16, ceilDiv(j.cols, line)), 0)
	}
}

// Add implements compute.Device.
func (d *Device) Add(dst compute.Matrix, scale float32, a, b compute.Matrix) {
	r, c := dst.Rows, dst.Cols
	d.eachElement(dst, a, rowsJob{
		dst: target(dst, r, c), a: source(a, r, c), b: repeated(b, r, c), x: [5]float32{scale},
		row: func(j *rowsJob, s *scratch, i int) {
			j.level.affine(j.dst.row(i), j.a.row(i), j.b.span(i, 0, j.cols, s.zeros), j.x[0])
		},
	})
}

// Multiply implements compute.Device.
func (d *Device) Multiply(dst, a, b compute.Matrix) {
	r, c := dst.Rows, dst.Cols
	d.eachElement(dst, a, rowsJob{
		dst: target(dst, r, c), a: source(a, r, c), b: repeated(b, r, c),
		row: func(j *rowsJob, _ *scratch, i int) { j.level.multiply(j.dst.row(i), j.a.row(i), j.b.row(i)) },
	})
}

// ScaleRows implements compute.Device.
func (d *Device) ScaleRows(dst, src, scales compute.Matrix) {
	r, c := dst.Rows, dst.Cols
	d.eachElement(dst, src, rowsJob{
		dst: target(dst, r, c), a: source(src, r, c), more: [2]view{source(scales, 1, r)},
		row: func(j *rowsJob, s *scratch, i int) {
			j.level.affine(j.dst.row(i), j.a.row(i), s.zeros, j.more[0].values[i])
		},
	})
}

// Activate implements compute.Device.
func (d *Device) Activate(dst, slope, src compute.Matrix, f compute.Map) {
	r, c := dst.Rows, dst.Cols
	d.eachElement(dst, src, rowsJob{
		dst: target(dst, r, c), other: target(slope, r, c), a: source(src, r, c), fn: f,
		row: func(j *rowsJob, s *scratch, i int) {
			j.level.apply(j.fn, j.dst.row(i), j.other.span(i, 0, j.cols, s.spare), j.a.row(i), 0)
		},
	})
}
