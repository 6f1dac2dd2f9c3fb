package cpu

import "github.com/hybridnet-go/lab/internal/compute"

// pairing is a level's routines for bf16. Two neighbouring terms of a sum are rounded and put in the
// place of one float32, the first in its low half. A product of pairs then has half as many
// terms, and is cut, packed and walked like any other.
type pairing struct {
	along  func(src, dst []float32) // pairs src's neighbours, and may write the rest of a vector
	across func(dst, a, b []float32)
	tiling
}

// minPaired is the fewest columns and terms that repay the rounding of a product's factors.
const minPaired = 32

// Allow lets LowPrecision products be in a precision, if the processor has it.
func (d *Device) Allow(p compute.Precision) {
	if p == compute.BF16 && d.level.pairing != nil {
		d.precision = p
	}
}

// paired returns the n×k matrix a as pairs, in the given memory.
func (d *Device) paired(memory *[]float32, a operand, n, k int) operand {
	rows, cols, stride := n, k, strideFor(ceilDiv(k, 2*line)*line)
	job := rowsJob{row: func(j *rowsJob, _ *scratch, i int) { j.level.pairing.along(j.a.row(i), j.dst.row(i)) }}
	job.a = view{a.values, k, a.rowStep}
	if a.colStep != 1 {
		rows, cols, stride = ceilDiv(k, 2), n, strideFor(n)
		job = rowsJob{a: view{a.values, n, a.colStep}, others: k, row: pairRows}
	}
	job.dst = view{grown(memory, rows*stride), min(cols, stride), stride}
	d.eachRow(compute.Matrix{Rows: rows, Cols: cols}, job)
	if a.colStep != 1 {
		return operand{job.dst.values, 1, stride}
	}
	return operand{job.dst.values, stride, 1}
}

func pairRows(j *rowsJob, s *scratch, i int) {
	second := s.zeros
	if 2*i+1 < j.others {
		second = j.a.row(2*i + 1)
	}
	j.level.pairing.across(j.dst.row(i), j.a.row(2*i), second)
}
