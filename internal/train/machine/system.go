package machine

import (
	"fmt"
	"maps"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// A system is the equations that the search has settled on.
type system struct {
	*fit
	setting
	z points // of all the examples
}

// A solver returns the coefficients for the first n examples, with an offset taken from their targets.
// It is called for those that are not held out, unless it was before an interruption, and then for all.
type solver interface {
	solve(n int, offset []float64) (cpu.Dense, error)
}

func (f *fit) newSystem() (_ *system, err error) {
	s := &system{fit: f}
	s.setting, err = f.choose()
	if err != nil {
		return nil, err
	}
	if err := f.checkMemory(s.inputs.width(f.Inputs)); err != nil {
		return nil, err
	}
	f.status, f.fraction = "mapping the rows", 0
	s.z, err = f.gather(f.all.rows, s.inputs)
	return s, err
}

// method returns how the system is solved.
func (f *fit) method() Method {
	switch n := f.all.len(); {
	case n <= f.limits.factored || f.Alpha != 0 && n <= f.limits.factoredAsGiven:
		return Factored
	case n <= f.limits.swept:
		return Swept
	}
	return OnLandmarks
}

// over returns the expansion on the first n examples.
func (s *system) over(n int, coefficients cpu.Dense) expansion {
	return expansion{kernel: s.kernel, precise: s.precise, centres: s.z.top(n), coefficients: coefficients}
}

// raiseAlpha starts the solver again, with ten times the α.
func (s *system) raiseAlpha() {
	s.alpha *= 10
	maps.DeleteFunc(s.State, func(name string, _ cpu.Dense) bool { return name != sizesEntry })
	s.commit(s.entries())
}

func (s *system) solveBoth() (final, before *Machine, err error) {
	s.status, s.fraction = fmt.Sprintf("solving for %d rows", s.all.len()), 0
	solver := map[Method]solver{
		Factored: &exactSolver{system: s}, Swept: sweepSolver{s},
		OnLandmarks: &landmarkSolver{system: s, m: min(s.limits.landmarks, s.learning)},
	}[s.method()]
	solve := func(name string, n int) (*Machine, error) {
		offset := s.all.top(n).means()
		if s.State[name].Rows == 0 {
			a, err := solver.solve(n, offset)
			if err != nil {
				return nil, err
			}
			if !(math.Abs(floats.Sum(a.Data)) <= math.MaxFloat32) {
				return nil, errNotFinite
			}
			s.State[name] = a
		}
		return s.machine(s.State[name], offset), nil
	}
	before, err = solve(beforeEntry, s.learning)
	if err != nil {
		return nil, nil, err
	}
	final, err = solve(finalEntry, s.all.len())
	if err != nil || !s.Classes {
		return final, before, err
	}
	before.Link, err = s.calibrate(before)
	final.Link = before.Link
	return final, before, err
}

func (s *system) machine(coefficients cpu.Dense, offset []float64) *Machine {
	facts := Facts{
		Alpha: s.alpha, Learn: s.Learn, Method: s.method(), Rows: s.all.len(), Trials: s.trials, Rounds: s.rounds,
		Offset: offset, Root: s.inputs.root, Precise: s.precise, Validated: s.validated,
	}
	facts.Map, _ = s.inputs.tensor()
	return &Machine{Facts: facts, inputs: s.inputs, expansion: s.over(coefficients.Rows, coefficients)}
}

// calibrate returns the link that suits a machine's outputs for the
// held-out rows and, if those are few, for each training row when it is left out.
func (s *system) calibrate(m *Machine) (*score.Link, error) {
	s.status, s.fraction = "calibrating the probabilities", 0
	lo, hi := s.heldOut(min(mostCalibrating, max(mostJudging/4, 200000/s.Outputs)))
	means, err := s.at(m.expansion, s.z.slice(lo, hi))
	if err != nil {
		return nil, err
	}
	if s.leavesOut(s.setting) {
		learning := s.all.top(s.learning)
		u, err := s.factor(m.expansion, s.alpha, learning.weights)
		if err != nil {
			return nil, err
		}
		means.Data = append(s.leaveOneOut(u, learning.less(m.Offset), m.coefficients).Data, means.Data...)
		lo, means.Rows = 0, hi
	}
	counts := s.all.y.Slice(lo, hi).Clone()
	for i, w := range s.all.weights[lo:hi] {
		floats.Add(means.Row(i), m.Offset)
		floats.Scale(w/s.unit, counts.Row(i))
	}
	link := score.FitLink(means.Data, counts.Data, s.Outputs)
	return &link, s.poll()
}
