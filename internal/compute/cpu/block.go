package cpu

import "unsafe"

// block is the part of C that one task computes.
type block struct{ top, left, rows, cols int }

func (j *productJob) block(index int) block {
	down := ceilDiv(j.m, j.height)
	top, left := index%down*j.height, index/down*j.width
	return block{top, left, min(j.height, j.m-top), min(j.width, j.n-left)}
}

// slab is some rows of B, as tiles read them.
type slab struct {
	values             []float32
	rowStep, panelStep int
}

// lying returns B from row p and column left on, where it lies. It has no values if B's rows are not side by side.
func (j *productJob) lying(p, left int) slab {
	switch {
	case p >= j.k || left >= j.n:
	case j.packed != nil:
		return slab{j.packed[left*j.k+p*j.level.panel:], j.level.panel, j.k * j.level.panel}
	case j.b.colStep == 1:
		return slab{j.b.from(p, left).values, j.b.rowStep, j.level.panel}
	}
	return slab{}
}

func (j *productJob) task(worker, index int) {
	l, s, c := j.level, j.scratchFor(worker, j.width), j.block(index)
	// Tiles write whole vectors. Where those fit, the sums are made in C
	// itself, and the wait for its memory overlaps the arithmetic.
	sums, sumStep, direct := s.block, j.width, j.direct && c.cols%l.lanes == 0
	if direct {
		sums, sumStep = j.c.values[c.top*j.c.stride+c.left:], j.c.stride
	}
	stripStep := sumStep
	if j.shallow() && !direct {
		stripStep = 0 // each strip is finished before the next
	}
	if j.k == 0 {
		clear(s.block)
		j.finish(s, c, sums, sumStep)
	}
	for p := 0; p < j.k; p += j.depth {
		depth, b, next := min(j.depth, j.k-p), j.lying(p, c.left), j.lying(p+j.depth, c.left)
		last := p+depth == j.k
		if last {
			next = j.lying(0, j.block(index+1).left)
		}
		if b.values == nil || j.packed == nil && b.rowStep > l.panel && c.rows > 2*tileRows {
			b = slab{s.panels, l.panel, depth * l.panel}
			if part := [...]int{j.products, p, c.left}; s.holds != part {
				l.packBlock(b.values, j.b.from(p, c.left), depth, c.cols, b.panelStep)
				s.holds = part
			}
		}
		s.walk = walk{rowStep: j.a.rowStep, colStep: j.a.colStep, bStep: b.rowStep, cStep: sumStep, runs: 1}
		for i := 0; i < c.rows; i += tileRows {
			strip, sums := block{c.top + i, c.left, min(tileRows, c.rows-i), c.cols}, sums[i*stripStep:]
			a, terms := &j.a.values[strip.top*j.a.rowStep+p*j.a.colStep], j.picked(strip.top, p, depth)
			for col, panel := 0, 0; col < c.cols; col, panel = col+l.panel, panel+1 {
				from, cols := &b.values[panel*b.panelStep], min(l.panel, c.cols-col)
				if last {
					j.expect(block{strip.top, c.left + col, strip.rows, cols}, direct)
				}
				j.lookAhead(&s.walk, from, &next, panel*next.panelStep, i/tileRows, ceilDiv(c.rows, tileRows))
				s.walk.k = depth
				if terms == nil || cols < l.panel {
					l.among(j.tiling, strip.rows, cols)(&sums[col], a, from, &s.walk, p > 0)
				} else {
					s.walk.k = len(terms)
					j.pickers[strip.rows-1](&sums[col], a, from, &s.walk, unsafe.SliceData(terms), p > 0)
				}
			}
			if last && (!direct || !j.plain) {
				j.finish(s, strip, sums, sumStep)
			}
		}
	}
}

// lookAhead has one of so many tiles, which share the panel b, prefetch its part of the next slab's panel.
func (j *productJob) lookAhead(w *walk, b *float32, next *slab, at, tile, tiles int) {
	w.ahead, w.aheadStep = 0, 0
	if at >= len(next.values) || j.sparse && tiles == 1 { // a lone strip would fetch rows that it leaves out
		return
	}
	const parts = termsPerFetch // of the slab's rows
	start, lines := int(uintptr(unsafe.Pointer(&next.values[at]))-uintptr(unsafe.Pointer(b)))/4, max(1,
		j.level.panel/line)
	switch {
	case next.rowStep == j.level.panel: // it is in one piece, which is fetched as slowly as will do
		w.aheadStep = min(line, ceilDiv(parts*j.level.panel, tiles))
		w.ahead = start + min(tile*w.aheadStep*j.depth/parts, j.depth*j.level.panel)
	case tile < parts*lines:
		w.ahead, w.aheadStep = start+tile%lines*line+tile/lines*(j.depth/parts)*next.rowStep, next.rowStep
	}
}

// expect prefetches what finishing a block will write.
func (j *productJob) expect(b block, direct bool) {
	if j.level.fetch == nil || j.turned {
		return
	}
	for _, v := range [...]*view{&j.c, &j.slope, &j.then.dst, &j.then.a, &j.then.b} {
		if v.present() && (v != &j.c || !direct && j.then.rule == nil) {
			j.level.fetch(firstByte(&v.values[b.top*v.stride+b.left]), b.rows, ceilDiv(b.cols, line), v.stride)
		}
	}
}

// finish moves a block's sums to C, through the scale, the bias and the map.
func (j *productJob) finish(s *scratch, b block, sums []float32, sumStep int) {
	for i := range b.rows {
		switch row, col, n, sums := b.top+i, b.left, b.cols, sums[i*sumStep:][:b.cols]; {
		case j.then.rule != nil:
			j.then.update(s, row, col, sums)
		case j.turned:
			for at, sum := range sums {
				j.c.values[(col+at)*j.c.stride+row] = sum
			}
		default:
			j.level.finish(j.fn, j.c.span(row, col, n, nil), j.slope.span(row, col, n, s.slopeRoom(j.fn)), sums,
				j.bias.span(row, col, n, s.zeros), s.arguments[:n], j.scale, j.gain)
		}
	}
}
