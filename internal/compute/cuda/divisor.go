package cuda

import "math/bits"

// divisor is the kernels' Divisor. For n under 2³¹, n/value is (n·multiplier/2³² + n)/2^shift,
// rounding down each time (Granlund and Montgomery, 1994).
type divisor struct {
	value             int32
	multiplier, shift uint32
}

// divisorOf takes a value of 1 or more.
func divisorOf(value int) divisor {
	d := uint64(value)
	shift := bits.Len64(d - 1)
	return divisor{int32(value), uint32((1<<shift-d)<<32/d + 1), uint32(shift)}
}
