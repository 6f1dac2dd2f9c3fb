package nn

// Nyström maps need two kinds of upkeep between steps: an exact one is factored
// again as its landmarks move, and any may have its landmarks drawn again.

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// site is what a layer sees from within other layers.
type site struct {
	scope     random.Scope
	rows      Rows
	landmarks func() compute.Matrix // as its own inputs, where they are now
	first     int                   // where its landmarks start among those of the outermost layer
	learn     bool                  // whether the outermost layer is unfrozen
	moving    bool                  // whether learning changes the landmarks
}

// part returns the site of a layer within another, that has the landmarks from lo to hi−1.
func (at site) part(scope random.Scope, lo, hi int) site {
	all := at.landmarks
	at.scope = scope
	at.first += lo
	at.landmarks = func() compute.Matrix { return all().Slice(lo, hi) }
	return at
}

// visitor does the upkeep of one map.
type visitor func(*nystrom, site) error

// visit calls f for each Nyström map within l.
func visit(d compute.Device, l Layer, at site, f visitor) error {
	t := l.Traits()
	if len(t.maps) == 0 {
		return nil
	}
	return t.visit(d, at, f)
}

// hasMap reports whether a Nyström map within l passes a test.
func hasMap(l Layer, test func(*nystrom) bool) bool {
	return slices.ContainsFunc(l.Traits().maps, test)
}

// changes reports whether training changes the function that l is, unless it is frozen.
func changes(l Layer) bool { return Learns(l) || Redraws(l) }

// HasExact reports whether Refactor could have anything to do.
func (s Stack) HasExact() bool {
	exact := func(l *nystrom) bool { return l.Exact }
	return slices.ContainsFunc(s, func(l Level) bool { return hasMap(l.Layer, exact) })
}

// Refactor factors again the exact maps of s whose landmarks have been moving,
// if so many steps into an epoch is their time. Step 0 is the time of all. It reports whether any was due.
func (s Stack) Refactor(d compute.Device, step int) (done bool, err error) {
	due := func(l *nystrom) bool { return l.Exact && step%l.Refresh == 0 }
	moving := false
	for i, level := range s {
		if hasMap(level.Layer, due) && (moving || level.Learn) {
			if err := s.refactor(d, i, moving, due); err != nil {
				return done, err
			}
			done = true
		}
		moving = moving || level.Learn && changes(level.Layer)
	}
	return done, nil
}

func (s Stack) refactor(d compute.Device, i int, moving bool, due func(*nystrom) bool) error {
	arena := &compute.Arena{Device: d}
	defer arena.Close()
	var landmarks compute.Matrix
	if s[i].Anchors.Present() {
		landmarks = s[:i].Apply(arena, s[i].Anchors)
	}
	at := site{landmarks: func() compute.Matrix { return landmarks }, learn: s[i].Learn, moving: moving}
	return visit(arena, s[i].Layer, at, func(l *nystrom, at site) error {
		if !due(l) || !at.moving {
			return nil
		}
		return l.factor(arena, at.landmarks(), l.keepsCentres() || l.Rank > 0)
	})
}

// Redraws reports whether l ever draws its landmarks again.
func Redraws(l Layer) bool { return hasMap(l, func(l *nystrom) bool { return l.Redraw > 0 }) }

// RedrawsAfter reports whether l draws landmarks again when so many epochs are done.
func RedrawsAfter(l Layer, epochs int) bool {
	return hasMap(l, func(l *nystrom) bool { return l.redrawsAfter(epochs) })
}

func (l *nystrom) redrawsAfter(epochs int) bool { return l.Redraw > 0 && epochs%l.Redraw == 0 }

// Redraw replaces those of l's raw landmarks that are due when so many epochs are done.
func Redraw(d compute.Device, l Layer, scope random.Scope, rows Rows, raw []float64, epochs int) error {
	arena := &compute.Arena{Device: d}
	defer arena.Close()
	landmarks, err := rows.Inputs(arena, raw)
	if err != nil {
		return err
	}
	at := site{scope: scope, rows: rows, landmarks: func() compute.Matrix { return landmarks }, learn: true}
	return visit(arena, l, at, func(l *nystrom, at site) error {
		if !l.redrawsAfter(epochs) {
			return nil
		}
		drawn, err := l.redraw(arena, at, epochs)
		if err != nil {
			return err
		}
		copy(raw[at.first*len(drawn)/l.Count:], drawn)
		landmarks, err = rows.Inputs(arena, raw) // for any map above this one
		return err
	})
}

// redraw returns new raw landmarks, and sets W for them.
func (l *nystrom) redraw(d compute.Device, at site, epochs int) (raw []float64, err error) {
	s := sampler{l, d, at.scope.Stream(fmt.Sprintf("landmarks after %d", epochs)), at.rows}
	raw, landmarks, err := l.choose(d, s.rng, at.rows)
	switch {
	case err != nil:
	case l.Exact:
		err = l.factor(d, landmarks, l.Carry)
	case l.Carry:
		err = s.carry(at.landmarks(), landmarks)
	}
	return raw, err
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
	s.d.Product(compute.Product{C: features, A: s.gram(s.d, x, old), B: w})
	k := linalg.Fetch(s.d, s.gram(s.d, x, landmarks))
	var normal mat.SymDense // in float64, since it squares K′'s condition number
	var carried mat.Dense
	normal.SymOuterK(1, k.T())
	carried.Mul(k.T(), linalg.Fetch(s.d, features))
	if !Finite(mat.Trace(&normal)) {
		return linalg.ErrNotFinite
	}
	linalg.SolveRidge(&normal, linalg.EigenFloor*linalg.EigenFloor*mat.Trace(&normal), &carried)
	s.d.Write(w, linalg.Narrow(&carried))
	return nil
}
