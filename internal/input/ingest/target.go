package ingest

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// fewClasses is the most whole numbers that need no other sign to be classes.
const fewClasses = 10

// The names of targets that hold classes, and those that say nothing of what they hold.
var (
	className = regexp.MustCompile(`(?i)(class|label|category|cluster|type|species|digit|letter|topic|code|[ _.]id)$`)
	plainName = regexp.MustCompile(`(?i)^(y|target|labels?|classes|targets|output|response|(column |v|x)?\d+)$`)
)

// takeTargets decides between classes and values.
func (r *reading) takeTargets() error {
	set, c := r.set, r.targets[0]
	set.Labels = make([]int32, r.table.Rows)
	var measured []data.Column
	for _, c := range r.targets {
		// A few doses or sizes are classes, with their units in their names.
		if c.Text && (c.Mode != table.Guess || len(c.Words) <= fewClasses || c.Unit() == "") {
			break
		}
		column, err := r.measure(c)
		if err != nil {
			return err
		}
		measured = append(measured, column)
	}
	var reason string
	var counts map[float64]int
	var err error
	switch {
	case c.Text:
		reason, err = "classes", r.takeWords(c)
	case len(r.Targets) == 0 && r.takeOneHot():
		reason = "one of the classes, which are one-hot"
	default:
		counts, reason = r.classesAmong(c)
		if counts != nil {
			takeNumbered(set, c, counts)
			break
		}
		takeValues(set, r.targets, namesOf(r.targets))
		hasNotation := func(c data.Column) bool { return len(c.Marks) > 0 || c.Notation.Unit != "" }
		if slices.ContainsFunc(measured, hasNotation) {
			set.TargetColumns = measured
		}
	}
	if err != nil {
		return err
	}
	for _, c := range r.targets {
		r.decide(c, data.Target, reason)
	}
	first := slices.Index(set.Labels, data.Unlabelled)
	left := len(set.Labelled())
	switch {
	case left == 0:
		return fmt.Errorf("the target %q has no values; name another column in File.Target", c.Name)
	case len(set.Classes) == 1 || len(r.targets) == 1 && !c.Text && c.Low == c.High:
		return fmt.Errorf("the target %q is the same in every row, so there is nothing to learn; "+
			"name another column in File.Target", c.Name)
	case first >= 0:
		note(set, "rows without a target are left out: %d, the first being %s", len(set.Labels)-left, c.Where(first))
	}
	return nil
}

func (r *reading) takeWords(c *table.Column) error {
	levels, codes := levelsOf(c)
	n := len(levels)
	if n > maxLevels || !c.Literal && !c.Declared && n > manyLevels && 2*n > r.table.Rows {
		return fmt.Errorf("the target %q has %d different words in %d rows, such as %.40q, so it is hardly classes; "+
			"name another column in File.Target, or this one in File.Numbers or Categories (up to %d classes)",
			c.Name, n, r.table.Rows, levels[0], maxLevels)
	}
	if !c.Literal && !c.Declared && hasCodesLikeNA(c) {
		return fmt.Errorf("%s: the target %q is NA, which among codes such as %q may be a class or mean missing; "+
			`name the column in File.Categories, or list "NA" in File.Missing`,
			c.Where(c.FirstRow(slices.Index(c.Words, "NA"))), c.Name, levels[0])
	}
	r.set.Target, r.set.Classes = c.Name, levels
	takeLabels(r.set, input{Column: c, codes: codes})
	r.noteSpellings(c.Name, levels)
	return nil
}

// hasCodesLikeNA reports whether a column has NA and other pairs of capitals, and no words in lower case or answers.
func hasCodesLikeNA(c *table.Column) bool {
	isPair := func(word string) bool { return len(word) == 2 && word != "NA" && unicode.IsUpper(rune(word[1])) }
	isWord := func(word string) bool {
		return word != strings.ToUpper(word) || word == "YES" || len(word) == 1 && word != "?"
	}
	return slices.Contains(c.Words, "NA") && slices.ContainsFunc(c.Words, isPair) &&
		!slices.ContainsFunc(c.Words, isWord)
}

// takePositive finds the class that File.Positive names.
func (r *reading) takePositive() error {
	classes := r.set.Classes
	at := indexOf(classes, looseLevel)(r.Positive)
	switch {
	case r.Positive == "":
		return nil
	case len(classes) != 2:
		return fmt.Errorf("File.Positive names one of two classes, but the target %q has %d; leave it out",
			r.targets[0].Name, len(classes))
	case at < 0:
		return fmt.Errorf("File.Positive is %q, but the classes are %s; give one of those", r.Positive,
			listFew(quoted(classes)))
	}
	r.set.Positive = classes[at]
	return nil
}

func takeLabels(set *data.Set, in input) {
	for i := range set.Labels {
		set.Labels[i] = data.Unlabelled
		if level := in.value(i); level >= 0 {
			set.Labels[i] = int32(level)
		}
	}
}

