package cpu

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// minRows is the fewest elements of a row-wise operation worth handing to another thread.
const minRows = 1 << 14

// rowsJob applies a function to each row of some matrices. It carries that
// function's operands, which a closure would have to allocate.
type rowsJob struct {
	*Device
	row        func(j *rowsJob, s *scratch, i int)
	n, cols    int
	per, band  int // rows and columns in a task
	dst, other view
	a, b       view
	more       [2]view
	sides      [2]view // the rows that a kernel compares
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
	j.n, j.cols, j.band = m.Rows, m.Cols, m.Cols
	if j.n > 0 && j.cols > 0 {
		d.runRows(j)
	}
}

func (d *Device) runRows(j rowsJob) {
	bands := ceilDiv(j.cols, j.band)
	j.Device, j.per = d, max(ceilDiv(minRows, max(j.band, j.cost)), ceilDiv(j.n, ceilDiv(4*d.team.size(), bands)))
	d.rows = j
	d.team.run(&d.rows, bands*ceilDiv(j.n, j.per))
}

func (j *rowsJob) task(worker, index int) {
	s, down := j.scratchFor(worker, j.band), ceilDiv(j.n, j.per)
	top, left := index%down*j.per, index/down*j.band
	if j.band < j.cols {
		s.part = *j
		s.part.narrow(left, min(j.band, j.cols-left))
		j = &s.part
	}
	for i := top; i < min(j.n, top+j.per); i++ {
		j.row(j, s, i)
	}
}

type columnsJob struct {
	level *level
	sums  []float32
	src   view
	rows  int
	band  int
	scale float32
}

// SumColumns adds the rows in order.
func (d *Device) SumColumns(dst, src compute.Matrix, scale float32) {
	band := max(minBand, minRows/max(1, src.Rows), min(2048, ceilDiv(src.Cols, d.team.size())))
	band = ceilDiv(band, line) * line
	d.columns = columnsJob{
		d.level, target(dst, 1, src.Cols).values, source(src, src.Rows, src.Cols), src.Rows, band, scale,
	}
	d.team.run(&d.columns, ceilDiv(src.Cols, band))
}

func (j *columnsJob) task(_, index int) {
	left := index * j.band
	sums := j.sums[left:min(left+j.band, len(j.sums))]
	clear(sums)
	for i := range j.rows {
		j.level.affine(sums, j.src.row(i)[left:], sums, j.scale)
	}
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
