package onnx

import "math"

// apply is an operation whose result has its operands' type. If one of them is in float64, they all are.
func (v value) apply(op string, others ...value) value {
	operands := widen(append([]value{v}, others...))
	return v.graph.emit(op, operands[0].kind, nil, operands...)
}

// is is a comparison.
func (v value) is(op string, others ...value) value {
	return v.graph.emit(op, boolType, nil, widen(append([]value{v}, others...))...)
}

func widen(values []value) []value {
	for _, v := range values {
		for i := 0; v.kind == float64Type && i < len(values); i++ {
			values[i] = values[i].as(float64Type)
		}
	}
	return values
}

func (v value) as(kind elementType) value {
	if v.kind == kind {
		return v
	}
	return v.graph.emit("Cast", kind, attributes{"to": int(kind)}, v)
}

// choose takes this where the condition v holds, and that elsewhere.
func (v value) choose(this, that value) value {
	both := widen([]value{this, that})
	return v.graph.emit("Where", both[0].kind, nil, v, both[0], both[1])
}

// like returns a number of v's type.
func (v value) like(x float64) value { return v.graph.number(x, v.kind) }

func (v value) add(w value) value       { return v.apply("Add", w) }
func (v value) sub(w value) value       { return v.apply("Sub", w) }
func (v value) mul(w value) value       { return v.apply("Mul", w) }
func (v value) div(w value) value       { return v.apply("Div", w) }
func (v value) plus(x float64) value    { return v.add(v.like(x)) }
func (v value) atLeast(x float64) value { return v.apply("Max", v.like(x)) }

func (v value) times(x float64) value {
	if x == 1 {
		return v
	}
	return v.mul(v.like(x))
}

func (v value) clamp(low, high value) value { return v.apply("Max", low).apply("Min", high) }

// over is v/w, but 0 where w is 0.
func (v value) over(w value) value { return w.is("Equal", w.like(0)).choose(v.like(0), v.div(w)) }

// signedLog is sign(v)·log(1 + |v|).
func (v value) signedLog() value { return v.apply("Abs").plus(1).apply("Log").mul(v.apply("Sign")) }

// ONNX Runtime has the following functions in float32 alone, so in float64 they are made of others.

func (v value) cos() value {
	if v.kind == float32Type {
		return v.apply("Cos")
	}
	return v.plus(math.Pi / 2).apply("Sin")
}

func (v value) asinh() value {
	return v.apply("Abs").add(v.mul(v).plus(1).apply("Sqrt")).apply("Log").mul(v.apply("Sign"))
}

func (v value) softplus() value {
	if v.kind == float32Type {
		return v.apply("Softplus")
	}
	return v.atLeast(0).add(v.apply("Abs").apply("Neg").apply("Exp").plus(1).apply("Log"))
}

func (v value) erf() value { return v.as(float32Type).apply("Erf").as(v.kind) }

func (v value) atan() value {
	length := v.mul(v).plus(1).apply("Sqrt")
	return v.as(float32Type).apply("Atan").as(v.kind).refined(v.div(length), v.like(1).div(length))
}

// refined returns the angle that has a sine and a cosine, given a guess v. It adds the sine of the guess's error.
func (v value) refined(sin, cos value) value {
	return v.add(sin.mul(v.cos()).sub(cos.mul(v.apply("Sin"))))
}

// count returns the number of examples, as a shape.
func (v value) count() value {
	return v.graph.emit("Shape", int64Type, attributes{"end": 1}, v)
}

// forEachExample repeats a row that is the same for all the examples.
func (v value) forEachExample() value {
	if v.live {
		return v
	}
	return v.add(v.graph.zeros)
}

func (v value) reshape(shape ...int) value {
	return v.graph.emit("Reshape", v.kind, nil, v, v.graph.integers(shape...))
}

func (v value) transpose(order ...int) value {
	return v.graph.emit("Transpose", v.kind, attributes{"perm": order}, v)
}

// sum keeps the axes, at a length of 1.
func (v value) sum(axes ...int) value {
	return v.graph.emit("ReduceSum", v.kind, nil, v, v.graph.integers(axes...))
}

func (v value) columns(lo, hi int) value {
	g := v.graph
	return g.emit("Slice", v.kind, nil, v, g.integers(lo), g.integers(hi), g.integers(1))
}

// pick returns some of a matrix's columns.
func (v value) pick(columns []int) value {
	return v.graph.emit("Gather", v.kind, attributes{"axis": 1}, v, v.graph.integers(columns...))
}

// sorted puts the second axis, of the given length, in ascending order.
func (v value) sorted(length int) value {
	g := v.graph
	out := g.emit("TopK", v.kind, attributes{"axis": 1, "largest": 0}, v, g.integers(length))
	last := &g.nodes[len(g.nodes)-1]
	last.outputs = append(last.outputs, g.newValue(int64Type, v.live).name) // the places, which are of no use
	return out
}

// concat joins values along their last axis.
func concat(values ...value) value {
	if len(values) == 1 {
		return values[0]
	}
	values = widen(values)
	return values[0].graph.emit("Concat", values[0].kind, attributes{"axis": -1}, values...)
}
