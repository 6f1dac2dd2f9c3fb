package ingest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

const (
	manyLevels       = 20   // above this, a column needs rows that repeat its values to be a category
	maxGuessedLevels = 1000 // of a category that no setting names
	maxLevels        = 10_000

	codesReason = "codes, since their zeros matter; File.Numbers makes them numbers"
)

// takeColumn decides about a column that is no target. One that is left out gives no input.
func (r *reading) takeColumn(c *table.Column) (input, error) {
	namedAs := r.namedAs[c]
	var reason string
	switch {
	case c == r.time && (namedAs == data.Ignored || r.table.Pixels != nil || r.Height > 0):
		return input{}, nil
	case c == r.time:
		return r.takeTime()
	case namedAs == data.Ignored:
		reason = "named in File.Ignore"
	case r.table.Pixels != nil:
		reason = "the images are the inputs"
	case namedAs != "":
	case c.Unlisted:
		reason = "not among the file's @inputs"
	case c.Text && !c.Declared && r.Height == 0 && len(c.Words) > 1 && c.HasDates():
		return r.takeDates(c, "")
	case c.Text && !c.Declared && len(c.Words) > 1 && identifierName(c.Name) != surely && c.Unit() != "":
		return r.takeNumber(c)
	default:
		reason = r.whyUnused(c)
	}
	switch {
	case reason != "":
		r.decide(c, data.Ignored, reason)
		return input{}, nil
	case c.Text:
		return r.takeCategory(c)
	}
	return r.takeNumber(c)
}

// takeTime makes the column of File.Time an input too.
func (r *reading) takeTime() (input, error) {
	const firstUnix, lastUnix = 5e8, 2.5e9 // 1985 and 2049
	c, use := r.time, r.decided[r.time].Reason
	if r.set.Calendar {
		return r.takeDates(c, "; "+use)
	}
	column := data.Column{Name: c.Name, Notation: data.Notation{Precise: true, Unit: c.Unit()}}
	if err := convert(c, column); err != nil {
		return input{}, err
	}
	column.Date = c.Low > firstUnix && c.High < lastUnix && column.Notation.Unit == ""
	if column.Date {
		r.set.Calendar, use = true, "dates, in Unix seconds; "+use
	}
	return r.add(input{Column: c}, column, use), nil
}

// add gives the set an input.
func (r *reading) add(in input, column data.Column, reason string) input {
	kind := data.Number
	if column.Levels != nil {
		kind = data.Category
	}
	r.decide(in.Column, kind, reason)
	r.set.Columns = append(r.set.Columns, column)
	return in
}

func (r *reading) takeDates(c *table.Column, more string) (input, error) {
	seconds, notation, err := c.Dates(data.Notation{})
	if err != nil {
		return input{}, err
	}
	first := slices.IndexFunc(seconds, func(x float64) bool { return !math.IsNaN(x) })
	example := strings.TrimSuffix(time.Unix(int64(seconds[first]), 0).UTC().Format(time.DateTime), " 00:00:00")
	reason := "dates"
	if example != c.Words[first] {
		reason = fmt.Sprintf("dates: %q is read as %s", c.Words[first], example)
	}
	c.Convert(seconds)
	notation.Precise = true
	return r.add(input{Column: c}, data.Column{Name: c.Name, Date: true, Notation: notation}, reason+more), nil
}

// measure strips a column of its unit, if it has one, and of the numbers that stand for missing.
func (r *reading) measure(c *table.Column) (column data.Column, err error) {
	column.Name = c.Name
	if c.Text {
		column.Notation.Unit = c.Unit()
		err = convert(c, column)
	}
	switch {
	case err != nil || r.namedAsNumbers(c):
	case c.Target:
		column.Marks, err = cleanTarget(r.set, c, true)
	case r.Height == 0:
		column.Marks = marksIn(c)
		blank(r.set, c, column.Marks)
	}
	return column, err
}

func (r *reading) namedAsNumbers(c *table.Column) bool {
	return r.namedAs[c] == data.Number || slices.Contains(r.Numbers, c.Name)
}

// convert turns the words of dates or measurements into numbers.
func convert(c *table.Column, as data.Column) (err error) {
	var numbers []float64
	if as.Notation.DateForm != "" {
		numbers, _, err = c.Dates(as.Notation)
	} else {
		numbers, err = c.Measures(as.Notation.Unit)
	}
	if err == nil {
		c.Convert(numbers)
	}
	return err
}

