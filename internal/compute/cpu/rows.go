package cpu

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/random"
)

// minRows is the fewest elements of a row-wise operation worth handing to another thread.
const minRows = 1 << 14

// rowsJob applies a function to each row of some matrices. It carries that
// function's operands, which a closure would have to allocate.
type rowsJob struct {
	*Device
	row        func(j *rowsJob, s *scratch, i int)
	n, cols    int
	per        int // rows in a task
	dst, other view
	a, b       view
	more       [2]view
	x          [5]float32
	kind       int // a shape, term or degree
	fn         compute.Map
	cost       int // how many elements' worth of work a row is, if more than its own

	from  compute.Matrix // of a copy
	index []int32
	key   random.Key
	rule  rule

	window compute.Window // of a pooling or a jitter

	weights operand // of a pairwise gradient, with a column for each of so many
	others  int
}

// eachRow runs a job over a matrix of m's shape.
func (d *Device) eachRow(m compute.Matrix, j rowsJob) {
	if m.Rows == 0 || m.Cols == 0 {
		return
	}
	j.Device, j.n, j.cols = d, m.Rows, m.Cols
	j.per = max(ceilDiv(minRows, max(m.Cols, j.cost)), ceilDiv(m.Rows, 4*d.team.size()))
	d.rows = j
	d.team.run(&d.rows, ceilDiv(j.n, j.per))
}

func (j *rowsJob) task(worker, index int) {
	s := j.scratchFor(worker, j.cols)
	for i := index * j.per; i < min(j.n, (index+1)*j.per); i++ {
		j.row(j, s, i)
	}
}

// Fill implements compute.Device.
func (d *Device) Fill(dst compute.Matrix, value float32) {
	d.eachRow(dst, rowsJob{
		dst: target(dst, dst.Rows, dst.Cols), x: [5]float32{value},
		row: func(j *rowsJob, s *scratch, i int) { j.level.affine(j.dst.row(i), s.ones, s.zeros, j.x[0]) },
	})
}

// Copy implements compute.Device.
func (d *Device) Copy(dst, src compute.Matrix) {
	src.MustBe(dst.Rows, dst.Cols)
	d.eachRow(dst, rowsJob{dst: target(dst, dst.Rows, dst.Cols), from: src, row: copyRow})
}

// Gather implements compute.Device.
func (d *Device) Gather(dst, src compute.Matrix) {
	src.MustBe(src.Rows, dst.Cols)
	index := d.order[d.steps[0].First:][:dst.Rows]
	d.eachRow(dst, rowsJob{dst: target(dst, dst.Rows, dst.Cols), from: src, index: index, row: copyRow})
}

func copyRow(j *rowsJob, _ *scratch, i int) {
	dst, buf := j.dst.row(i), j.from.Memory.(*buffer)
	if j.index != nil {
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

// Add implements compute.Device.
func (d *Device) Add(dst compute.Matrix, scale float32, a, b compute.Matrix) {
	r, c := dst.Rows, dst.Cols
	d.eachRow(dst, rowsJob{
		dst: target(dst, r, c), a: source(a, r, c), b: repeated(b, r, c), x: [5]float32{scale},
		row: func(j *rowsJob, s *scratch, i int) {
			j.level.affine(j.dst.row(i), j.a.row(i), j.b.span(i, 0, j.cols, s.zeros), j.x[0])
		},
	})
}

// Multiply implements compute.Device.
func (d *Device) Multiply(dst, a, b compute.Matrix) {
	r, c := dst.Rows, dst.Cols
	d.eachRow(dst, rowsJob{
		dst: target(dst, r, c), a: source(a, r, c), b: repeated(b, r, c),
		row: func(j *rowsJob, _ *scratch, i int) { j.level.multiply(j.dst.row(i), j.a.row(i), j.b.row(i)) },
	})
}

// ScaleRows implements compute.Device.
func (d *Device) ScaleRows(dst, src, scales compute.Matrix) {
	r, c := dst.Rows, dst.Cols
	d.eachRow(dst, rowsJob{
		dst: target(dst, r, c), a: source(src, r, c), b: source(scales, 1, r),
		row: func(j *rowsJob, s *scratch, i int) { j.level.affine(j.dst.row(i), j.a.row(i), s.zeros, j.b.values[i]) },
	})
}

// sumWidth is how many columns one task sums.
const sumWidth = 2048

type columnsJob struct {
	level *level
	sums  []float32
	src   view
	rows  int
	scale float32
}

// SumColumns adds the rows in order.
func (d *Device) SumColumns(dst, src compute.Matrix, scale float32) {
	d.columns = columnsJob{d.level, target(dst, 1, src.Cols).values, source(src, src.Rows, src.Cols), src.Rows, scale}
	d.team.run(&d.columns, ceilDiv(src.Cols, sumWidth))
}

func (j *columnsJob) task(_, index int) {
	left := index * sumWidth
	sums := j.sums[left:min(left+sumWidth, len(j.sums))]
	clear(sums)
	for i := range j.rows {
		j.level.affine(sums, j.src.row(i)[left:], sums, j.scale)
	}
}

// Activate implements compute.Device.
func (d *Device) Activate(dst, slope, src compute.Matrix, f compute.Map) {
	r, c := dst.Rows, dst.Cols
	d.eachRow(dst, rowsJob{
		dst: target(dst, r, c), other: target(slope, r, c), a: source(src, r, c), fn: f,
		row: func(j *rowsJob, s *scratch, i int) {
			j.level.apply(j.fn, j.dst.row(i), j.other.span(i, 0, j.cols, s.spare), j.a.row(i), 0)
		},
	})
}

// Transpose implements compute.Device.
func (d *Device) Transpose(dst, src compute.Matrix, cols int) {
	r, c := dst.Rows, dst.Cols/cols*cols
	d.eachRow(dst, rowsJob{
		dst: target(dst, r, c), a: source(src, r, c), others: cols,
		row: func(j *rowsJob, _ *scratch, i int) {
			to, from, rows := j.dst.row(i), j.a.row(i), j.cols/j.others
			for p := range rows {
				for q, x := range from[p*j.others:][:j.others] {
					to[q*rows+p] = x
				}
			}
		},
	})
}

// DotRows implements compute.Device.
func (d *Device) DotRows(dst, a, b compute.Matrix) {
	r, c := a.Rows, a.Cols
	d.eachRow(a, rowsJob{
		dst: target(dst, 1, r), a: source(a, r, c), b: source(b, r, c),
		row: func(j *rowsJob, s *scratch, i int) {
			j.dst.values[i] = j.level.dot(j.a.row(i), j.b.span(i, 0, j.cols, s.ones))
		},
	})
}

// Mask implements compute.Device.
func (d *Device) Mask(dst compute.Matrix, rate float32, key random.Key) {
	d.eachRow(dst, rowsJob{dst: target(dst, dst.Rows, dst.Cols), x: [5]float32{rate}, key: key, row: maskRow})
}

func maskRow(j *rowsJob, _ *scratch, i int) {
	threshold, values := uint64(float64(j.x[0])*(1<<32)), [2]float32{1 / (1 - j.x[0]), 0}
	var block [4]uint32
	row := j.dst.row(i)
	for c := range row {
		if c%4 == 0 {
			block = j.key.Block(uint64(i)<<32+uint64(c/4), uint64(j.steps[0].Number))
		}
		row[c] = values[(uint64(block[c%4])-threshold)>>63] // a branch here would be mispredicted
	}
}
