package data

import (
	"cmp"
	"math"
	"slices"
)

// Use is what a model has done with a row. The greater, the less a score on it is worth.
type Use uint8

// The uses.
const (
	Unseen Use = iota
	Tested
	Validated // it helped to choose the epoch
	Trained
)

// Learned reports whether the row has shaped the model.
func (u Use) Learned() bool { return u > Tested }

// useBits masks the bits of a fingerprint that hold its Use.
const useBits = 0b11

// Fingerprints let a model know the rows of one of its stages again, in whatever file or order.
//
// A rare row is known by its inputs, so its copies are too, whatever their targets. Any
// other is known by its inputs and target, and only if more such rows match than chance would give.
type Fingerprints struct {
	Source  string   `json:"source"` // the stage's Spec.Source
	BuiltIn bool     `json:"built_in,omitempty"`
	Precise []int    `json:"precise,omitempty"` // the columns that are hashed in full
	Owners  []string `json:"owners,omitempty"`  // the identifiers whose values are among Hashes

	Rows   int     `json:"rows"`
	Common int     `json:"common,omitempty"` // how many of those are not rare
	Chance float64 `json:"chance,omitempty"` // the share of the learned rows that another equals by chance

	Hashes []uint64 `json:"-"` // ascending, with a Use in the last two bits
}

// Source names a spec's rows and what ties them, whatever its split.
func (s Spec) Source() string { return s.Digest + s.Ties }

// Fingerprints returns those of a split set's parts.
func (s *Set) Fingerprints() Fingerprints {
	spec, c := s.origin.spec, s.origin.content
	if c == nil {
		c = s.contentOf(spec.Digest)
	}
	f := Fingerprints{Source: spec.Source(), BuiltIn: spec.Rows == 0, Precise: c.precise}
	for _, id := range s.origin.owners {
		f.Owners = append(f.Owners, id.Name)
	}
	for use, rows := range [][]int32{Tested: s.withoutGivenTest(s.Test), Validated: s.Validation, Trained: s.Train} {
		add := func(hash uint64) { f.Hashes = append(f.Hashes, hash&^useBits|uint64(use)) }
		for _, row := range rows {
			f.Rows++
			if c.rare[row] {
				add(c.inputs[row])
			} else {
				f.Common++
				add(c.own[row])
			}
			for _, id := range s.origin.owners {
				if key := id.Keys[row]; key != 0 {
					add(id.hash(key))
				}
			}
		}
	}
	// Of a hash's uses, the greatest is kept.
	slices.SortFunc(f.Hashes, func(a, b uint64) int { return cmp.Compare(a^useBits, b^useBits) })
	f.Hashes = slices.CompactFunc(f.Hashes, func(a, b uint64) bool { return a^b <= useBits })
	f.Chance = c.twinShare(slices.Concat(s.Train, s.Validation))
	return f
}

func (id Identifier) hash(key uint64) uint64 { return mix(HashWord(id.Name), key) }

// twinShare returns the share of rows that another of them equals by chance. That is Good and
// Turing's estimate of how often a new row of the same kind will equal one of them.
func (c *content) twinShare(rows []int32) float64 {
	_, common := partition(rows, func(i int) bool { return !c.rare[rows[i]] && c.copies[rows[i]] == 0 })
	_, counts := numbered(keysAt(c.whole, common))
	twins := 0
	for _, count := range counts {
		if count > 1 {
			twins += int(count)
		}
	}
	return float64(twins) / float64(max(len(rows), 1))
}

func (f *Fingerprints) use(hash uint64) Use {
	withoutUse := func(a, b uint64) int { return cmp.Compare(a&^useBits, b&^useBits) }
	at, _ := slices.BinarySearchFunc(f.Hashes, hash, withoutUse)
	if at == len(f.Hashes) || f.Hashes[at]^hash > useBits {
		return Unseen
	}
	return Use(f.Hashes[at] & useBits)
}

// Recognition is what a model has done with a set's rows, a value a row.
type Recognition struct {
	Rows   []Use // with the row itself
	Owners []Use // with any row that has its identifier
}

// Recognise finds the rows of s that some of a model's stages had. The set has the model's columns.
// It is known to hold the rows of any stage whose source is sure.
func (s *Set) Recognise(stages []Fingerprints, sure string) Recognition {
	r := Recognition{make([]Use, len(s.Labels)), make([]Use, len(s.Labels))}
	var keys rowKeys
	for _, f := range stages {
		if keys.inputs == nil || !slices.Equal(keys.precise, f.Precise) {
			keys = s.keys(f.Precise)
		}
		f.recognise(r.Rows, keys, s.Labelled(), f.Source == sure)
		for _, id := range s.Identifiers {
			if !slices.Contains(f.Owners, id.Name) {
				continue
			}
			for row, key := range id.Keys {
				r.Owners[row] = max(r.Owners[row], f.use(id.hash(key)))
			}
		}
	}
	return r
}

// recognise raises the uses of those of rows that f has.
func (f *Fingerprints) recognise(uses []Use, keys rowKeys, rows []int32, sure bool) {
	const negligible = 0.01
	common := make([]Use, len(uses))
	candidates, matched, learned := 0, 0, 0
	for _, row := range rows {
		if use := f.use(keys.inputs[row]); use != Unseen {
			uses[row] = max(uses[row], use)
			continue
		}
		candidates++
		common[row] = f.use(keys.own[row])
		if common[row] == Unseen && f.Chance < negligible {
			common[row] = f.use(mix(keys.whole[row], 0)) // one more copy of it
		}
		if common[row] != Unseen {
			matched++
		}
		if common[row].Learned() {
			learned++
		}
	}
	// The count of chance matches is binomial, with a rate that is itself an estimate.
	n := float64(candidates)
	variance := n * f.Chance * (1 - f.Chance) * (1 + 2*n/float64(max(f.Rows, 1)))
	tooMany := float64(learned) > n*f.Chance+4*math.Sqrt(variance)+1
	sameTable := matched == f.Common && len(rows) <= f.Rows+f.Rows/100+1
	if sure || sameTable || tooMany || f.Chance < negligible {
		for row, use := range common {
			uses[row] = max(uses[row], use)
		}
	}
}

// Count returns how many of rows were learned, and how many others share an identifier with one that was.
func (r Recognition) Count(rows []int32) (learned, related int) {
	for _, row := range rows {
		if r.Rows[row].Learned() {
			learned++
		} else if r.Owners[row].Learned() {
			related++
		}
	}
	return learned, related
}

// Use returns the greater of a row's two uses.
func (r Recognition) Use(row int32) Use { return max(r.Rows[row], r.Owners[row]) }
