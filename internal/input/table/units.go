package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var measurement = regexp.MustCompile(
	`^([-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?)\p{Zs}?([\pL°℃‰](?:[\pL°²³·. ]|/\d*|\^-?\d){0,11}[23]?)$`)

var clockTime = regexp.MustCompile(`^(\d{1,4}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?(?i: ?([ap]m))?$`)

// cutClock gives a time of day or a duration as a number of its last part: 1:30 is 90.
func cutClock(cell string) (number, unit string) {
	m := clockTime.FindStringSubmatch(cell)
	if m == nil {
		return cell, ""
	}
	part := func(i int) int { n, _ := strconv.Atoi(m[i]); return n } // it is digits
	hours := part(1)
	switch strings.ToLower(m[5]) {
	case "am":
		hours %= 12
	case "pm":
		hours = hours%12 + 12
	}
	if m[3] == "" {
		return strconv.Itoa(60*hours+part(2)) + m[4], "minutes (h:mm) or seconds (m:ss)"
	}
	return strconv.Itoa(3600*hours+60*part(2)+part(3)) + m[4], "seconds (h:mm:ss)"
}

// cutUnit parts a cell such as "3.21 kg". A unit is named without the s of a word's plural.
func cutUnit(cell string) (number, unit string) {
	if cell == "" || cell[len(cell)-1] <= '9' && isNumber(cell) {
		return cell, ""
	}
	m := measurement.FindStringSubmatch(cell)
	switch {
	case m == nil:
		return cutClock(cell)
	case len(m[2]) > 2 && !strings.Contains(m[2], "/"):
		return m[1], strings.TrimSuffix(m[2], "s")
	}
	return m[1], m[2]
}

// Unit returns the unit of a text column, if it is one of measurements: all its words are numbers with that
// unit or none, or else nearly all are measurements, of many sizes, and a third of the rows have that unit.
// A few whole numbers of which only some have a letter, as 2 and 2b, are codes.
func (c *Column) Unit() (unit string) {
	const many = 30
	rows := map[string]int{} // by unit
	var sizes, bare, others int
	for i, word := range c.Words {
		number, own := cutUnit(word)
		switch {
		case own != "" && isNumber(number):
			rows[own] += c.Counts[i]
			if rows[own] > rows[unit] {
				unit = own
			}
			if strings.ContainsAny(word, " .,:") { // unlike the code 12A
				sizes++
			}
		case isNumber(word):
			bare++
		case !IsMark(word, true):
			others++
		}
		if 10*others > len(c.Words) {
			return ""
		}
	}
	codes := bare > 0 && sizes == 0 && len(c.Words) <= many
	if len(rows) == 1 && others == 0 && !codes || sizes > many && 3*rows[unit] > c.Rows()-c.Missing {
		return unit
	}
	return ""
}

// Measures returns a text column's words as numbers of a unit, or NaN.
func (c *Column) Measures(unit string) ([]float64, error) {
	numbers := make([]float64, len(c.Words))
	for i, word := range c.Words {
		number, own := cutUnit(word)
		x, ok := c.Number(number)
		switch {
		case IsMark(word, true):
			x = math.NaN()
		case !ok || own != "" && own != unit:
			advice := "write all in that unit, list it in File.Missing, or name the column in File.Categories or Ignore"
			if !ok && isNumber(number) {
				advice = `set File.Decimal to "." or ","`
			}
			return nil, fmt.Errorf("%s: %q is a column of numbers in %s, but has %.40q; %s", c.Where(c.FirstRow(i)),
				c.Name, unit, word, advice)
		}
		numbers[i] = x
	}
	return numbers, nil
}
