package cpu

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
)

// maxPhase is where the assembly's reduction of a phase stops being exact.
const maxPhase = 1 << 20

// finish sets dst to a map of scale·sums + bias. It may overwrite spare, which may be sums if dst is not.
func (l *level) finish(fn compute.Map, dst, slope, sums, bias, spare []float32, scale, gain float32) {
	if fn == compute.Identity {
		l.affine(dst, sums, bias, scale)
		return
	}
	l.affine(spare, sums, bias, scale)
	l.apply(fn, dst, slope, spare, gain)
}

// apply sets dst and slope to the values and derivatives at src of a map other than the identity.
func (l *level) apply(fn compute.Map, dst, slope, src []float32, gain float32) {
	switch fn {
	case compute.ReLU:
		l.relu(dst, slope, src)
	case compute.Tanh:
		l.tanh(dst, slope, src)
	case compute.Sigmoid:
		l.sigmoid(dst, slope, src)
	case compute.Exp:
		l.exp(dst, slope, src)
	case compute.InverseRoot:
		for i, x := range src {
			y := 1 / float32(math.Sqrt(float64(x)))
			if x < 1e-24 {
				y = 0
			}
			dst[i], slope[i] = y, -y*y*y/2
		}
	case compute.Cosine:
		l.waves(dst, slope, src, gain)
	}
}

// waves is apply for the cosine, which may have no slope.
func (l *level) waves(dst, slope, src []float32, gain float32) {
	routine := l.cosine
	if slope == nil {
		routine = l.cosineAlone
	}
	if routine(dst, slope, src, gain) <= maxPhase {
		return
	}
	for i, x := range src {
		if math.Abs(float64(x)) > maxPhase {
			y, dy := cosine(x, gain)
			dst[i] = y
			if slope != nil {
				slope[i] = dy
			}
		}
	}
}

// slopeRoom returns where a map's derivatives go if nobody wants them.
func (s *scratch) slopeRoom(fn compute.Map) []float32 {
	if fn == compute.Cosine {
		return nil
	}
	return s.spare
}
