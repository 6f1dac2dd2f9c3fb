package cpu

import (
	"cmp"
	"fmt"
	"sync"
	"unsafe"
)

// DoubleProduct sets C = Scale·A·B, or adds that to C. An element depends only on its own row of A and column of B.
type DoubleProduct struct {
	C, A, B        Dense
	TransA, TransB bool
	Scale          float64 // 0 means 1
	Add            bool

	// Distance sums the squared differences (a − b)² in place of the products a·b.
	Distance bool
	// Upper says that C is wanted only on and above its diagonal. What is below may or may not be written.
	Upper bool
	// LowerB promises that B is 0 above the diagonal that ends at its last element.
	LowerB bool
}

// A block of B is packed to stay in the second-level cache, and a tile's rows of A stay in the first.
const (
	doubleDepth = 10 * Grain // terms in a block
	doubleCols  = 20 * Grain // the most columns in a block
	turnedRows  = 4 * Grain  // rows of a transposed A that are copied together
	turnedStep  = turnedRows + 8
)

// doubleScratch is one task's working memory.
type doubleScratch struct {
	packed, turned []float64
	edge           [Grain * Grain]float64
	walk           doubleWalk
}

var doubleScratches = sync.Pool{New: func() any {
	return &doubleScratch{
		packed: alignedDoubles(doubleDepth * doubleCols),
		turned: alignedDoubles(doubleDepth * turnedStep),
	}
}}

// alignedDoubles returns values that start a cache line.
func alignedDoubles(n int) []float64 {
	values := make([]float64, n+8)
	return values[-uintptr(unsafe.Pointer(&values[0]))%64/8:][:n]
}

// terms returns the length of p's sums, and panics unless its shapes agree.
func (p *DoubleProduct) terms() int {
	m, k, inner, n := p.A.Rows, p.A.Cols, p.B.Rows, p.B.Cols
	if p.TransA {
		m, k = k, m
	}
	if p.TransB {
		inner, n = n, inner
	}
	if m != p.C.Rows || n != p.C.Cols || k != inner {
		panic(fmt.Sprintf("cpu: %d×%d times %d×%d is not %d×%d", m, k, inner, n, p.C.Rows, p.C.Cols))
	}
	return k
}

// Product computes p.
func (d Double) Product(p DoubleProduct) {
	m, n, k := p.C.Rows, p.C.Cols, p.terms()
	if m == 0 || n == 0 {
		return
	}
	const worthAThread = 1 << 21 // multiply-adds
	d.threads = min(d.threads, 1+m*n*k/worthAThread)
	width := min(doubleCols, 30*d.routines.panel) // processors with narrower vectors have smaller caches
	across, down := ceilDiv(n, width), 1
	if d.threads > 1 {
		down = min(ceilDiv(4*d.threads, across), ceilDiv(m, 2*turnedRows))
		across = max(across, min(ceilDiv(2*d.threads, down), ceilDiv(n, 2*Grain)))
	}
	height := ceilDiv(m, down*Grain) * Grain
	width = ceilDiv(n, across*Grain) * Grain
	d.Each(across*down, func(d Double, task int) {
		top, left := task%down*height, (across-1-task/down)*width // the right of a triangle is the most work
		bottom, right := min(top+height, m), min(left+width, n)
		if p.Upper {
			bottom = min(bottom, ceilDiv(right, Grain)*Grain)
		}
		if top < bottom && left < right {
			d.productBlock(&p, top, bottom, left, right)
		}
	})
}

