package nn

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Nyström maps need two kinds of upkeep between steps: an exact one is factored
// again as its landmarks move, and any may have its landmarks drawn again.

// site is what a Nyström map sees from within other layers.
type site struct {
	scope     random.Scope
	rows      Rows
	landmarks compute.Matrix // as its own inputs
	first     int            // where its landmarks start among those of the outermost layer
	moving    bool           // whether learning changes them
}

// visit calls f for each Nyström map within l.
func visit(d compute.Device, l Layer, learn bool, at site, f func(*nystrom, site) error) error {
	switch l := l.(type) {
	case *nystrom:
		return f(l, at)
	case *learnedLandmarks:
		at.landmarks, at.moving = l.t.Value, learn
		return visit(d, l.inner, learn, at, f)
	case *bandwidth:
		if l.Landmarks() > 0 {
			at.rows, at.landmarks, at.moving = scaledRows{at.rows, l}, l.apply(d, at.landmarks), at.moving || learn
			return visit(d, l.inner, learn, at, f)
		}
	case *parallel:
		for i, b := range l.branches {
			part, first := at, l.firstLandmark(i)
			part.scope, part.first, part.landmarks = BranchScope(at.scope, i), at.first+first, at.landmarks.Slice(first,
				first+Landmarks(b))
			if err := visit(d, b, learn, part, f); err != nil {
				return err
			}
		}
	}
	return nil
}

type scaledRows struct {
	Rows
	by *bandwidth
}

func (r scaledRows) Inputs(d compute.Device, raw []float64) (compute.Matrix, error) {
	x, err := r.Rows.Inputs(d, raw)
	if err != nil {
		return x, err
	}
	return r.by.apply(d, x), nil
}

// Refactor factors again the exact maps of s whose landmarks have been moving,
// if so many steps into an epoch is their time. Step 0 is the time of all. It reports whether any was due.
func (s Stack) Refactor(d compute.Device, step int) (done bool, err error) {
	due := func(l *nystrom) bool { return l.Exact && step%l.Refresh == 0 }
	moving := false
	for i, level := range s {
		if anyPart(level.Layer, due) && (moving || level.Learn) {
			if err := s.refactor(d, i, moving, due); err != nil {
				return done, err
			}
			done = true
		}
		moving = moving || level.Learn && (Learns(level.Layer) || Redraws(level.Layer))
	}
	return done, nil
}

func (s Stack) refactor(d compute.Device, i int, moving bool, due func(*nystrom) bool) error {
	arena := &compute.Arena{Device: d}
	defer arena.Close()
	at := site{moving: moving}
	if s[i].Anchors.Present() {
		at.landmarks = s[:i].Apply(arena, s[i].Anchors)
	}
	return visit(arena, s[i].Layer, s[i].Learn, at, func(l *nystrom, at site) error {
		if !due(l) || !at.moving {
			return nil
		}
		return l.factor(arena, at.landmarks, l.pinned() || l.Rank > 0)
	})
}

// Redraws reports whether l ever draws its landmarks again.
func Redraws(l Layer) bool { return anyPart(l, func(l *nystrom) bool { return l.Redraw > 0 }) }

// RedrawsAfter reports whether l draws landmarks again when so many epochs are done.
func RedrawsAfter(l Layer, epochs int) bool {
	return anyPart(l, func(l *nystrom) bool { return l.redrawsAfter(epochs) })
}

func (l *nystrom) redrawsAfter(epochs int) bool { return l.Redraw > 0 && epochs%l.Redraw == 0 }

// Redraw replaces those of l's raw landmarks that are due when so many epochs are done.
func Redraw(d compute.Device, l Layer, scope random.Scope, rows Rows, raw []float64, epochs int) error {
	arena := &compute.Arena{Device: d}
	defer arena.Close()
	old, err := rows.Inputs(arena, raw)
	if err != nil {
		return err
	}
	return visit(arena, l, true, site{scope: scope, rows: rows, landmarks: old}, func(l *nystrom, at site) error {
		if !l.redrawsAfter(epochs) {
			return nil
		}
		s := sampler{l, arena, at.scope.Stream(fmt.Sprintf("landmarks after %d", epochs)), at.rows}
		drawn, landmarks, err := l.choose(arena, s.rng, at.rows)
		if err != nil {
			return err
		}
		copy(raw[at.first*len(drawn)/l.Count:], drawn)
		switch {
		case l.Exact:
			return l.factor(arena, landmarks, l.Carry)
		case l.Carry:
			return s.carry(at.landmarks, landmarks)
		}
		return nil
	})
}

// carry sets W to what changes the features of a pool of rows least, in the sum of
// squares: with K and K′ their kernel values at the old and new landmarks, it solves
//
//	(K′ᵀK′ + εI)·W′ = K′ᵀ·K·W.
func (s sampler) carry(old, landmarks compute.Matrix) error {
	x, err := s.rows.Inputs(s.d, s.rows.Raw(s.candidates()))
	if err != nil {
		return err
	}
	w := s.mix.w.Value
	features := s.d.Alloc(x.Rows, w.Cols)
	s.d.Product(compute.Product{C: features, A: s.Kernel.Gram(s.d, x, old), B: w})
	k := fetch(s.d, s.Kernel.Gram(s.d, x, landmarks))
	var normal mat.SymDense // in float64, since it squares K′'s condition number
	var carried mat.Dense
	normal.SymOuterK(1, k.T())
	carried.Mul(k.T(), fetch(s.d, features))
	if !Finite(mat.Trace(&normal)) {
		return ErrNotFinite
	}
	Solve(Cholesky(&normal, eigenFloor*eigenFloor*mat.Trace(&normal)), &carried)
	s.d.Write(w, Narrow(&carried))
	return nil
}

// HasExact reports whether Refactor could have anything to do.
func (s Stack) HasExact() bool {
	return slices.ContainsFunc(s,
		func(l Level) bool { return anyPart(l.Layer, func(l *nystrom) bool { return l.Exact }) })
}
