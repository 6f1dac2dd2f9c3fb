package cpu

import (
	"fmt"
	"slices"
)

// MostSubstituted is the largest order that Substitute takes.
const MostSubstituted = doubleDepth

// Substitute replaces b by U⁻¹b, or by U⁻ᵀb, for a small upper triangle U. It uses nothing below the diagonal.
func (d Double) Substitute(u, b Dense, transposed bool) {
	n := u.Rows
	if n > MostSubstituted || u.Cols != n || b.Rows != n {
		panic(fmt.Sprintf("cpu: cannot substitute %d rows in a triangle of %d×%d", b.Rows, n, u.Cols))
	}
	if transposed {
		d.substituteForward(u, b)
		return
	}
	// With the rows and columns in reverse order, U is a lower triangle.
	turned := NewDense(n, n)
	for i := range n {
		for j := i; j < n; j++ {
			turned.Data[(n-1-j)*n+n-1-i] = u.Data[i*u.Stride+j]
		}
	}
	b.reverseRows()
	d.substituteForward(turned, b)
	b.reverseRows()
}

func (m Dense) reverseRows() {
	for i := range m.Rows / 2 {
		top, bottom := m.Row(i), m.Row(m.Rows-1-i)
		for j := range top {
			top[j], bottom[j] = bottom[j], top[j]
		}
	}
}

// substituteForward replaces b by U⁻ᵀb. It solves a packed panel of b's columns at a time, a tile's rows at a time.
func (d Double) substituteForward(u, b Dense) {
	n, r := u.Rows, d.routines
	const width, step = 8 * Grain, MostSubstituted + 8
	if n <= Grain {
		d = d.Serial()
	}
	// U's own rows may be a page apart.
	shared := doubleScratches.Get().(*doubleScratch)
	defer doubleScratches.Put(shared)
	Dense{Rows: n, Cols: n, Stride: step, Data: shared.packed}.Copy(u)

	d.Each(ceilDiv(b.Cols, width), func(_ Double, task int) {
		s := doubleScratches.Get().(*doubleScratch)
		defer doubleScratches.Put(s)
		part, w := b.Columns(task*width, min((task+1)*width, b.Cols)), &s.walk
		r.pack(s.packed, part, r.panel, n*r.panel)
		*w = doubleWalk{rowStep: 1, colStep: step, bStep: r.panel, cStep: r.panel}
		panels := s.packed[:ceilDiv(part.Cols, r.panel)*n*r.panel]
		for top := 0; top < n; top += len(r.products) {
			rows := min(len(r.products), n-top)
			w.k, w.scale, w.keep = top, -1, 1
			for x := range slices.Chunk(panels, n*r.panel) {
				r.products[rows-1](&x[top*r.panel], &shared.packed[top], &x[0], w)
			}
			for i := top; i < top+rows; i++ {
				inverse := 1 / shared.packed[i*step+i]
				w.k, w.scale, w.keep = i-top, -inverse, inverse
				for x := range slices.Chunk(panels, n*r.panel) {
					r.products[0](&x[i*r.panel], &shared.packed[top*step+i], &x[top*r.panel], w)
				}
			}
		}
		for left := 0; left < part.Cols; left += r.panel {
			if left+r.panel <= part.Cols {
				r.move(&part.Data[left], &panels[left*n], n, 1, part.Stride, 0, r.panel)
			} else {
				last := Dense{Rows: n, Cols: part.Cols - left, Stride: r.panel, Data: panels[left*n:]}
				part.Columns(left, part.Cols).Copy(last)
			}
		}
	})
}