func (r *reading) takeNumber(c *table.Column) (input, error) {
	column, err := r.measure(c)
	if err != nil {
		return input{}, err
	}
	var reason string
	if unit := column.Notation.Unit; unit != "" {
		reason = "in " + unit
	} else if c.Formatted != "" {
		x, _ := c.Number(c.Formatted)
		reason = fmt.Sprintf("%q is read as %v", c.Formatted, x)
	}
	column.Notation.Precise = c.Exact != nil && c.Blurred()
	return r.add(input{Column: c}, column, reason), nil
}

func (r *reading) takeCategory(c *table.Column) (input, error) {
	levels, codes := levelsOf(c)
	if len(levels) == 0 || len(levels) > maxLevels {
		return input{}, fmt.Errorf("the category %q has %d levels, and may have 1 to %d; name it in File.Ignore",
			c.Name, len(levels), maxLevels)
	}
	isNumber := func(level string) bool { _, ok := c.Number(level); return ok }
	words := slices.DeleteFunc(slices.Clone(levels), isNumber)
	var reason string
	switch {
	case r.namedAs[c] != "" || c.Declared || len(words) == len(levels):
	case len(words) == 0 && c.Mode == table.Words:
		reason = codesReason
	case len(words) > 0 && c.Mode == table.Guess:
		reason = fmt.Sprintf("it has both numbers and words such as %.40q; if those mean missing, "+
			"list them in File.Missing", words[0])
		note(r.set, "%q is a category, since %s", c.Name, reason)
	}
	r.noteSpellings(c.Name, levels)
	return r.add(input{Column: c, codes: codes}, data.Column{Name: c.Name, Levels: levels}, reason), nil
}

// whyUnused returns why a column is of no use as an input, if it is not.
func (r *reading) whyUnused(c *table.Column) string {
	missing := missingIn(c)
	present := r.table.Rows - missing
	words := slices.DeleteFunc(slices.Clone(c.Words), c.IsMark)
	switch {
	case r.Height > 0 && !c.Text && identifierName(c.Name) == no: // a pixel
		return ""
	case present == 0:
		return "empty"
	case missing == 0 && (len(words) == 1 || !c.Text && c.Low == c.High):
		return "constant"
	}
	reason := r.identifier(c, words, present)
	if reason != "" || !c.Text || c.Declared && len(words) <= maxLevels {
		return reason
	}
	if len(words) > maxGuessedLevels {
		return fmt.Sprintf("%d levels", len(words))
	}
	return ""
}

// missingIn counts a column's missing cells.
func missingIn(c *table.Column) int {
	n := c.Missing
	for i, word := range c.Words {
		if c.IsMark(word) {
			n += c.Counts[i]
		}
	}
	return n
}

// levelsOf returns a text column's levels, numbers in their order and before words, and each word's level or NaN.
func levelsOf(c *table.Column) (levels []string, codes []float32) {
	sizes := map[string]float64{}
	for _, word := range c.Words {
		x, ok := c.Number(word)
		if !ok {
			x = math.Inf(1)
		}
		sizes[word] = x
	}
	compare := func(a, b string) int { return cmp.Or(cmp.Compare(sizes[a], sizes[b]), strings.Compare(a, b)) }
	levels = slices.DeleteFunc(slices.SortedFunc(slices.Values(c.Words), compare), c.IsMark)
	codes = slices.Repeat([]float32{float32(math.NaN())}, len(c.Words))
	for i, word := range c.Words {
		if level, found := slices.BinarySearchFunc(levels, word, compare); found {
			codes[i] = float32(level)
		}
	}
	return levels, codes
}

// noteSpellings points out levels that may be one, spelled in two ways.
func (r *reading) noteSpellings(column string, levels []string) {
	seen := map[string]string{}
	for _, level := range levels {
		key := looseLevel(level)
		other, found := seen[key]
		if found && len(level) > 1 && strings.Trim(level, "0123456789.") != "" {
			note(r.set, "%q has both %.40q and %.40q, which are kept apart; if they are the same, spell them alike",
				column, other, level)
			return
		}
		seen[key] = level
	}
}
