package cpu

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
)

// doubles are a level's inner loops in float64.
type doubles struct {
	panel int // columns in a tile

	// These are by a tile's rows − 1. A term is a·b in a product, and (a − b)² in a distance.
	products, distances []doubleTile

	// move copies at least one row of at least one panel. In src the panels are side by side:
	//
	//	dst[i·dstStep + p·panelStep + j] = src[i·srcStep + p·panel + j].
	move func(dst, src *float64, rows, panels, dstStep, panelStep, srcStep int)

	// exp works in place, on a positive multiple of expRun values from −700 to 700.
	exp func(x []float64)
}

// doubleTile updates a few rows and a whole panel's columns of c, with k terms or none:
//
//	c[i·cStep + j] = keep·c[i·cStep + j] + scale·Σₚ term(a[i·rowStep + p·colStep], b[p·bStep + j]).
type doubleTile func(c, a, b *float64, w *doubleWalk)

// doubleWalk has no name of its own, so that the generated declarations can spell it.
type doubleWalk = struct {
	k, rowStep, colStep, bStep, cStep int
	scale, keep                       float64
}

const (
	// Grain is a multiple of every level's tile, in both directions. Blocks of a multiple of it waste nothing.
	Grain  = 24
	expRun = 8
)

// Double computes in float64 on the host, for the problems that float32 cannot solve. It is no
// compute.Device. Several goroutines may use it at once, and its results do not depend on its threads.
//
// Once its context is done its operations return early, and what they have written means nothing.
// Whoever uses a result must therefore ask Err first.
type Double struct {
	ctx      context.Context
	routines *doubles
	threads  int
}

// Double returns float64 arithmetic with d's instruction level and number of threads.
func (d *Device) Double(ctx context.Context) Double {
	return Double{ctx, cmp.Or(d.level.doubles, &portableDoubles), d.team.size()}
}

// Err returns the context's error.
func (d Double) Err() error { return d.ctx.Err() }

// Serial returns d with one thread.
func (d Double) Serial() Double {
	d.threads = 1
	return d
}

// Each does independent tasks, several at once, and starts them in order. A task is given its share of the threads.
func (d Double) Each(tasks int, do func(d Double, task int)) {
	workers := max(1, min(d.threads, tasks))
	d.threads /= workers
	var next atomic.Int64
	work := func() {
		for task := int(next.Add(1) - 1); task < tasks && d.Err() == nil; task = int(next.Add(1) - 1) {
			do(d, task)
		}
	}
	var others sync.WaitGroup
	for range workers - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

// Exp replaces each x, which must be from −700 to 700 or NaN, by eˣ.
func (d Double) Exp(x []float64) {
	whole := len(x) / expRun * expRun
	if whole > 0 {
		d.routines.exp(x[:whole])
	}
	if whole < len(x) {
		var tail [expRun]float64
		copy(tail[:], x[whole:])
		d.routines.exp(tail[:])
		copy(x[whole:], tail[:])
	}
}

// doublesAgree compares l's float64 routines with their definitions.
func (l *level) doublesAgree() bool {
	r := l.doubles
	if r == nil {
		return true
	}
	const k, stride = 5, Grain + 1
	values := make([]float64, Grain*stride)
	for i, x := range wave(len(values), 1, 0) {
		values[i] = float64(x)
	}
	a, b := values[1:], values[2:]
	w := &doubleWalk{k: k, rowStep: 3, colStep: 2, bStep: stride, cStep: stride, scale: 0.3, keep: -0.7}
	agree := func(tiles []doubleTile, term func(x, y float64) float64) bool {
		for last, tile := range tiles {
			got, want := slices.Clone(values), slices.Clone(values)
			tile(&got[0], &a[0], &b[0], w)
			defineTile(want, a, b, w, last+1, r.panel, term)
			if !floats.EqualApprox(got, want, 1e-13) {
				return false
			}
		}
		return true
	}
	moved := NewDense(k, r.panel)
	r.move(&moved.Data[0], &values[0], k, 1, r.panel, 0, stride)
	if !slices.Equal(moved.Row(k-1), values[(k-1)*stride:][:r.panel]) {
		return false
	}
	got, want := slices.Clone(values[:2*expRun]), slices.Clone(values[:2*expRun])
	r.exp(got)
	portableDoubles.exp(want)
	return agree(r.products, times) && agree(r.distances, squaredDifference) && floats.EqualApprox(got, want, 1e-14)
}

func times(x, y float64) float64             { return x * y }
func squaredDifference(x, y float64) float64 { return (x - y) * (x - y) }

// defineTile is a doubleTile of any size, written plainly.
func defineTile(c, a, b []float64, w *doubleWalk, rows, cols int, term func(x, y float64) float64) {
	for i := range rows {
		for j := range cols {
			var sum float64
			for p := range w.k {
				sum += term(a[i*w.rowStep+p*w.colStep], b[p*w.bStep+j])
			}
			c[i*w.cStep+j] = w.keep*c[i*w.cStep+j] + w.scale*sum
		}
	}
}
