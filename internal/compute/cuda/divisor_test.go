package cuda

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"
)

// The conformance suite's images are small, so this tries the largest numbers.
func TestDivisorsDivide(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		value := 1 + rng.Uint32N(math.MaxInt32)>>rng.IntN(32)
		d, multiple := divisorOf(int(value)), math.MaxInt32/value*value
		for _, n := range []uint32{0, value - 1, value, multiple - 1, multiple, math.MaxInt32} {
			high, _ := bits.Mul32(n, d.multiplier)
			if got := (high + n) >> d.shift; got != n/value {
				t.Fatalf("%d/%d gives %d", n, value, got)
			}
		}
	}
}