// takeOneHot takes the columns of an array that has a single 1 in each row for classes.
func (r *reading) takeOneHot() bool {
	labels := make([]int32, len(r.set.Labels))
	for i := range labels {
		ones := 0
		for j, c := range r.targets {
			if x := c.At(i); x == 1 {
				labels[i], ones = int32(j), ones+1
			} else if x != 0 {
				return false
			}
		}
		if ones != 1 || len(r.targets) == 1 {
			return false
		}
	}
	r.set.Target, r.set.Labels = strings.TrimSuffix(r.targets[0].Name, "1"), labels
	for j := range r.targets {
		r.set.Classes = append(r.set.Classes, strconv.Itoa(j))
	}
	return true
}

// classesAmong returns the rows of each number if the numbers are classes, and either way the reason.
func (r *reading) classesAmong(c *table.Column) (counts map[float64]int, reason string) {
	const (
		toValues  = "; File.Numbers makes it a regression"
		toClasses = "; File.Categories makes it classes"
		most      = 1000
		alphabet  = 30 // the most even sets of rows that are classes under any name
	)
	if len(r.targets) > 1 || len(r.Targets) > 0 || r.namedAsNumbers(c) {
		return nil, "values"
	}
	counts, whole := map[float64]int{}, true
	for _, y := range c.Exact {
		if math.IsNaN(y) {
			continue
		}
		counts[y]++
		if len(counts) > most {
			return nil, "values"
		}
		whole = whole && y == math.Trunc(y)
	}
	n, rows := len(counts), len(c.Exact)-c.Missing
	var sizes []int
	for _, y := range slices.Sorted(maps.Keys(counts)) {
		sizes = append(sizes, counts[y])
	}
	madeUp := r.labels != nil || r.table.Sparse // its name may be "label" whatever it holds
	named := className.MatchString(c.Name) && (c.Name != "label" || !madeUp) || r.table.Pixels != nil
	numbered := (c.Low == 0 || c.Low == 1) && c.High < float64(2*n)
	even := n > 0 && slices.Min(sizes) >= 5 && slices.Max(sizes) <= 2*slices.Min(sizes)
	likeCounts := n <= manyLevels && (n > fewClasses || n > 6 && c.Low == 0) && c.High-c.Low < float64(2*n)
	switch {
	case n == 2:
		return counts, "classes, since it has two values" + toValues
	case !whole || n == 0:
		return nil, "values"
	case c.Declared:
		return nil, "values, as the file declares" + toClasses
	case named && 2*n <= rows:
		return counts, "classes, since it is a label of whole numbers" + toValues
	case likeCounts && tapers(sizes, c.Low == 0):
		return nil, "values, since its whole numbers thin out as counts do" + toClasses
	case n <= fewClasses && (2*n <= rows || c.Low >= 0 && c.High <= 9 && n < rows):
		return counts, fmt.Sprintf("classes, since it has only %d whole numbers", n) + toValues
	case numbered && plainName.MatchString(c.Name) && (even || n <= manyLevels && 2*n <= rows):
		return counts, fmt.Sprintf("classes, since it numbers %d sets of rows", n) + toValues
	case numbered && even && n <= alphabet:
		reason = fmt.Sprintf("classes, since it numbers %d even sets of rows", n) + toValues
	default:
		counts, reason = nil, fmt.Sprintf("values, since it has %d different whole numbers", n)+toClasses
	}
	if numbered && (even || n <= manyLevels) { // it could be either
		note(r.set, "the target %q is taken for %s", c.Name, reason)
	}
	return counts, reason
}

// tapers reports whether sizes rise to one peak and then fall to a thin tail, within chance. Zeros may be in excess.
func tapers(sizes []int, fromZero bool) bool {
	if fromZero {
		sizes = sizes[1:]
	}
	peak := slices.Index(sizes, slices.Max(sizes))
	for i := 1; i < len(sizes); i++ {
		rise := float64(sizes[i] - sizes[i-1])
		if i <= peak {
			rise = -rise
		}
		if rise > 3*math.Sqrt(float64(sizes[i]+sizes[i-1])) {
			return false
		}
	}
	last := float64(sizes[len(sizes)-1])
	return float64(sizes[peak]) > 3*last+3*math.Sqrt(last)
}

// takeNumbered makes classes of numbers, in order, each named as the file first spells it.
func takeNumbered(set *data.Set, c *table.Column, counts map[float64]int) {
	values := slices.Sorted(maps.Keys(counts))
	set.Target = c.Name
	for _, y := range values {
		name := c.Spelling(y)
		if name == "" || strings.Contains(name, "000e") { // NumPy writes 1 as 1.000000000000000000e+00
			name = strconv.FormatFloat(y, 'f', -1, 64)
		}
		set.Classes = append(set.Classes, name)
	}
	for i, y := range c.Exact {
		set.Labels[i] = data.Unlabelled
		if class, found := slices.BinarySearch(values, y); found {
			set.Labels[i] = int32(class)
		}
	}
}

// takeValues makes a regression. A row that lacks any of its targets is unlabelled.
func takeValues(set *data.Set, columns []*table.Column, names []string) {
	set.Targets, set.Y = names, make([]float64, 0, len(set.Labels)*len(columns))
	for i := range set.Labels {
		set.Labels[i] = 0
		for _, c := range columns {
			set.Y = append(set.Y, c.Exact[i])
			if math.IsNaN(c.Exact[i]) {
				set.Labels[i] = data.Unlabelled
			}
		}
	}
}
