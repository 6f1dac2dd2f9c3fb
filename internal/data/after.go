package data

import (
	"context"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/random"
)

// After returns a split set as a model's later stage must have it: the rows of the earlier stages
// keep their parts, so none that was learned is scored. The notes say what that changed.
// A stage on the same source had the same split, and the built-in sets keep theirs.
func (s *Set) After(stages []Fingerprints) (_ *Set, notes []string, err error) {
	spec := s.made.spec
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
	out, err := s.made.whole.split(spec, s.made.official, &known)
	if err != nil {
		return nil, nil, err
	}
	learned, related := known.Count(rows)
	named, namedRelated := known.Count(out.Test)
	if n := learned - named; n > 0 {
		notes = append(notes, fmt.Sprintf("rows that an earlier stage learned from are kept out of the test rows: %d of %d", n, len(rows)))
	}
	if n := related - namedRelated; n > 0 {
		notes = append(notes, fmt.Sprintf("rows that share an identifier with those that an earlier stage learned from are kept out of the test rows: %d of %d", n, len(rows)))
	}
	if n := named + namedRelated; n > 0 {
		notes = append(notes, fmt.Sprintf("possible leakage: %d of the %d test rows, which are given and so are all scored, "+
			"are rows that an earlier stage learned from or share an identifier with one", n, len(out.Test)))
	}
	if n := len(slices.DeleteFunc(slices.Clone(out.Validation), func(row int32) bool { return known.Use(row) != Trained })); n > 0 {
		notes = append(notes, fmt.Sprintf("possible leakage: %d of the %d validation rows, which are given, are rows that an earlier stage trained on", n, len(out.Validation)))
	}
	return out, notes, nil
}

// keepParts moves each known row, and its group, to the part that it had. A part that is given stays whole.
// In a split by time no row can move, so one that must not be scored is left out.
func (s *Set) keepParts(known *Recognition) error {
	spec := s.made.spec
	fixedTest, fixedValidation := s.made.givenTest(), spec.ValidationRows > 0 && !spec.rotatesValidation()
	uses := s.groupUses(known)
	parts := [...][]int32{Tested: s.Test, Validated: s.Validation, Trained: s.Train}
	fixed := [len(parts)]bool{Tested: fixedTest, Validated: fixedValidation}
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
		if len(kept[part]) == 0 && s.Times == nil {
			s.refill(kept[:], part, uses, fixed[:])
		}
	}
	for _, rows := range kept {
		slices.Sort(rows)
	}
	s.Test, s.Validation, s.Train = kept[Tested], kept[Validated], kept[Trained]
	if !s.filled() {
		return fmt.Errorf("an earlier stage learned from so many of its rows, or from rows tied to them, that %d are left to test on and %d to validate on; "+
			"give data that also has the stage's own test and validation rows, or new ones", len(s.Test), len(s.Validation))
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
	fit, kept[part] = s.take(fit, fraction, k, spare, random.New(s.made.spec.Seed, fmt.Sprint("split/refill ", part)))
	kept[from] = append(unfit, fit...)
}

// groupUses gives each row the greatest use of its group.
func (s *Set) groupUses(known *Recognition) []Use {
	uses, ofGroups := make([]Use, len(s.Labels)), map[uint64]Use{}
	for row := range uses {
		uses[row] = known.Use(int32(row))
	}
	if s.lottery == nil {
		return uses
	}
	for row, key := range s.lottery.keys {
		if uses[row] != Unseen {
			ofGroups[key] = max(ofGroups[key], uses[row])
		}
	}
	for row, key := range s.lottery.keys {
		uses[row] = ofGroups[key]
	}
	return uses
}

// Placed returns s with the given validation and test rows, as a model of the spec recorded them. The others are for training.
func (s *Set) Placed(spec Spec, given HeldOut) (*Set, error) {
	out := *s
	out.made, out.lottery, out.Scaling = origin{whole: s, spec: spec, content: s.contentOf("")}, nil, spec.Scaling
	held := make([]bool, len(s.Labels))
	for _, row := range slices.Concat(given.Validation, given.Test) {
		if row < 0 || int(row) >= len(held) || s.Labels[row] == Unlabelled {
			return nil, fmt.Errorf("%s has changed since the model was trained, and lacks its row %d", spec.Name, row)
		}
		held[row] = true
	}
	rows := s.Labelled()
	out.Train, _ = partition(rows, func(i int) bool { return held[rows[i]] })
	out.Validation, out.Test = given.Validation, given.Test
	if spec.PerClass > 0 {
		out.narrow(spec)
	}
	return &out, nil
}

// HeldOut is the numbers of a model's validation and test rows.
type HeldOut struct{ Validation, Test []int32 }

type heldOutKey struct{}

// WithHeldOut returns a context under which a source is opened with a model's parts, in place of those that its split draws.
func WithHeldOut(ctx context.Context, rows HeldOut) context.Context {
	return context.WithValue(ctx, heldOutKey{}, rows)
}

// HeldOutIn returns what WithHeldOut put in ctx.
func HeldOutIn(ctx context.Context) (HeldOut, bool) {
	rows, ok := ctx.Value(heldOutKey{}).(HeldOut)
	return rows, ok
}

// Grown returns the rows at the start or the end of s that are all those of an earlier spec, or nil.
func (s *Set) Grown(earlier Spec) *Set {
	rows, n := s.Labelled(), earlier.Rows
	if n <= 0 || n > len(rows) {
		return nil
	}
	for _, span := range [][2]int{{0, len(s.Labels)}, {0, int(rows[n-1]) + 1}, {int(rows[len(rows)-n]), len(s.Labels)}} {
		old := s.slice(span[0], span[1])
		if _, inputs := old.Digest(); inputs == earlier.Inputs {
			return old
		}
	}
	return nil
}

// slice returns the rows from lo to hi−1, with their values as float32.
func (s *Set) slice(lo, hi int) *Set {
	n, targets := s.Inputs(), len(s.Targets)
	out := &Set{Schema: s.Schema, Labels: s.Labels[lo:hi], Y: s.Y[lo*targets : hi*targets]}
	if s.Pixels != nil {
		out.Pixels = s.Pixels[lo*n : hi*n]
	} else {
		out.Values = s.Values[lo*n : hi*n]
	}
	return out
}
