package ingest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/data"
	"github.com/hybridnet-go/lab/internal/table"
)

const (
	manyLevels       = 20   // above this, a column needs rows that repeat its values to be a category
	maxGuessedLevels = 1000 // of a category that no setting names
	maxLevels        = 10_000
)

// judge decides about a column that is neither a target nor for the split. One that is left out gives no input.
func (r *reading) judge(c *table.Column) (input, error) {
	told := r.told[c]
	missing := missingIn(c, told == data.Category)
	var reason string
	switch {
	case told == data.Ignored:
		reason = "named in File.Ignore"
	case r.table.Pixels != nil:
		reason = "the images are the inputs"
	case told != "":
	case c.Unlisted:
		reason = "not among the file's @inputs"
	default:
		reason = r.fault(c, missing)
	}
	if reason != "" {
		r.decide(c, data.Ignored, missing, reason)
		return input{}, nil
	}
	if !c.Text {
		if c.Dressed != "" {
			x, _ := c.Number(c.Dressed)
			reason = fmt.Sprintf("%q is read as %v", c.Dressed, x)
		}
		if r.notePlaceholder(c); blurred(c) {
			note(r.set, "%q loses detail, since its numbers agree in their first digits and only seven are kept; subtract their common part in the file", c.Name)
		}
		r.decide(c, data.Number, missing, reason)
		r.set.Columns = append(r.set.Columns, data.Column{Name: c.Name})
		return input{Column: c}, nil
	}
	levels, codes := levelsOf(c, told == data.Category)
	if len(levels) == 0 || len(levels) > maxLevels {
		return input{}, fmt.Errorf("the category %q has %d levels, and may have 1 to %d; name it in File.Ignore", c.Name, len(levels), maxLevels)
	}
	if word := slices.IndexFunc(levels, func(level string) bool { _, ok := c.Number(level); return !ok }); word >= 0 && c.Mode == table.Guess &&
		slices.ContainsFunc(levels, func(level string) bool { _, ok := c.Number(level); return ok }) {
		reason = fmt.Sprintf("it has both numbers and words such as %.40q; if those mean missing, list them in File.Missing", levels[word])
		note(r.set, "%q is a category, since %s", c.Name, reason)
	}
	r.decide(c, data.Category, missing, reason)
	r.noteSpellings(c.Name, levels)
	r.set.Columns = append(r.set.Columns, data.Column{Name: c.Name, Levels: levels})
	return input{c, codes}, nil
}

// fault returns why a column is of no use as an input, if it is not.
func (r *reading) fault(c *table.Column, missing int) string {
	present := r.table.Rows - missing
	words := slices.DeleteFunc(slices.Clone(c.Words), func(word string) bool { return table.IsMark(word, false) })
	switch {
	case r.Height > 0 && !c.Text && identifierName(c.Name) == no: // a pixel
		return ""
	case present == 0:
		return "empty"
	case missing == 0 && !c.Text && c.Min == c.Max && c.Low < c.High:
		return "constant to the seven digits that are kept; subtract its common part in the file"
	case missing == 0 && (len(words) == 1 || !c.Text && c.Min == c.Max):
		return "constant"
	case c.Text && !c.Declared && areDates(words):
		return "dates; File.Time splits by them"
	}
	if reason := r.identifier(c, words, present); reason != "" || !c.Text || c.Declared && len(words) <= maxLevels {
		return reason
	}
	if len(words) > maxGuessedLevels {
		return fmt.Sprintf("%d levels", len(words))
	}
	return ""
}

// missingIn counts a column's missing cells. In a literal one, words such as NA are levels.
func missingIn(c *table.Column, literal bool) int {
	n := c.Missing
	for i, word := range c.Words {
		if !literal && table.IsMark(word, false) {
			n += c.Counts[i]
		}
	}
	return n
}

// levelsOf returns a text column's levels, numbers in their order and before words, and each word's level or NaN.
func levelsOf(c *table.Column, literal bool) (levels []string, codes []float32) {
	type level struct {
		word   int
		number float64
	}
	var order []level
	codes = make([]float32, len(c.Words))
	for i, word := range c.Words {
		if codes[i] = float32(math.NaN()); literal || !table.IsMark(word, false) {
			x, ok := c.Number(word)
			if !ok {
				x = math.Inf(1)
			}
			order = append(order, level{i, x})
		}
	}
	slices.SortFunc(order, func(a, b level) int {
		return cmp.Or(cmp.Compare(a.number, b.number), strings.Compare(c.Words[a.word], c.Words[b.word]))
	})
	for code, l := range order {
		levels, codes[l.word] = append(levels, c.Words[l.word]), float32(code)
	}
	return levels, codes
}

// noteSpellings points out levels that may be one, spelled in two ways.
func (r *reading) noteSpellings(column string, levels []string) {
	seen := map[string]string{}
	for _, level := range levels {
		key := looseLevel(level)
		if other, found := seen[key]; found && len(level) > 1 {
			note(r.set, "%q has both %.40q and %.40q, which are kept apart; if they are the same, spell them alike", column, other, level)
			return
		}
		seen[key] = level
	}
}
