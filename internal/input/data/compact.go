package data

import (
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cores"
)

// FewLevels is the most levels, or classes, that a table holds one-hot. For more it holds a code.
const FewLevels = 12

// Table returns some of a set's rows, preprocessed. A device reads from it the bits that Apply gives,
// but its memory does not grow with the levels of a category, and pixels stay bytes.
func (p *Preprocessor) Table(s *Set, rows []int32) (compute.Table, error) {
	t := compute.Table{Rows: len(rows), Cols: p.Width(), Scale: p.PixelScale()}
	if t.Scale != 0 {
		t.Bytes = make([]uint8, t.Rows*t.Cols)
		cores.Each(t.Rows, t.Cols, func(i int) { copy(t.Bytes[i*t.Cols:], s.Pixels[int(rows[i])*t.Cols:][:t.Cols]) })
		return t, nil
	}
	codes, first := make([][]float32, len(p.Columns)), 0
	for j := range p.Columns {
		e := &p.Columns[j]
		if len(e.Shares) > FewLevels {
			var run compute.Run
			run, codes[j] = e.run(first)
			t.Runs = append(t.Runs, run)
		}
		first += e.width()
	}
	stored := t.Stored()
	t.Values = make([]float32, t.Rows*stored)
	return t, cores.Rows(t.Rows, stored, func(lo, hi int) error {
		raw := make([]float64, p.Inputs())
		for i := lo; i < hi; i++ {
			s.Row(raw, int(rows[i]))
			if !p.applyCompactly(t.Values[i*stored:][:stored], raw, codes) {
				// Apply words the error.
				return fmt.Errorf("row %d: %w", rows[i], p.Apply(make([]float32, t.Cols), raw))
			}
		}
		return nil
	})
}

// run returns a category's outputs, which start at the given column, and each level's code.
func (e *Encoding) run(first int) (run compute.Run, codes []float32) {
	for level, part := range e.Shares {
		if e.Unseen(level) {
			codes = append(codes, compute.NoLevel)
			continue
		}
		codes = append(codes, float32(len(run.Missing)))
		run.Missing = append(run.Missing, part)
	}
	run.First, run.Hot = first, slices.Repeat([]float32{1}, len(run.Missing))
	return run, codes
}

// applyCompactly is Apply, but for the columns that have codes. It reports whether Apply takes the row.
func (p *Preprocessor) applyCompactly(dst []float32, raw []float64, codes [][]float32) bool {
	for j, x := range raw {
		e := &p.Columns[j]
		if codes[j] == nil {
			n, err := e.encode(dst, x)
			if err != nil {
				return false
			}
			dst = dst[n:]
			continue
		}
		code := float32(compute.NoLevel)
		if !math.IsNaN(x) {
			if x < 0 || x >= float64(len(codes[j])) || x != math.Trunc(x) {
				return false
			}
			code = codes[j][int(x)]
		}
		dst[0], dst = code, dst[1:]
		if e.Flag {
			if code == compute.NoLevel {
				dst[0] = 1
			}
			dst = dst[1:]
		}
	}
	return true
}
