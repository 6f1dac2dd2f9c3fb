package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
)

// strayError reports the first of a column's words.
func (c *Column) strayError() error {
	more := ""
	if c.strays > 1 {
		more = fmt.Sprintf(" (and %d more such cells)", c.strays-1)
	}
	advice := "correct it, list it in File.Missing, or name the column in File.Categories or Ignore"
	_, _, withPoint := parseNumber([]byte(c.stray), '.')
	_, _, withComma := parseNumber([]byte(c.stray), ',')
	if withPoint != withComma {
		advice = "its decimal mark is not the column's, so correct it or set File.Decimal"
	} else if c.firstStray == 0 && c.table.lines != nil {
		advice += "; if the line is no row, set File.Header and Skip"
	}
	return fmt.Errorf("%s: %q is a column of numbers, but has %.40q%s; %s",
		c.Where(c.firstStray), c.Name, c.stray, more, advice)
}

// checkColumns judges the columns once their rows are read. It reports whether those must be read again,
// because a column that began with numbers is one of words, or needs more digits.
func (t *Table) checkColumns() (again bool, err error) {
	for _, c := range t.Columns {
		guessed := (c.Mode == Guess || c.Mode == Either) && t.in.Height == 0
		switch {
		case c.Mode == Unread:
		case c.Text:
			c.Literal = c.Literal || c.index["NA"] > 0 && slices.ContainsFunc(c.Words, region.MatchString)
			if c.Mode == Guess && c.numbersWithStrays() {
				return false, c.strayError()
			}
		case guessed && (c.areCodes() || !c.Target && areNumberedDates(c.spelled.Words)):
			c.Mode, again = Words, true
		case c.strays > 0 && (c.Mode == Numbers || c.Mode == Guess && 20*c.strays < t.Rows-c.Missing):
			return false, c.strayError()
		case c.strays > 0:
			c.Text, again = true, true
		case !c.Precise && c.Blurred():
			c.Precise, again = true, true
		}
	}
	return again, nil
}

// region matches the codes among which NA is North America or Namibia.
var region = regexp.MustCompile(`^(EU|AS|AF|SA|OC|EMEA|APAC|LATAM|ROW|US|ZA)$`)

// areCodes reports whether a column's numbers are names, since their zeros matter: whole numbers with one in front,
// unless they are a target's, many and small as bearings are; or a few that are in common use both with and
// without one behind, as 3.1 and 3.10.
func (c *Column) areCodes() bool {
	words := c.spelled.Words
	if c.padded && !c.fractional && c.Low >= 0 {
		quantity := c.Target && len(words) > maxSpellings/2 && c.High < 1000
		return !quantity
	}
	if !c.fractional || len(words) == maxSpellings {
		return false
	}
	common := max(2, c.Rows()/(4*len(words)+1))
	twins, counts := false, map[float64]int{}
	for i, word := range words {
		x, _ := c.Number(word)
		if counts[x] > 0 && x == math.Trunc(x) { // 3 and 3.0 show that it was written in two styles
			return false
		}
		twins = twins || min(counts[x], c.spelled.Counts[i]) >= common
		counts[x] = c.spelled.Counts[i]
	}
	return twins
}

// Blurred reports whether a column's numbers lie so close together, for their size, that float32 does not
// keep them apart well.
func (c *Column) Blurred() bool {
	const (
		sampled = 256
		near    = 32 * 0x1p-23 // so many steps of a float32, as a share of it
	)
	if !c.rounded || !(c.Low < c.High) {
		return false
	}
	values := []float64{float64(c.Min), float64(c.Max)}
	for row := 0; row < c.Rows(); row += c.Rows()/sampled + 1 {
		values = append(values, float64(c.At(row)))
	}
	values = slices.DeleteFunc(values, math.IsNaN)
	slices.Sort(values)
	values = slices.Compact(values)
	crowded := 0
	for i := 1; i < len(values); i++ {
		if values[i]-values[i-1] < near*math.Abs(values[i]) {
			crowded++
		}
	}
	return 2*crowded >= len(values)-1
}

// numbersWithStrays tells numbers with an unknown mark for missing, or a slip, from
// levels such as 0, 1, 2 and "3+", and from codes of which only some are all digits.
func (c *Column) numbersWithStrays() bool {
	const fewLevels = 12
	var numbers, distinctNumbers, words, distinctWords int
	first, whole := -1, true
	for i, word := range c.Words {
		if x, ok := c.Number(word); ok {
			numbers += c.Counts[i]
			distinctNumbers++
			whole = whole && x == math.Trunc(x)
		} else if !IsMark(word, true) {
			words += c.Counts[i]
			distinctWords++
			if first < 0 {
				first = i
			}
		}
	}
	levelsOrCodes := words > 1 && (distinctNumbers <= fewLevels || distinctWords > fewLevels && whole)
	if words == 0 || numbers <= words || levelsOrCodes {
		return false
	}
	c.stray, c.strays, c.firstStray = c.Words[first], words, c.FirstRow(first)
	return true
}
