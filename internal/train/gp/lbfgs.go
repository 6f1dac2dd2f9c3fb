package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// descent is a minimisation by L-BFGS (Liu and Nocedal, 1989). Unlike gonum's it can move on to a
// more exact objective with the curvature that it has learned on a cheap one, which saves most of the dear steps.
type descent struct {
	x, gradient []float64
	value       float64
	units       []float64   // if not nil, changes of the parameters that matter about equally
	pairs       []curvature // in those units
	idle        int         // how many steps in a row have gained too little
}

// curvature is a step, and the change in the gradient along it.
type curvature struct{ step, change []float64 }

// objective returns a value, which may be +∞, and sets the gradient.
type objective func(x, gradient []float64) (float64, error)

const (
	keptPairs      = 30
	mostBacktracks = 12
	longestStep    = 2 // in any one parameter; most are logarithms
)

// begin evaluates an objective at the present point.
func (s *descent) begin(f objective) (err error) {
	s.gradient, s.idle = make([]float64, len(s.x)), 0
	s.value, err = f(s.x, s.gradient)
	return err
}

// run takes at most so many steps. It ends when two in a row gain less than the tolerance.
func (s *descent) run(f objective, steps int, tolerance float64) error {
	for ; steps > 0 && s.idle < 2 && !math.IsInf(s.value, 1); steps-- {
		before := s.value
		moved, err := s.step(f)
		if err != nil {
			return err
		}
		switch {
		case !moved:
			s.pairs = nil
			s.idle++
		case before-s.value < tolerance:
			s.idle++
		default:
			s.idle = 0
		}
	}
	return nil
}

// step backtracks along the direction until the value has fallen enough.
func (s *descent) step(f objective) (moved bool, err error) {
	direction := s.direction()
	size := min(1, longestStep/floats.Norm(direction, math.Inf(1)))
	s.inUnits(floats.Mul, direction)
	slope := floats.Dot(direction, s.gradient)
	if !(slope < 0) {
		return false, nil
	}
	x, gradient := make([]float64, len(s.x)), make([]float64, len(s.x))
	for range mostBacktracks {
		value, err := f(floats.AddScaledTo(x, s.x, size, direction), gradient)
		if err != nil {
			return false, err
		}
		if value <= s.value+1e-4*size*slope {
			s.moveTo(x, gradient, value)
			return true, nil
		}
		// The least of the parabola that has both values and the first slope.
		size *= max(0.1, min(0.5, -size*slope/(2*(value-s.value-size*slope))))
	}
	return false, nil
}

// inUnits multiplies or divides values by the units.
func (s *descent) inUnits(apply func(dst, units []float64), values []float64) {
	if s.units != nil {
		apply(values, s.units)
	}
}

func (s *descent) moveTo(x, gradient []float64, value float64) {
	pair := curvature{slices.Clone(x), slices.Clone(gradient)}
	floats.Sub(pair.step, s.x)
	floats.Sub(pair.change, s.gradient)
	s.inUnits(floats.Div, pair.step)
	s.inUnits(floats.Mul, pair.change)
	if floats.Dot(pair.step, pair.change) > 1e-8*floats.Norm(pair.step, 2)*floats.Norm(pair.change, 2) {
		s.pairs = append(slices.Clone(s.pairs[max(0, len(s.pairs)-keptPairs+1):]), pair)
	} else {
		s.pairs = nil // the objective is not convex here, so the next step is a long one
	}
	s.x, s.gradient, s.value = x, gradient, value
}

// direction is the two-loop recursion. With no curvature it is down the gradient, by ½ in the steepest parameter.
func (s *descent) direction() []float64 {
	q := floats.ScaleTo(make([]float64, len(s.x)), -1, s.gradient)
	s.inUnits(floats.Mul, q)
	if len(s.pairs) == 0 {
		floats.Scale(0.5/floats.Norm(q, math.Inf(1)), q)
		return q
	}
	shares := make([]float64, len(s.pairs))
	for i, p := range slices.Backward(s.pairs) {
		shares[i] = floats.Dot(p.step, q) / floats.Dot(p.step, p.change)
		floats.AddScaled(q, -shares[i], p.change)
	}
	// The geometric mean of the two usual scalings. The shorter one crawls where lengths hardly matter.
	last := s.pairs[len(s.pairs)-1]
	floats.Scale(floats.Norm(last.step, 2)/floats.Norm(last.change, 2), q)
	for i, p := range s.pairs {
		floats.AddScaled(q, shares[i]-floats.Dot(p.change, q)/floats.Dot(p.step, p.change), p.step)
	}
	return q
}
