package onnx

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/chain"
)

// A register is a value of four axes: the examples, and then a chain's passes, rows and columns.
// Its length is 1 along those that it does not follow.
type register struct {
	value
	lengths [4]int
}

// places are those of a chain's axes in a register.
var places = [...]int{compute.NoAxis: 0, compute.PassAxis: 1, compute.RowAxis: 2, compute.ColumnAxis: 3}

// lengthsOf returns those of a register that holds an operand, and whether that has its two axes the other way round.
func lengthsOf(o compute.Operand) (lengths [4]int, flipped bool) {
	lengths = [4]int{1, 1, 1, 1}
	lengths[places[o.Down]], lengths[places[o.Across]] = o.Rows, o.Cols
	return lengths, places[o.Down] > places[o.Across] && o.Rows > 1 && o.Cols > 1
}

func (t *tracer) Chain(c compute.Chain) {
	var inputs []compute.Matrix
	for _, o := range c.Inputs {
		inputs = append(inputs, o.Matrix)
	}
	if t.onHost(compute.Matrix{}, inputs...) {
		for _, o := range c.Results {
			t.forget(o.Matrix)
		}
		t.host.Chain(c)
		return
	}
	loaded, kind := make([]register, len(c.Inputs)), float32Type
	for i, o := range c.Inputs {
		loaded[i] = t.load(o)
		kind = max(kind, loaded[i].kind)
	}
	registers := make([]register, c.Program.Registers)
	for _, step := range c.Program.Code {
		switch step.Op {
		case chain.Constant:
			registers[step.Dst] = register{t.number(step.Value, kind).reshape(1, 1, 1, 1), [4]int{1, 1, 1, 1}}
		case chain.Load:
			registers[step.Dst] = register{loaded[step.A].as(kind), loaded[step.A].lengths}
		case chain.Store:
			t.store(c.Results[step.B], registers[step.A], [4]int{1, c.Passes, c.Rows, c.Cols})
		default:
			registers[step.Dst] = t.compute(step, registers)
		}
	}
}

func (t *tracer) load(o compute.Operand) register {
	v := t.read(o.Matrix)
	lengths, flipped := lengthsOf(o)
	if flipped {
		v = v.transpose(1, 0)
	}
	return register{v.reshape(-1, lengths[1], lengths[2], lengths[3]), lengths}
}

// store sums a term along the axes that the result does not follow, of the chain's whole lengths.
func (t *tracer) store(result compute.Operand, term register, whole [4]int) {
	lengths, flipped := lengthsOf(result)
	v := term.value
	for axis := 1; axis < len(lengths); axis++ {
		switch {
		case lengths[axis] > term.lengths[axis]:
			v = t.emit("Expand", v.kind, nil, v, t.integers(lengths[:]...))
		case lengths[axis] < term.lengths[axis]:
			v = v.sum(axis)
		case lengths[axis] < whole[axis]:
			v = v.times(float64(whole[axis]))
		}
	}
	if flipped {
		t.write(result.Matrix, v.reshape(result.Cols, result.Rows).transpose(1, 0))
	} else {
		t.write(result.Matrix, v.reshape(-1, result.Cols))
	}
}

func (t *tracer) compute(step chain.Instruction, registers []register) register {
	var arguments [3]value
	lengths := [4]int{1, 1, 1, 1}
	for i, r := range []int32{step.A, step.B, step.C}[:step.Op.Arguments()] {
		arguments[i] = registers[r].value
		for axis, length := range registers[r].lengths {
			lengths[axis] = max(lengths[axis], length)
		}
	}
	v := function(step.Op, arguments[0], arguments[1], arguments[2])
	if v.live {
		t.widest = max(t.widest, lengths[1]*lengths[2]*lengths[3])
	}
	return register{v, lengths}
}

// These are the operations that ONNX has under a name.
var (
	unaries = map[chain.Op]string{
		chain.Abs: "Abs", chain.Sign: "Sign", chain.Sqrt: "Sqrt", chain.Exp: "Exp", chain.Log: "Log", chain.Sin: "Sin",
		chain.Tanh: "Tanh", chain.Sigmoid: "Sigmoid",
	}
	binaries = map[chain.Op]string{
		chain.Add: "Add", chain.Subtract: "Sub", chain.Multiply: "Mul", chain.Divide: "Div", chain.Min: "Min", chain.Max: "Max",
	}
	comparisons = map[chain.Op]string{chain.Less: "Less", chain.AtMost: "LessOrEqual", chain.Equal: "Equal"}
)

// function is [chain.Op.Apply].
func function(op chain.Op, a, b, c value) value {
	isZero := func(v value) value { return v.is("Equal", v.like(0)) }
	switch {
	case unaries[op] != "":
		return a.apply(unaries[op])
	case binaries[op] != "":
		return a.apply(binaries[op], b)
	case comparisons[op] != "":
		return a.is(comparisons[op], b).as(a.kind)
	}
	switch op {
	case chain.Carry:
		return isZero(a).apply("Or", isZero(b)).choose(a.like(0), a.mul(b))
	case chain.Select:
		return isZero(a).choose(c, b)
	case chain.Cos:
		return a.cos()
	case chain.Atan:
		return a.atan()
	case chain.Softplus:
		return a.softplus()
	case chain.Erf:
		return a.erf()
	}
	panic("onnx: an instruction has no nodes")
}
