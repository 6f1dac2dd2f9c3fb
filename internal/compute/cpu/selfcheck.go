package cpu

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/chain"
)

// agrees runs each of l's routines once and compares it with the portable one.
// It takes well under a millisecond, and keeps assembly that a processor or an
// emulator gets wrong from ever producing a result.
func (l *level) agrees() bool {
	return l.tilesAgree() && l.packs() && l.pairsAgree() && l.preciseTilesAgree() && l.doublesAgree() &&
		l.winogradAgrees() && slices.EqualFunc(l.sample(), portable.sample(), near)
}

func near(a, b float32) bool { return math.Abs(float64(a-b)) <= 1e-4*(1+math.Abs(float64(b))) }

// wave returns n values with no pattern that an indexing error could hide in.
func wave(n int, phase, offset float64) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(offset + 3*math.Sin(phase+float64(i*i%101)))
	}
	return x
}

// sample returns the results of the element-wise routines on whole vectors and
// a tail, with the value after each result to show that it was left alone.
func (l *level) sample() []float32 {
	const n = 37
	a, b, positive := wave(n+1, 1, 0), wave(n+1, 2, 0), wave(n+1, 3, 4)
	var all []float32
	try := func(routine func(x, y, z []float32)) {
		x, y, z := slices.Clone(a), slices.Clone(b), slices.Clone(positive)
		routine(x[:n], y, z)
		all = slices.Concat(all, x, y, z)
	}
	try(func(x, y, z []float32) { l.affine(x, y, z, 0.3) })
	try(l.multiply)
	try(func(x, y, z []float32) { l.larger(x, z, y, 7) })
	try(func(x, _, _ []float32) { l.widen(x[:16], []byte("any bytes\x00\xff\x80 do."), 0.3) })
	try(func(x, y, z []float32) { z[0] = l.dot(x, y) })
	for _, f := range []func(dst, slope, src []float32){l.relu, l.tanh, l.sigmoid, l.exp} {
		try(func(x, y, _ []float32) { f(x, y, b) })
	}
	try(func(x, y, z []float32) { l.cosine(x, y, z, 0.7) })
	try(func(x, y, z []float32) { l.cosineAlone(x, y, z, 0.7) })
	try(func(x, y, z []float32) { l.gaussian(x, y, z, 0.5, 0.2) })
	for _, r := range []rule{l.momentum, l.rmsprop, l.adam} {
		try(func(w, m, v []float32) { r(w, b, m, v, 0.1, 0.2, 0.9, 0.8, 0.01) })
	}
	for _, t := range []compute.Term{compute.Absolute, compute.Chi, compute.Harmonic} {
		sum, slopes := l.term(t)
		try(func(x, y, z []float32) { z[0] = sum(x, y) })
		try(func(x, y, z []float32) { slopes(x, y, z, 0.3) })
	}
	for op, routine := range l.chain {
		if routine != nil && chain.Op(op) != chain.Sin && chain.Op(op) != chain.Cos {
			first := chainSample(chain.Op(op), b)
			try(func(x, y, z []float32) { routine(x, first, y, z) })
		}
	}
	const size = 8 * compute.MinStack
	mixed, moved, order := make([]float32, size), make([]float32, size), make([]int32, size)
	for i := range order {
		order[i] = int32(i * 37 % size)
	}
	l.hadamard(mixed, wave(size, 1, 0), wave(size, 2, 0))
	l.hadamard(mixed[:size/2], wave(size, 3, 0), wave(size, 4, 0))
	l.permute(moved, mixed, order)
	return append(all, moved...)
}

// chainSample returns first arguments that the function is defined for. Some are 0 or equal to the second ones.
func chainSample(op chain.Op, second []float32) []float32 {
	if op == chain.Sqrt || op == chain.Log {
		return wave(len(second), 4, 4)
	}
	first := wave(len(second), 4, 0)
	first[3], first[5] = 0, second[5]
	return first
}

func (l *level) tilesAgree() bool {
	const k, runs = 14, 2
	a, b, before := wave(tileRows*k, 1, 0), wave(k*l.panel, 2, 0), wave(tileRows*blockCols, 3, 0)
	want := slices.Clone(before)
	for i := range tileRows {
		for j := range l.panel {
			for p := range k {
				want[i*blockCols+j] += a[i*k+p] * b[p*l.panel+j]
			}
		}
	}
	c := make([]float32, len(before))
	w := &walk{
		k: k / runs, rowStep: k, colStep: 1, bStep: l.panel, cStep: blockCols, runs: runs, aJump: k / runs,
		bJump: k / runs * l.panel,
	}
	every := []uint8{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}
	for last, tiles := range l.tiles {
		if pick := l.pickers[last]; pick != nil {
			tiles = append(slices.Clip(tiles), func(c, a, b *float32, w *walk, add bool) {
				whole := *w
				whole.k = k
				pick(c, a, b, &whole, &every[0], add)
			})
		}
		for v, tile := range tiles {
			copy(c, before)
			tile(&c[0], &a[0], &b[0], w, true)
			for i, got := range c {
				inside := i/blockCols <= last && i%blockCols < min((v+1)*l.lanes, l.panel)
				if inside && !near(got, want[i]) || !inside && got != before[i] {
					return false
				}
			}
		}
	}
	return true
}

// pairsAgree multiplies small whole numbers, which bf16 holds exactly.
func (l *level) pairsAgree() bool {
	if l.pairing == nil {
		return true
	}
	b, rows, pairs, c := wave(2*l.lanes, 1, 0), make([]float32, l.lanes), make([]float32,
		l.lanes), make([]float32, l.lanes)
	for i := range b {
		b[i] = float32(int(9 * b[i]))
	}
	l.pairing.along([]float32{3, -5}, rows)
	l.pairing.across(pairs, b, b[l.lanes:])
	l.pairing.tiles[0][0](&c[0], &rows[0], &pairs[0], &walk{k: 1, runs: 1}, false)
	for i := range c {
		c[i] -= 3*b[i] - 5*b[l.lanes+i]
	}
	return slices.Equal(c, make([]float32, l.lanes))
}

func (l *level) preciseTilesAgree() bool {
	if l.precise == nil {
		return true
	}
	const width = 5
	values := make([]float64, width*(stripRows+panelRows))
	for i, x := range wave(len(values), 1, 1) {
		values[i] = max(0, float64(x))
	}
	x, y := values[:width*stripRows], values[width*stripRows:]
	for sum, tile := range l.precise {
		var got, want preciseSums
		tile(&got, x, y)
		portablePrecise[sum](&want, x, y)
		if !floats.EqualApprox(got[:], want[:], 1e-14) {
			return false
		}
	}
	return true
}

func (l *level) packs() bool {
	const k = 16
	n := 2 * l.panel
	src, dst := wave(k*n, 1, 0), make([]float32, k*n)
	for _, b := range []operand{{src, n, 1}, {src, 1, k}} {
		l.packBlock(dst, b, k, n, k*l.panel)
		for i, got := range dst {
			if p, j := i/l.panel%k, i/(k*l.panel)*l.panel+i%l.panel; got != src[p*b.rowStep+j*b.colStep] {
				return false
			}
		}
	}
	return true
}
