package cpu

import "github.com/hybridnet-go/lab/internal/compute"

func hasRuns(m compute.Matrix) bool { return len(m.Memory.(*buffer).runs) > 0 }

// expand sets dst to rows of a table with runs: those of the index or, if it is nil, the first.
func (d *Device) expand(dst, src compute.Matrix, index []int32) {
	src.MustBe(src.Rows, src.Memory.(*buffer).cols)
	d.eachRow(dst, rowsJob{dst: target(dst, dst.Rows, dst.Cols), from: src, index: index, row: expandRow})
}

func expandRow(j *rowsJob, s *scratch, i int) {
	dst, table := j.dst.row(i), j.from.Memory.(*buffer)
	if j.index != nil {
		i = int(j.index[i])
	}
	src := table.values[j.from.Offset+i*j.from.Stride:][:j.from.Stride]
	done := 0
	for r := range table.runs {
		run := &table.runs[r]
		plain := copy(dst[done:run.First], src)
		done = run.First + len(run.Hot)
		code, levels := int(src[plain]), dst[run.First:done]
		src = src[plain+1:]
		if code == compute.NoLevel {
			clear(levels[copy(levels, run.Missing):])
			continue
		}
		if run.Cold == nil {
			clear(levels)
		} else {
			j.level.affine(levels, s.ones, s.zeros, run.Cold[code])
		}
		levels[code] = run.Hot[code]
	}
	copy(dst[done:], src)
}
