package cpu

import (
	"math"
	"slices"
	"unsafe"

	"github.com/hybridnet-go/lab/internal/compute"
)

// Winograd (1968) takes two terms of an inner product with one multiplication and two more additions:
//
//	a₀b₀ + a₁b₁ = (a₀ + b₁)(a₁ + b₀) − a₀a₁ − b₀b₁.
//
// The last two products are summed once for each row of A and each column of B. A processor whose adders work
// beside its multipliers can take two terms so, and a third plainly, in the time of two plain ones.
//
// The sums a + b would lose the smaller of the two, so each row and column is first scaled to length 1 (Brent, 1970).
// The error is then a few roundings of ‖a‖·‖b‖, and not of Σ|aᵢbᵢ|. That is why only a LowPrecision product may do it.
//
// The terms go in slabs of three parts, and a group is one term from each. A packed row of A has winogradStride values:
// the slab, and at the end its length and Σa₀a₁. A packed panel of B has a row of lengths, a row of Σb₀b₁, and the slab.
const (
	winogradVectors = 3
	winogradPanel   = winogradVectors * line
	winogradStride  = 19 * line
	mostGroups      = 100

	// A smaller product does not repay the packing.
	minWinogradRows, minWinogradSide = 32, 96
)

// winograd is a level's routines for such products.
type winograd struct {
	// balance packs a panel of B, whose rows from depth on must be zeros already.
	balance func(dst, src *float32, stride, depth, groups int)
	tiles   [tileRows / 2][winogradVectors]winogradTile // by pairs of rows, and by vectors
}

// A winogradTile sets c, or adds to it, one slab's product. It prefetches as a [tile] does, once for each group.
type winogradTile func(c, a, b *float32, groups, cStep, ahead, aheadStep int, add bool)

// A winogradJob computes a productJob's sums, and leaves the finishing to that.
type winogradJob struct {
	*productJob
	groups, slabs, panels int
	strips                int       // of A, each of tileRows rows
	packedA               []float32 // by slab, then by row
	packedB               []float32 // by panel, then by slab; nil if each task packs its own
	step                  func(j *winogradJob, worker, index int)
}

func (j *winogradJob) task(worker, index int) { j.step(j, worker, index) }

// suitsWinograd reports whether the product is quicker that way. It goes by nothing that the threads change.
func (j *productJob) suitsWinograd() bool {
	return j.level.winograd != nil && !j.turned && j.m >= minWinogradRows && min(j.n, j.k) >= minWinogradSide
}

func (j *winogradJob) panelSize() int { return (3*j.groups + 2) * winogradPanel }

func (j *productJob) byWinograd(p *compute.Product) {
	w := &j.winograd
	slabs := ceilDiv(j.k, 3*mostGroups)
	*w = winogradJob{
		productJob: j, slabs: slabs, groups: ceilDiv(j.k, 3*slabs),
		panels: ceilDiv(j.n, winogradPanel), strips: ceilDiv(j.m, tileRows),
	}
	run := func(step func(*winogradJob, int, int), tasks int) {
		w.step = step
		j.team.run(w, tasks)
	}
	w.packedA = grown(&j.work[0], (slabs*w.strips+1)*tileRows*winogradStride)
	run((*winogradJob).packA, ceilDiv(j.m, 8))

	size := w.panels * slabs * w.panelSize()
	switch kept := &p.B.Memory.(*buffer).balanced[count(p.TransB)]; {
	case p.Reused:
		w.packedB = grown(&kept.values, size)
		if now := (packedFrom{p.B.Memory.(*buffer).version, p.B.Offset, j.k, j.n}); kept.of != now {
			run((*winogradJob).packB, w.panels)
			kept.of = now
		}
	case slabs == 1:
		w.packedB = grown(&j.work[1], size)
		run((*winogradJob).packB, w.panels)
	}

	// A product of one slab spends much of its time on C's memory, which is quickest in long runs.
	j.height, j.width = blockRows, winogradPanel
	if slabs == 1 {
		j.height, j.width = 4*tileRows, wideCols/winogradPanel*winogradPanel
	}
	p.C.Memory.(*buffer).byColumns = j.n > j.width
	run((*winogradJob).multiply, ceilDiv(j.m, j.height)*ceilDiv(j.n, j.width))
}

// rowOfA returns a packed row's part of a slab.
func (j *winogradJob) rowOfA(slab, row int) []float32 {
	return j.packedA[(slab*j.strips*tileRows+row)*winogradStride:][:winogradStride]
}

// packA packs eight rows, which is how many are transposed at a time.
func (j *winogradJob) packA(worker, index int) {
	l, zeros := j.level, j.scratchFor(worker, winogradStride).zeros
	top, rows := 8*index, min(8, j.m-8*index)
	for slab := range j.slabs {
		a, depth := j.a.from(top, 3*j.groups*slab), min(3*j.groups, j.k-3*j.groups*slab)
		turned := 0
		for ; a.colStep != 1 && rows == 8 && turned+8 <= depth; turned += 8 {
			l.transpose(j.rowOfA(slab, top)[turned:], a.values[turned*a.colStep:], 1, winogradStride, a.colStep)
		}
		for i := range rows {
			row := j.rowOfA(slab, top+i)
			terms := row[:depth]
			if a.colStep == 1 {
				terms = a.values[i*a.rowStep:][:depth]
			} else {
				for p := turned; p < depth; p++ {
					terms[p] = a.values[i*a.rowStep+p*a.colStep]
				}
			}
			length := float32(math.Sqrt(float64(l.dot(terms, terms))))
			l.affine(row[:depth], terms, zeros, 1/(length+leastLength))
			clear(row[depth : 3*j.groups])
			row[winogradStride-2], row[winogradStride-1] = length, l.dot(row[:j.groups], row[j.groups:])
		}
	}
}

