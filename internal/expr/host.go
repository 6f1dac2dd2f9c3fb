package expr

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/chain"
)

// Host returns an engine that computes in float64, on the calling goroutine, with matrices from [Wrap].
func Host() Engine { return &host{} }

// Wrap returns a matrix for a [Host] that shares the values. Row i starts at i·stride.
func Wrap(rows, cols, stride int, values []float64) compute.Matrix {
	return compute.Matrix{Rows: rows, Cols: cols, Stride: stride, Memory: &values}
}

func valuesOf(m compute.Matrix) []float64 { return (*m.Memory.(*[]float64))[m.Offset:] }

// hostBand is how many columns of a row the host takes at a time.
const hostBand = 256

// host interprets a chain for a band of one row at a time.
type host struct {
	inputs, results []hostOperand
	memory          []float64
	registers       [][]float64 // each is its part of the memory, or of an input
}

type hostOperand struct {
	compute.Steps
	values []float64
}

func (h *host) Alloc(rows, cols int) compute.Matrix {
	return Wrap(rows, cols, cols, make([]float64, rows*cols))
}

// Product does those that a formula has: with no scale or map, and a bias of one row.
func (h *host) Product(p compute.Product) {
	general := func(m compute.Matrix) blas64.General {
		return blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: valuesOf(m)}
	}
	transpose := map[bool]blas.Transpose{false: blas.NoTrans, true: blas.Trans}
	blas64.Gemm(transpose[p.TransA], transpose[p.TransB], 1, general(p.A), general(p.B), 0, general(p.C))
	if p.Bias.Present() {
		for i := range p.C.Rows {
			floats.Add(valuesOf(p.C)[i*p.C.Stride:][:p.C.Cols], valuesOf(p.Bias)[:p.C.Cols])
		}
	}
}

func (h *host) Chain(c compute.Chain) {
	c.MustBeValid()
	h.inputs = hostOperands(h.inputs[:0], &c, c.Inputs)
	h.results = hostOperands(h.results[:0], &c, c.Results)
	for _, r := range c.Results {
		for i := range r.Rows {
			clear(valuesOf(r.Matrix)[i*r.Stride:][:r.Cols])
		}
	}
	if len(h.registers) < c.Program.Registers {
		h.registers = make([][]float64, c.Program.Registers)
		h.memory = make([]float64, c.Program.Registers*hostBand)
	}
	for left := 0; left < c.Cols; left += hostBand {
		code := c.Program.Code
		for row := range c.Rows {
			for pass := range c.Passes {
				h.run(code, row, left, pass, min(hostBand, c.Cols-left))
				code = c.Program.Code[c.Program.Setup:]
			}
		}
	}
}

func hostOperands(list []hostOperand, c *compute.Chain, operands []compute.Operand) []hostOperand {
	for i := range operands {
		list = append(list, hostOperand{c.Steps(&operands[i]), valuesOf(operands[i].Matrix)})
	}
	return list
}

// run does the instructions for n columns from left on.
func (h *host) run(code []chain.Instruction, row, left, pass, n int) {
	for i := range code {
		in := &code[i]
		dst := h.memory[in.Dst*hostBand:][:n]
		switch in.Op {
		case chain.Store:
			r := &h.results[in.B]
			sums := r.values[row*r.Row+left*r.Column:]
			for j, term := range h.registers[in.A] {
				sums[j*r.Column] += term
			}
			continue
		case chain.Constant:
			for j := range dst {
				dst[j] = in.Value
			}
		case chain.Load:
			o := &h.inputs[in.A]
			dst = o.load(dst, row*o.Row+left*o.Column+pass*o.Pass)
		default:
			arguments := [3][]float64{dst, dst, dst}
			for k, register := range []int32{in.A, in.B, in.C}[:in.Op.Arguments()] {
				arguments[k] = h.registers[register]
			}
			chain.Each(in.Op, dst, arguments[0], arguments[1], arguments[2])
		}
		h.registers[in.Dst] = dst
	}
}

// load returns as many of a row's values as dst holds, where they lie or else in dst.
func (o *hostOperand) load(dst []float64, first int) []float64 {
	if o.Column == 1 {
		return o.values[first:][:len(dst)]
	}
	for j := range dst {
		dst[j] = o.values[first+j*o.Column]
	}
	return dst
}
