package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

// The fractions of a bare source's split.
const (
	DefaultTest       = 0.1
	DefaultValidation = 0.2
)

// Sizes returns how many rows the spec puts in each part, for a set of the given
// size whose last official rows are its official test set. Only a part that is None may be empty.
// A split by content, groups or times comes only near these sizes.
func (s Spec) Sizes(rows, official int) (train, validation, test int, err error) {
	test = s.testSize(rows, official)
	rest := rows - test
	validation = s.validationSize(rest)
	train = rest - validation
	shared := rows
	if s.rotatesValidation() {
		shared = rest
	}
	switch {
	case rows < 2:
		err = fmt.Errorf("%s has only one row, and a model needs two or more", s.Name)
	case s.Folds > shared:
		err = fmt.Errorf("Split.Folds is %d, but %s has only %d rows to share among them; lower it",
			s.Folds, s.Name, shared)
	case test < 1 && s.Test != None:
		err = fmt.Errorf("Split.Test is %v, which leaves none of %s's %d rows to test on; "+
			"raise it, or set it to None", s.Test, s.Name, rows)
	case rest < 2:
		err = fmt.Errorf("Split.Test is %v, which leaves %d of %s's %d rows for training and validation; lower it",
			s.Test, rest, s.Name, rows)
	case validation < 1 && s.Validation != None:
		err = fmt.Errorf("Split.Validation is %v, which leaves none of %s's %d rows outside the test set to validate "+
			"on; raise it, or set it to None", s.Validation, s.Name, rest)
	case train < 1:
		err = fmt.Errorf("Split.Validation is %v, which leaves none of %s's %d rows outside the test set to train "+
			"on; lower it", s.Validation, s.Name, rest)
	}
	return train, validation, test, err
}

func (s Spec) testSize(rows, official int) int {
	switch {
	case s.Test == None:
		return 0
	case s.rotatesTest():
		return s.foldSize(rows)
	case s.Test == 0:
		return max(official, s.TestRows)
	}
	return int(math.Round(s.Test * float64(rows)))
}

// validationSize is given the number of rows outside the test set.
func (s Spec) validationSize(rows int) int {
	switch {
	case s.Validation == None:
		return 0
	case s.rotatesValidation():
		return s.foldSize(rows)
	case s.ValidationRows > 0:
		return s.ValidationRows
	}
	return int(math.Round(s.Validation * float64(rows)))
}

// SameSplit reports whether two specs of one source put the same rows in each part, before PerClass narrows one.
func (s Spec) SameSplit(t Spec) bool {
	return s.Test == t.Test && s.Validation == t.Validation && s.Seed == t.Seed && s.Folds == t.Folds &&
		s.Fold == t.Fold
}

// origin is how a split set was made.
type origin struct {
	whole    *Set
	spec     Spec
	official int
	content  *content     // nil if the split had no need of it
	owners   []Identifier // whose rows it kept together
}

// givenTest reports whether the test rows are named by a file or official, and not drawn.
func (o origin) givenTest() bool { return o.spec.Test == 0 && !o.spec.rotatesTest() }

func (o origin) givenValidation() bool {
	return o.spec.ValidationRows > 0 && o.spec.Validation != None && !o.spec.rotatesValidation()
}

func (o origin) drawsTest() bool       { return o.spec.Test != None && !o.givenTest() }
func (o origin) drawsValidation() bool { return o.spec.Validation != None && !o.givenValidation() }

// GivenTest reports whether a split set's test rows are named by its user or official, and not drawn.
func (s *Set) GivenTest() bool { return s.origin.givenTest() }

// Split returns a set that shares s's rows and has the parts that spec draws,
// each in ascending order. The last official rows of s are its official test set.
func (s *Set) Split(spec Spec, official int) (*Set, error) {
	return cmp.Or(s.origin.whole, s).split(spec, official, nil)
}

// split is Split of an unsplit set, of which a model may know some rows.
func (s *Set) split(spec Spec, official int, known *Recognition) (*Set, error) {
	out := *s
	out.Scaling = spec.Scaling
	out.origin = origin{whole: s, spec: spec, official: official}
	if spec.Test == None && spec.TestRows > 0 {
		if err := out.poolTest(); err != nil {
			return nil, err
		}
	}
	notes, err := out.groupByContent()
	if err != nil {
		return nil, err
	}
	if err := out.divide(spec, official); err != nil {
		return nil, err
	}
	if known != nil && out.filled() {
		if err := out.keepParts(known); err != nil {
			return nil, err
		}
	}
	if spec.ByContent {
		notes = append(notes, out.leaveOutCopies()...)
	}
	if !out.filled() {
		return nil, out.unfilled(notes)
	}
	if spec.PerClass > 0 {
		notes = append(notes, out.keepPerClass(spec)...)
	}
	if err := out.checkWeights(); err != nil {
		return nil, err
	}
	if spec.Rows > 0 {
		notes = slices.Concat(out.Leaks(), out.spans(), notes, out.absentClasses())
	}
	out.Notes = append(notes, s.Notes...)
	return &out, nil
}

// groupByContent prepares a split by content, if the spec asks for one, by finding the rows that belong together.
func (s *Set) groupByContent() (notes []string, err error) {
	o := &s.origin
	if !o.spec.ByContent {
		return nil, nil
	}
	o.content = s.contentOf(o.spec.Digest)
	if s.Times != nil || o.givenTest() && o.givenValidation() {
		return nil, nil
	}
	t, err := s.tie(o.content)
	if err == nil {
		groups, _ := t.joined.measure(t.rows)
		s.byHash = &hashSplit{set: o.whole, keys: t.groupKeys(o.content), groups: groups, tied: 10*groups <= 9*len(t.rows)}
		o.owners, notes = t.owners, t.notes
	}
	if !o.drawsTest() && !o.drawsValidation() {
		// The model still learns whose rows it had, but no group is too large where nothing is drawn.
		return nil, nil
	}
	return notes, err
}

