package data

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

// After returns a split set as a model's later stage must have it: the rows of the earlier stages
// keep their parts, so none that was learned is scored. The notes say what that changed.
// A stage on the same source had the same split, and the built-in sets keep theirs.
func (s *Set) After(stages []Fingerprints) (_ *Set, notes []string, err error) {
	spec := s.origin.spec
	stages = slices.DeleteFunc(slices.Clone(stages), func(f Fingerprints) bool {
		return f.Source == spec.Source() || f.BuiltIn && spec.Rows == 0
	})
	if len(stages) == 0 {
		return s, nil, nil
	}
	known := s.Recognise(stages, "")
	if s.Times != nil {
		clear(known.Owners) // a split in time is meant to share them
	}
	rows := s.Labelled()
	if !slices.ContainsFunc(rows, func(row int32) bool { return known.Use(row) != Unseen }) {
		return s, nil, nil
	}
	out, err := s.origin.whole.split(spec, s.origin.official, &known)
	if err != nil {
		return nil, nil, err
	}
	return out, out.earlierNotes(known), nil
}

// earlierNotes counts the rows that earlier stages learned from, in the parts that they have now.
func (s *Set) earlierNotes(known Recognition) (notes []string) {
	rows := s.Labelled()
	learned, related := known.Count(rows)
	named, namedRelated := known.Count(s.Test)
	if learned > named {
		notes = append(notes, fmt.Sprintf("rows that an earlier stage learned from are kept out of the test "+
			"rows: %d of %d", learned-named, len(rows)))
	}
	if related > namedRelated {
		notes = append(notes, fmt.Sprintf("rows that share an identifier with those that an earlier stage learned "+
			"from are kept out of the test rows: %d of %d",
			related-namedRelated, len(rows)))
	}
	if named+namedRelated > 0 {
		notes = append(notes, fmt.Sprintf("possible leakage: %d of the %d test rows, which are given and so are all scored, "+
			"are rows that an earlier stage learned from or share an identifier with one",
			named+namedRelated, len(s.Test)))
	}
	_, trained := partition(s.Validation, func(i int) bool { return known.Use(s.Validation[i]) == Trained })
	if len(trained) > 0 {
		notes = append(notes, fmt.Sprintf("possible leakage: %d of the %d validation rows, which are given, "+
			"are rows that an earlier stage trained on",
			len(trained), len(s.Validation)))
	}
	return notes
}

// keepParts moves each known row, and its group, to the part that it had. A part that is given stays whole,
// and one that is None stays empty.
// In a split by time no row can move, so one that must not be scored is left out.
func (s *Set) keepParts(known *Recognition) error {
	uses := s.groupUses(known)
	parts := [...][]int32{Tested: s.Test, Validated: s.Validation, Trained: s.Train}
	fixed := [len(parts)]bool{Tested: !s.origin.drawsTest(), Validated: !s.origin.drawsValidation()}
	var kept [len(parts)][]int32
	for drawn, rows := range parts {
		for _, row := range rows {
			part := uses[row]
			switch {
			case part == Unseen || fixed[drawn], (fixed[part] || s.Times != nil) && part <= Use(drawn):
				part = Use(drawn)
			case s.Times != nil:
				continue
			case fixed[part]:
				part = Trained
			}
			kept[part] = append(kept[part], row)
		}
	}
	// A part that the old rows leave empty is drawn from those that may be in it.
	for _, part := range []Use{Tested, Validated, Trained} {
		if len(kept[part]) == 0 && !fixed[part] && s.Times == nil {
			s.refill(kept[:], part, uses, fixed[:])
		}
	}
	for _, rows := range kept {
		slices.Sort(rows)
	}
	s.Test, s.Validation, s.Train = kept[Tested], kept[Validated], kept[Trained]
	if !s.filled() {
		return fmt.Errorf("an earlier stage learned from so many of its rows, or from rows tied to them, "+
			"that %d are left to test on and %d to validate on; "+
			"give data that also has the stage's own test and validation rows, or new ones",
			len(s.Test), len(s.Validation))
	}
	return nil
}

// refill draws an empty part from the largest of the others that has rows fit for it.
func (s *Set) refill(kept [][]int32, part Use, uses []Use, fixed []bool) {
	fraction := [...]float64{Tested: DefaultTest, Validated: DefaultValidation, Trained: 1 - DefaultValidation}[part]
	var from Use
	var unfit, fit []int32
	for other, rows := range kept {
		left, taken := partition(rows, func(i int) bool { return uses[rows[i]] <= part })
		if !fixed[other] && len(taken) > len(fit) {
			from, unfit, fit = Use(other), left, taken
		}
	}
	spare := 1
	if len(unfit) > 0 {
		spare = 0
	}
	slices.Sort(fit)
	k := max(int(fraction*float64(len(fit))), 1)
	fit, kept[part] = s.take(fit, fraction, k, spare, random.New(s.origin.spec.Seed, fmt.Sprint("split/refill ", part)))
	kept[from] = append(unfit, fit...)
}

// groupUses gives each row the greatest use of its group.
func (s *Set) groupUses(known *Recognition) []Use {
	uses, ofGroups := make([]Use, len(s.Labels)), map[uint64]Use{}
	for row := range uses {
		uses[row] = known.Use(int32(row))
	}
	if s.byHash == nil {
		return uses
	}
	for row, key := range s.byHash.keys {
		if uses[row] != Unseen {
			ofGroups[key] = max(ofGroups[key], uses[row])
		}
	}
	for row, key := range s.byHash.keys {
		uses[row] = ofGroups[key]
	}
	return uses
}
