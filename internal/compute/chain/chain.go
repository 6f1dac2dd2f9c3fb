// Package chain is the instruction set in which a device is told a chain of element-wise work.
//
// A [Program] says what happens to one element. A device runs it for every element,
// keeping the values between the instructions in its fastest memory.
package chain

import "math"

// Op is what an instruction does. The functions are of the registers a, b and c.
type Op int32

// The operations. A comparison gives 1 or 0.
const (
	Constant Op = iota // the instruction's Value
	Load               // the element of input number A
	Store              // a is the term of result number B; there is one Store for each result

	Add
	Subtract
	Multiply
	Divide
	Carry // a·b, but 0 if either is 0, whatever the other is
	Min   // NaN if either is
	Max
	Less
	AtMost
	Equal

	Select // b if a is not 0, and else c

	Abs
	Sign // 0 for NaN
	Sqrt
	Exp // a result under e⁻⁸⁷ may be 0
	Log
	Sin
	Cos
	Atan
	Tanh
	Sigmoid
	Softplus // log(1 + eᵃ)
	Erf

	// Ops is how many operations there are.
	Ops
)

// Arguments returns how many registers the operation reads.
func (o Op) Arguments() int {
	switch {
	case o < Store:
		return 0
	case o == Select:
		return 3
	case o >= Add && o < Select:
		return 2
	}
	return 1
}

// Instruction sets register Dst, which is none of those that it reads. A Store sets no register.
type Instruction struct {
	Op      Op
	Dst     int32
	A, B, C int32
	Value   float64
}

// Program is a list of instructions. It must not change once a device has run it.
type Program struct {
	Code      []Instruction
	Registers int

	// Setup counts the first instructions, whose values are the same in every row and pass, so that a
	// device need not repeat them. They store nothing, and the later ones leave alone what they set.
	Setup int
}

// Apply returns the value of a function, which is any operation from Add on. It defines what devices approximate.
func (o Op) Apply(a, b, c float64) float64 {
	switch o {
	case Add:
		return a + b
	case Subtract:
		return a - b
	case Multiply:
		return a * b
	case Divide:
		return a / b
	case Carry:
		if a == 0 || b == 0 {
			return 0
		}
		return a * b
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	case Less:
		return truth(a < b)
	case AtMost:
		return truth(a <= b)
	case Equal:
		return truth(a == b)
	case Select:
		if a != 0 {
			return b
		}
		return c
	case Abs:
		return math.Abs(a)
	case Sign:
		return truth(a > 0) - truth(a < 0)
	case Sqrt:
		return math.Sqrt(a)
	case Exp:
		return math.Exp(a)
	case Log:
		return math.Log(a)
	case Sin:
		return math.Sin(a)
	case Cos:
		return math.Cos(a)
	case Atan:
		return math.Atan(a)
	case Tanh:
		return math.Tanh(a)
	case Sigmoid:
		return 1 / (1 + math.Exp(-a))
	case Softplus:
		return max(a, 0) + math.Log1p(math.Exp(-math.Abs(a)))
	case Erf:
		return math.Erf(a)
	}
	panic("chain: the operation is not a function")
}

func truth(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// Each is Apply for as many values as dst has. The slices that the function does not read must be as long too.
func Each[T float32 | float64](o Op, dst, a, b, c []T) {
	a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)]
	switch o { // the commonest have loops of their own
	case Add:
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	case Subtract:
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	case Multiply:
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	case Divide:
		for i := range dst {
			dst[i] = a[i] / b[i]
		}
	case Carry:
		for i := range dst {
			product := a[i] * b[i]
			if a[i] == 0 || b[i] == 0 {
				product = 0
			}
			dst[i] = product
		}
	case Abs:
		for i := range dst {
			dst[i] = T(math.Abs(float64(a[i])))
		}
	case Sqrt:
		for i := range dst {
			dst[i] = T(math.Sqrt(float64(a[i])))
		}
	default:
		for i := range dst {
			dst[i] = T(o.Apply(float64(a[i]), float64(b[i]), float64(c[i])))
		}
	}
}