// filled reports whether each part has rows, unless it is None.
func (s *Set) filled() bool {
	spec := s.origin.spec
	return len(s.Train) > 0 &&
		(len(s.Validation) > 0 || spec.Validation == None) &&
		(len(s.Test) > 0 || spec.Test == None)
}

func (s *Set) unfilled(notes []string) error {
	notes = append(notes, "look at the column that File.Group, Time or Part names, or use fewer Split.Folds")
	return fmt.Errorf("too few groups, times or rows to fill the split, "+
		"which has %d training, %d validation and %d test rows; %s",
		len(s.Train), len(s.Validation), len(s.Test), strings.Join(notes, "; "))
}

// divide draws the parts. The draws have a stream each, so the test rows do not depend on Validation.
func (s *Set) divide(spec Spec, official int) error {
	rows := s.Labelled()
	_, validation, test, err := spec.Sizes(len(rows), official)
	if err != nil {
		return err
	}
	named := func(p Part) (left, taken []int32) {
		return partition(rows, func(i int) bool { return s.Parts[rows[i]] == p })
	}
	switch {
	case spec.Test == None:
	case spec.TestRows > 0:
		rows, s.Test = named(Testing)
	case spec.ValidationRows > 0 && spec.Folds > 0 && s.Times != nil:
		return fmt.Errorf("%s names its validation rows and no test rows, so it has no folds in time; "+
			"leave out File.Part or Split.Folds", spec.Name)
	case spec.ValidationRows > 0:
		free, fixed := named(Validating)
		test = min(test, len(free))
		rows, s.Test = s.takeTest(free, spec, min(spec.Test*float64(len(rows))/float64(len(free)), 1), test)
		rows = slices.Sorted(slices.Values(append(rows, fixed...)))
	case s.origin.givenTest():
		rows, s.Test = rows[:len(rows)-test], slices.Clone(rows[len(rows)-test:])
	default:
		rows, s.Test = s.takeTest(rows, spec, spec.Test, test)
	}
	if s.Groups != nil || s.Times != nil { // the test rows were not as many as asked for
		validation = max(int(math.Round(spec.Validation*float64(len(rows)))), 1)
	}
	stream := "split/validation"
	if s.byHash != nil && spec.rotatesTest() { // or every fold would validate on the same rows
		stream = fmt.Sprint(stream, " ", spec.Fold)
	}
	switch {
	case spec.Validation == None:
		s.Train = rows
	case len(rows) < 2:
	case spec.rotatesValidation():
		s.Train, s.Validation = s.fold(rows, spec)
	case spec.ValidationRows > 0:
		s.Train, s.Validation = named(Validating)
	default:
		s.Train, s.Validation = s.take(rows, spec.Validation, validation, 1, random.New(spec.Seed, stream))
	}
	return nil
}

// Labelled returns the numbers of the rows that have a target.
func (s *Set) Labelled() []int32 {
	rows := make([]int32, 0, len(s.Labels))
	for i, label := range s.Labels {
		if label != Unlabelled {
			rows = append(rows, int32(i))
		}
	}
	return rows
}

func (s *Set) takeTest(rows []int32, spec Spec, fraction float64, k int) (left, taken []int32) {
	if spec.rotatesTest() {
		return s.fold(rows, spec)
	}
	return s.take(rows, fraction, k, 2, random.New(spec.Seed, "split/test"))
}

// take takes a fraction of rows, which is about k: the latest, whole groups of which spare are left, or any.
func (s *Set) take(rows []int32, fraction float64, k, spare int, r *random.Stream) (left, taken []int32) {
	switch {
	case len(rows) == 0:
		return nil, nil
	case s.Times != nil:
		return s.window(rows, len(rows)-k, len(rows))
	case s.byHash != nil:
		return s.byHash.take(rows, fraction, spare, r)
	case s.Groups != nil:
		return s.shuffledGroups(rows, r).draw(k, spare)
	}
	return s.draw(rows, k, r)
}

// draw takes k of rows at random, each class in proportion. Both results keep the order of rows.
func (s *Set) draw(rows []int32, k int, r *random.Stream) (left, taken []int32) {
	counts := make([]int, max(len(s.Classes), 1))
	for _, row := range rows {
		counts[s.Labels[row]]++
	}
	wanted := apportion(counts, len(rows), k, r)
	left, taken = make([]int32, 0, len(rows)-k), make([]int32, 0, k)
	// Selection sampling (Knuth's algorithm S) within each class makes every subset equally likely.
	for _, row := range rows {
		c := s.Labels[row]
		if r.IntN(counts[c]) < wanted[c] {
			taken = append(taken, row)
			wanted[c]--
		} else {
			left = append(left, row)
		}
		counts[c]--
	}
	return left, taken
}

// apportion shares k places among classes whose counts sum to n. Each gets
// k·count/n rounded down, and the places left go to the largest remainders,
// ties by lot. A class gives up its last row only when no other can round up.
func apportion(counts []int, n, k int, r *random.Stream) []int {
	shares := make([]int, len(counts))
	claims := make([]int64, len(counts))
	spare := k
	for c, count := range counts {
		exact := int64(k) * int64(count)
		shares[c], claims[c] = int(exact/int64(n)), exact%int64(n)
		if claims[c] > 0 && shares[c]+1 < count {
			claims[c] += int64(n)
		}
		spare -= shares[c]
	}
	order := r.Perm(len(counts))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(claims[b], claims[a]) })
	for _, c := range order[:spare] {
		shares[c]++
	}
	return shares
}
