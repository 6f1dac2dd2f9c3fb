package onnx

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// A tracer is a device that turns inference into a graph. It is run on one row, which stands for all the examples.
//
// Parts of its memory hold values of the graph. An operation that reads any of those becomes nodes.
// Any other runs on the processor, and its result is a constant if a node comes to read it.
type tracer struct {
	compute.Device // is nil, so that an operation that cannot be exported is not silently run
	*graph

	host  *cpu.Device
	spans map[any][]span // by the memory that they are in
	err   error
}

// A span is a view of memory that holds a value.
type span struct {
	compute.Matrix
	value value
}

func newTracer(g *graph) *tracer { return &tracer{graph: g, host: cpu.New(0), spans: map[any][]span{}} }

func (t *tracer) Traits() compute.Traits              { return t.host.Traits() }
func (t *tracer) Alloc(rows, cols int) compute.Matrix { return t.host.Alloc(rows, cols) }

func (t *tracer) Free(m compute.Matrix) {
	delete(t.spans, m.Memory)
	t.host.Free(m)
}

func (t *tracer) Write(dst compute.Matrix, values []float32) {
	t.forget(dst)
	t.host.Write(dst, values)
}

func (t *tracer) Fill(dst compute.Matrix, x float32) {
	t.forget(dst)
	t.host.Fill(dst, x)
}

var errUntraceable = errors.New("one of its layers computes in a way that cannot be exported")

// require notes a failure unless the condition holds.
func (t *tracer) require(holds bool) {
	if !holds {
		t.err = errUntraceable
	}
}

// end returns the place after a view's last element.
func end(m compute.Matrix) int { return m.Offset + (m.Rows-1)*m.Stride + m.Cols }

func overlap(a, b compute.Matrix) bool { return a.Offset < end(b) && b.Offset < end(a) }

// within returns the spans that share memory with m, in order.
func (t *tracer) within(m compute.Matrix) (found []span) {
	for _, s := range t.spans[m.Memory] {
		if overlap(s.Matrix, m) {
			found = append(found, s)
		}
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.Offset, b.Offset) })
	return found
}

// onHost reports whether none of an operation's operands holds a value. The results then hold none either.
func (t *tracer) onHost(result compute.Matrix, operands ...compute.Matrix) bool {
	if slices.ContainsFunc(operands, func(m compute.Matrix) bool { return t.within(m) != nil }) {
		return false
	}
	t.forget(result)
	return true
}

// forget is for a view that is being overwritten. No layer overwrites only part of a result.
func (t *tracer) forget(m compute.Matrix) {
	for _, s := range t.within(m) {
		t.require(s.Offset >= m.Offset && end(s.Matrix) <= end(m))
	}
	t.spans[m.Memory] = slices.DeleteFunc(t.spans[m.Memory], func(s span) bool { return overlap(s.Matrix, m) })
}

func (t *tracer) write(dst compute.Matrix, v value) {
	if v.live {
		t.require(dst.Rows == 1)
		t.widest = max(t.widest, dst.Cols)
	}
	t.forget(dst)
	t.spans[dst.Memory] = append(t.spans[dst.Memory], span{dst, v})
}

// hold returns a new matrix that holds v.
func (t *tracer) hold(v value, rows, cols int) compute.Matrix {
	m := t.Alloc(rows, cols)
	t.write(m, v)
	return m
}

// read returns what a view holds. One row may be put together from several values and constants.
func (t *tracer) read(m compute.Matrix) value {
	spans := t.within(m)
	if spans == nil {
		return t.constant(float32Type, t.numbers(m), m.Rows, m.Cols)
	}
	if s := spans[0]; s.Offset == m.Offset && s.Rows == m.Rows && s.Cols == m.Cols {
		return s.value
	}
	var pieces []value
	at := 0
	for _, s := range spans {
		t.require(s.Rows == 1 && m.Rows == 1)
		start := s.Offset - m.Offset
		if start > at {
			pieces = append(pieces, t.read(m.Columns(at, start)))
		}
		at = min(start+s.Cols, m.Cols)
		pieces = append(pieces, s.value.columns(max(-start, 0), at-start))
	}
	if at < m.Cols {
		pieces = append(pieces, t.read(m.Columns(at, m.Cols)))
	}
	for i := range pieces {
		pieces[i] = pieces[i].forEachExample()
	}
	return concat(pieces...)
}

// numbers returns those of a view that holds no value.
func (t *tracer) numbers(m compute.Matrix) []float32 {
	t.require(t.within(m) == nil)
	numbers, err := compute.Download(t.host, m)
	t.err = cmp.Or(t.err, err)
	return numbers
}

// transposed reads a view as its transpose. If it is live it has one element, and stays as it is.
func (t *tracer) transposed(m compute.Matrix) value {
	v := t.read(m)
	if v.live {
		t.require(m.Cols == 1)
		return v
	}
	return v.transpose(1, 0)
}
