package tpe

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// History is the trials that a search has proposed, numbered from 0. It keeps what
// each proposal would otherwise work out again for all of them. The zero History is empty.
type History struct {
	points []Point
	ranked []int // from the best to the worst; later trials are pending
	scored int

	tried    map[string]bool      // by the points' text
	branches map[string]int       // their numbers, by the text of their settings' names
	branch   []int                // of each trial
	places   map[dimKey][]float64 // of each trial, as far as they have been asked for
}

// Rank tells h the order of its first trials, from the best to the worst, and how many of those have a score;
// the others failed. Trials that are not ranked yet count among the bad, which spreads a round out.
// The order must not be changed before the next call.
func (h *History) Rank(order []int, scored int) { h.ranked, h.scored = order, scored }

func (h *History) add(p Point) {
	if h.points == nil {
		h.tried = map[string]bool{}
		h.branches = map[string]int{}
		h.places = map[dimKey][]float64{}
	}
	names := p.names()
	if _, known := h.branches[names]; !known {
		h.branches[names] = len(h.branches)
	}
	h.points = append(h.points, p)
	h.branch = append(h.branch, h.branches[names])
	h.tried[p.text()] = true
}

// names is the same for the trials of one branch, and text for equal trials.
func (p Point) names() string { return fmt.Sprintf("%q", slices.Sorted(maps.Keys(p))) }
func (p Point) text() string  { return fmt.Sprintf("%#v", p) }

// placesIn returns where each trial lies in d's unit interval, or NaN if it has no value that d could take.
func (h *History) placesIn(d Dim) []float64 {
	key := d.key()
	places := h.places[key]
	for _, p := range h.points[len(places):] {
		u, ok := d.place(p)
		if !ok {
			u = math.NaN()
		}
		places = append(places, u)
	}
	h.places[key] = places
	return places
}

// A group is the trials that a proposal learns from: all of a history's, or those of one branch.
type group struct {
	trials         []int // the ranked in their order, and then the pending
	ranked, scored int   // how many
}

func (h *History) all() group {
	trials := append(make([]int, 0, len(h.points)), h.ranked...)
	for pending := len(h.ranked); pending < len(h.points); pending++ {
		trials = append(trials, pending)
	}
	return group{trials, len(h.ranked), h.scored}
}