// productBlock computes a block of C.
func (d Double) productBlock(p *DoubleProduct, top, bottom, left, right int) {
	s := doubleScratches.Get().(*doubleScratch)
	defer doubleScratches.Put(s)
	if !p.Add {
		p.C.Block(top, bottom, left, right).Clear()
	}
	k, panel, tiles := p.terms(), d.routines.panel, d.routines.products
	if p.Distance {
		tiles = d.routines.distances
	}
	// firstTerm is the first of a column's terms that may not be 0.
	firstTerm := func(col int) int {
		if p.LowerB {
			return col - (p.C.Cols - k)
		}
		return 0
	}
	w := &s.walk
	*w = doubleWalk{rowStep: p.A.Stride, colStep: 1, bStep: panel, scale: cmp.Or(p.Scale, 1), keep: 1}
	if p.TransA {
		w.rowStep, w.colStep = 1, turnedStep
	}
	for lo := max(0, firstTerm(left)) / doubleDepth * doubleDepth; lo < k && d.Err() == nil; lo += doubleDepth {
		depth := min(doubleDepth, k-lo)
		if p.TransB {
			packColumns(s.packed, p.B.Block(left, right, lo, lo+depth), panel)
		} else {
			d.routines.pack(s.packed, p.B.Block(lo, lo+depth, left, right), panel, depth*panel)
		}
		for i := top; i < bottom; i += len(tiles) {
			rows := min(len(tiles), bottom-i)
			a := s.strip(d.routines, p, i, (i-top)%turnedRows, bottom, lo, depth)
			first := left
			if p.Upper {
				first = max(left, i/panel*panel)
			}
			for j := first; j < right && firstTerm(j) < lo+depth; j += panel {
				skip := max(0, firstTerm(j)-lo)
				w.k = depth - skip
				c := Dense{Rows: rows, Cols: min(panel, right-j), Stride: p.C.Stride, Data: p.C.Data[i*p.C.Stride+j:]}
				s.apply(tiles[rows-1], c, &a[skip*w.colStep], &s.packed[(j-left)*depth+skip*panel])
			}
		}
	}
}

// strip returns A from row i and term lo. A transposed A is copied, turnedRows at a time, of which i is
// the given one, since its terms would otherwise be a page apart.
func (s *doubleScratch) strip(r *doubles, p *DoubleProduct, i, within, bottom, lo, depth int) []float64 {
	if !p.TransA {
		return p.A.Data[i*p.A.Stride+lo:]
	}
	if within == 0 {
		r.pack(s.turned, p.A.Block(lo, lo+depth, i, min(i+turnedRows, bottom)), turnedStep, r.panel)
	}
	return s.turned[within:]
}

// apply runs a tile on c, by way of a copy if c is narrower than a panel.
func (s *doubleScratch) apply(tile doubleTile, c Dense, a, b *float64) {
	if c.Cols == s.walk.bStep {
		s.walk.cStep = c.Stride
		tile(&c.Data[0], a, b, &s.walk)
		return
	}
	edge := Dense{Rows: c.Rows, Cols: c.Cols, Stride: Grain, Data: s.edge[:]}
	edge.Copy(c)
	s.walk.cStep = Grain
	tile(&s.edge[0], a, b, &s.walk)
	c.Copy(edge)
}

// pack copies b, a panel of its columns at a time, with the given steps between rows and panels. Zeros fill the last.
func (r *doubles) pack(dst []float64, b Dense, rowStep, panelStep int) {
	whole := b.Cols / r.panel
	if whole > 0 {
		r.move(&dst[0], &b.Data[0], b.Rows, whole, rowStep, panelStep, b.Stride)
	}
	for i := 0; i < b.Rows && whole*r.panel < b.Cols; i++ {
		to := dst[i*rowStep+whole*panelStep:][:r.panel]
		clear(to[copy(to, b.Row(i)[whole*r.panel:]):])
	}
}

// packColumns lays out b's transpose as panels of so many columns, one after another.
func packColumns(dst []float64, b Dense, panel int) {
	if whole := b.Rows / panel * panel; whole < b.Rows {
		clear(dst[whole*b.Cols:][:panel*b.Cols])
	}
	for j := range b.Rows {
		to := dst[j/panel*panel*b.Cols+j%panel:]
		for p, x := range b.Row(j) {
			to[p*panel] = x
		}
	}
}