// leastLength keeps a row of zeros finite. The assembly has the same for columns.
const leastLength = 0x1p-101

func (j *winogradJob) packB(_, panel int) {
	for slab := range j.slabs {
		j.packPanel(j.packedB[(panel*j.slabs+slab)*j.panelSize():], panel, slab)
	}
}

func (j *winogradJob) packPanel(dst []float32, panel, slab int) {
	depth, cols := min(3*j.groups, j.k-3*j.groups*slab), min(winogradPanel, j.n-panel*winogradPanel)
	b, terms := j.b.from(3*j.groups*slab, panel*winogradPanel), dst[2*winogradPanel:j.panelSize()]
	clear(terms[depth*winogradPanel:])
	if b.colStep != 1 || cols < winogradPanel {
		if cols < winogradPanel {
			clear(terms)
		}
		j.level.arrange(terms, b, depth, cols)
		b = operand{terms, winogradPanel, 1}
	}
	_ = b.values[(depth-1)*b.rowStep+winogradPanel-1]
	j.level.winograd.balance(&dst[0], &b.values[0], b.rowStep, depth, j.groups)
}

// arrange copies so many rows and columns of b to the rows of a panel.
func (l *level) arrange(dst []float32, b operand, rows, cols int) {
	turnedRows, turnedCols := 0, 0
	for ; b.rowStep == 1 && rows >= 8 && turnedCols+8 <= cols; turnedCols += 8 {
		turnedRows = rows / 8 * 8
		l.transpose(dst[turnedCols:], b.values[turnedCols*b.colStep:], rows/8, winogradPanel, b.colStep)
	}
	for p := range rows {
		row, first := dst[p*winogradPanel:][:cols], 0
		if b.colStep == 1 {
			first = copy(row, b.values[p*b.rowStep:])
		} else if p < turnedRows {
			first = turnedCols
		}
		for c := first; c < cols; c++ {
			row[c] = b.values[p*b.rowStep+c*b.colStep]
		}
	}
}

// multiply computes one block of C.
func (j *winogradJob) multiply(worker, index int) {
	s, c := j.scratchFor(worker, j.width), j.block(index)
	strips := ceilDiv(c.rows, tileRows)
	for slab := range j.slabs {
		last, panel := slab == j.slabs-1, c.left/winogradPanel
		b := s.panels
		if j.packedB == nil {
			j.packPanel(b, panel, slab)
		} else {
			b = j.packedB[(panel*j.slabs+slab)*j.panelSize():]
		}
		for i := range strips {
			strip := block{c.top + i*tileRows, c.left, min(tileRows, c.rows-i*tileRows), c.cols}
			sums := s.block[min(i, (j.slabs-1)*i)*tileRows*j.width:] // with one slab, each strip is finished in turn
			a := &j.rowOfA(slab, strip.top)[0]
			ahead, aheadStep := j.lookAhead(&b[0], panel*j.slabs+slab+1, i, strips)
			for col := 0; col < c.cols; col += winogradPanel {
				cols := min(winogradPanel, c.cols-col)
				if last {
					j.expect(block{strip.top, c.left + col, strip.rows, cols}, false)
				}
				tile := j.level.winograd.tiles[(strip.rows-1)/2][(cols-1)/line]
				tile(&sums[col], a, &b[col/winogradPanel*j.panelSize()], j.groups, j.width, ahead, aheadStep, slab > 0)
			}
			if last {
				j.finish(s, strip, sums, j.width)
			}
		}
	}
}

// lookAhead returns what one of so many strips, which share the packed b, is to prefetch of the slab that is needed next.
func (j *winogradJob) lookAhead(b *float32, next, strip, strips int) (ahead, step int) {
	const parts = 3
	switch top, left := next%j.slabs*3*j.groups, next/j.slabs*winogradPanel; {
	case j.slabs == 1 || left >= j.n:
	case j.packedB != nil: // it follows b, and is fetched as slowly as will do
		step = min(line, ceilDiv(j.panelSize(), strips*j.groups))
		return j.panelSize() + strip*j.groups*step, step
	case j.b.colStep == 1 && strip%2 == 0 && strip/2 < parts*winogradVectors:
		start := int(uintptr(unsafe.Pointer(&j.b.from(top, left).values[0]))-uintptr(unsafe.Pointer(b))) / 4
		return start + strip/2%winogradVectors*line + strip/2/winogradVectors*j.groups*j.b.rowStep, j.b.rowStep
	}
	return 0, 0
}

// winogradAgrees is part of the check of a level. It tries each of the tiles.
func (l *level) winogradAgrees() bool {
	const groups, depth = 2, 6
	if l.winograd == nil {
		return true
	}
	b, panel := wave(depth*winogradPanel, 2, 0), make([]float32, (depth+2)*winogradPanel)
	l.winograd.balance(&panel[0], &b[0], winogradPanel, depth, groups)
	a := wave(tileRows*winogradStride, 1, 0)
	for row := range slices.Chunk(a, winogradStride) {
		row[winogradStride-2], row[winogradStride-1] = 1, row[0]*row[2]+row[1]*row[3]
	}
	for pairs, tiles := range l.winograd.tiles {
		for vectors, tile := range tiles {
			c := make([]float32, tileRows*winogradPanel)
			tile(&c[0], &a[0], &panel[0], groups, winogradPanel, 0, 0, false)
			for at, got := range c {
				var want float32
				for p, i, j := 0, at/winogradPanel, at%winogradPanel; p < depth && i/2 <= pairs && j/line <= vectors; p++ {
					want += a[i*winogradStride+p] * b[p*winogradPanel+j]
				}
				if !near(got, want) {
					return false
				}
			}
		}
	}
	return true
}
