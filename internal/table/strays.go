package table

import (
	"fmt"
	"math"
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
	return fmt.Errorf("%s: %q is a column of numbers, but has %.40q%s; %s", c.Where(c.firstStray), c.Name, c.stray, more, advice)
}

// settle judges the columns' words. It reports whether the rows must be read again,
// because a column that began with numbers is one of words.
func (t *Table) settle() (again bool, err error) {
	for _, c := range t.Columns {
		switch {
		case c.Text && c.Mode == Guess:
			if c.numbersWithStrays() {
				return false, c.strayError()
			}
		case c.strays == 0 || c.Mode == Unread:
		case c.Mode == Numbers || c.Mode == Guess && 20*c.strays < t.Rows-c.Missing:
			return false, c.strayError()
		default:
			c.Text, again = true, true
		}
	}
	return again, nil
}

// numbersWithStrays tells numbers with an unknown mark for missing, or a slip, from
// levels such as 0, 1, 2 and "3+", and from codes of which only some are all digits.
func (c *Column) numbersWithStrays() bool {
	const fewLevels = 12
	var numbers, distinctNumbers, words, distinctWords int
	first, whole := -1, true
	for i, word := range c.Words {
		if x, ok := c.Number(word); ok {
			numbers, distinctNumbers, whole = numbers+c.Counts[i], distinctNumbers+1, whole && x == math.Trunc(x)
		} else if !IsMark(word, true) {
			if words, distinctWords = words+c.Counts[i], distinctWords+1; first < 0 {
				first = i
			}
		}
	}
	if words == 0 || numbers <= words || words > 1 && (distinctNumbers <= fewLevels || distinctWords > fewLevels && whole) {
		return false
	}
	c.stray, c.strays, c.firstStray = c.Words[first], words, 0
	for c.Word(c.firstStray) != first {
		c.firstStray++
	}
	return true
}
