package cpu

import (
	"math"
	"slices"
)

// Pixels, indicators and a single row's ReLUs are often zero. Where a tile's rows of A
// all are, the term is left out, which changes no bit of the sum.

// termsJob lists, for each strip of tileRows rows of A and each slab, the terms that are needed.
type termsJob struct {
	of         *productJob
	slabs, per int     // strips in a task
	terms      []uint8 // k for each strip: each slab's, counted from its start
	counts     []int32
}

// needed returns 1 if term p of some rows is not all zeros, and else 0.
func (o *operand) needed(top, rows, p int) int {
	var some uint32
	for at := top*o.rowStep + p*o.colStep; rows > 0; at, rows = at+o.rowStep, rows-1 {
		some |= math.Float32bits(o.values[at])
	}
	return int((uint64(some) + math.MaxUint32) >> 32) // a branch would be mispredicted
}

// probes is how many of A's terms are looked at to judge it.
const probes = 64

// neededProbes returns how many of the probes are needed, or all if no term can be left out.
func (j *productJob) neededProbes() (needed int) {
	if j.pickers[0] == nil || j.n < 4*j.level.panel || j.k < minDepth {
		return probes
	}
	strips := ceilDiv(j.m, tileRows)
	for i := range probes {
		top := i * strips / probes * tileRows
		needed += j.a.needed(top, min(tileRows, j.m-top), int(uint64(uint32(i)*0x9e3779b9)*uint64(j.k)>>32))
	}
	return needed
}

// seemsSparse reports whether enough terms can be left out to repay listing the rest.
func (j *productJob) seemsSparse() bool { return j.neededProbes() < probes-probes/32 }

// isMostlyZeros reports whether leaving terms out saves more than Winograd's way would.
func (j *productJob) isMostlyZeros() bool { return j.neededProbes() < probes*3/4 }

func (t *termsJob) list(j *productJob) {
	strips := ceilDiv(j.m, tileRows)
	t.of, t.slabs, t.per = j, ceilDiv(j.k, j.depth), max(ceilDiv(minRows/tileRows, j.k), strips/(2*j.team.size()))
	t.terms, t.counts = slices.Grow(t.terms[:0], strips*j.k)[:strips*j.k],
		slices.Grow(t.counts[:0], strips*t.slabs)[:strips*t.slabs]
	j.team.run(t, ceilDiv(strips, t.per))
}

func (t *termsJob) task(_, index int) {
	j := t.of
	for strip := index * t.per; strip < (index+1)*t.per && strip*tileRows < j.m; strip++ {
		top := strip * tileRows
		for slab := range t.slabs {
			terms := t.terms[strip*j.k:][slab*j.depth : min(j.k, (slab+1)*j.depth)]
			a := j.a.from(top, slab*j.depth)
			t.counts[strip*t.slabs+slab] = int32(a.list(terms, min(tileRows, j.m-top)))
		}
	}
}

// list puts the needed terms of o's first rows at the start of terms, and returns their number.
func (o *operand) list(terms []uint8, rows int) (n int) {
	if rows < tileRows {
		for p := range terms {
			terms[n] = uint8(p)
			n += o.needed(0, rows, p)
		}
		return n
	}
	_ = o.values[(tileRows-1)*o.rowStep+(len(terms)-1)*o.colStep]
	at := func(p, row int) uint32 { return *beyond[uint32](&o.values[0], p*o.colStep+row*o.rowStep) }
	for p := range terms {
		terms[n] = uint8(p)
		n += int((uint64(at(p, 0)|at(p, 1)|at(p, 2)|at(p, 3)|at(p, 4)|at(p, 5)) + math.MaxUint32) >> 32)
	}
	return n
}

// picked returns the terms that a strip needs of the slab at p, or nil if it had better take them all.
func (j *productJob) picked(top, p, depth int) []uint8 {
	if !j.sparse {
		return nil
	}
	t, strip := &j.terms, top/tileRows
	if n := int(t.counts[strip*t.slabs+p/j.depth]); n < depth-depth/32 {
		return t.terms[strip*j.k+p:][:n]
	}
	return nil
}
