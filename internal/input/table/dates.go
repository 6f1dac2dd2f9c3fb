package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// The forms of a date. A column keeps to one of them, with any of the clocks after it.
var (
	dayForms = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2/1/2006", "1/2/2006", "2.1.2006", "2-1-2006", "1-2-2006",
		"2/1/06", "1/2/06", "2.1.06",
		"2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 Jan 06", "2 January 2006",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006",
		"2006-1", "2006/1", "1/2006", "1-2006", "Jan 2006", "Jan-2006", "January 2006", "Jan-06",
		"2Jan2006", "2006M1", "2006Q1", "2006-Q1", "2006 Q1", "Q1 2006",
	}
	numberForms = []string{"01.2006", "20060102", "02012006", "01022006", "200601021504", "20060102150405"}
	// These could well be codes or quantities, so only a column that is known to hold times may have them.
	shortForms = []string{"1.2006", "2006.1", "200601", "012006", "060102", "020106", "010206", "2006010215"}
	clockForms = []string{
		"", " 15:04:05", "T15:04:05Z07:00", "T15:04:05", " 15:04", "T15:04", "T15:04Z07:00", "T15:04:05Z0700",
		" 15:04:05Z07:00", " 15:04:05Z07", " 15:04:05 -0700", " 3:04:05 PM", " 3:04 PM", " 15:04:05 UTC",
	}
)

// parseDate tries the given clock first, and leaves there the one that fitted. Digits alone must give a likely year.
func parseDate(word, form string, clock *int) (time.Time, bool) {
	// as a number, it lost its first zero
	if len(word) == len(form)-1 && form[0] == '0' && !strings.Contains(form, ".") {
		word = "0" + word
	}
	date, err := time.Parse(form+clockForms[*clock], word)
	for k := 0; err != nil && k < len(clockForms) && (k == 0 || strings.Contains(word, ":")); k++ {
		*clock = k
		date, err = time.Parse(form+clockForms[k], word)
	}
	if strings.Contains(form, "Q") { // the quarter was read as a month
		return date.AddDate(0, 2*int(date.Month()-1), 0), err == nil && date.Month() <= 4
	}
	likely := date.Year() >= 1900 && date.Year() <= 2100
	return date, err == nil && (likely || !isNumber(word))
}

// datesAmong returns the words that are dates of a form, and the position of the first that is neither that
// nor missing, or -1.
func datesAmong(words []string, form string) (dates []time.Time, failed int) {
	clock := 0
	for i, word := range words {
		date, ok := parseDate(word, form, &clock)
		if !ok && !IsMark(word, true) {
			return dates, i
		}
		if ok {
			dates = append(dates, date)
		}
	}
	return dates, -1
}

// areNumberedDates reports whether a column's first numbers are dates, such as 20241231.
func areNumberedDates(numbers []string) bool {
	return slices.ContainsFunc(numberForms, func(form string) bool {
		dates, failed := datesAmong(numbers, form)
		return failed < 0 && len(dates) > 2
	})
}

// HasDates reports whether nearly all of a text column's first words are dates.
func (c *Column) HasDates() bool {
	words := c.Words[:min(len(c.Words), maxSpellings)]
	if areNumberedDates(words) {
		return true
	}
	dates, others := 0, 0
	for _, word := range words {
		fits := func(form string) bool {
			_, ok := parseDate(word, form, new(int))
			return ok
		}
		if slices.ContainsFunc(dayForms, fits) {
			dates++
		} else if !IsMark(word, true) {
			others++
		}
		if 10*others > len(words) {
			return false
		}
	}
	return dates > 0
}

// Dates returns a text column's words as seconds since 1970, or NaN, and how they are written. If an earlier
// file's notation is given, that is tried first. Of forms that put the dates in one order, the evenest is taken.
func (c *Column) Dates(earlier data.Notation) (seconds []float64, n data.Notation, err error) {
	furthest := 0
	forms := slices.Concat(dayForms, numberForms, shortForms)
	if earlier.DateForm != "" {
		_, furthest = datesAmong(c.Words, earlier.DateForm)
		if furthest != 0 {
			forms = []string{earlier.DateForm}
		}
	}
	for _, form := range forms {
		dates, failed := datesAmong(c.Words, form)
		if failed >= 0 {
			furthest = max(furthest, failed)
			continue
		}
		other := data.Notation{DateForm: form, Year: cmp.Or(earlier.Year, middleYear(dates, form))}
		reading := c.seconds(dates, other)
		switch {
		case seconds == nil:
			seconds, n = reading, other
		case slices.Compare(seconds, reading) == 0:
		case earlier.DateForm == "" && (n.DateForm == "200601" || n.DateForm == "060102" && slices.IsSorted(seconds)):
		case earlier.DateForm != "" || !slices.Equal(orderOf(seconds), orderOf(reading)):
			return nil, n, fmt.Errorf("the dates of %q, such as %q, may have the day or the month first; "+
				"write them as 2024-12-31, or name the column in File.Ignore", c.Name, c.Words[0])
		case widestGap(reading) < widestGap(seconds):
			seconds, n = reading, other
		}
	}
	if seconds == nil {
		return nil, n, fmt.Errorf("%s: %q needs dates of one form, such as 2024-12-31 23:59, but has %.40q; "+
			"correct it, list it in File.Missing, or name the column in File.Categories or Ignore",
			c.Where(c.FirstRow(furthest)), c.Name, c.Words[furthest])
	}
	return seconds, n, nil
}

func hasCentury(form string) bool { return strings.Contains(form, "2006") }

// seconds gives each word the next of dates, in the right century, or NaN if it is a mark.
func (c *Column) seconds(dates []time.Time, n data.Notation) []float64 {
	seconds := slices.Repeat([]float64{math.NaN()}, len(c.Words))
	for i, word := range c.Words {
		if IsMark(word, true) {
			continue
		}
		date := dates[0]
		if !hasCentury(n.DateForm) {
			date = date.AddDate(100*int(math.Round(float64(n.Year-date.Year())/100)), 0, 0)
		}
		seconds[i], dates = float64(date.Unix())+float64(date.Nanosecond())/1e9, dates[1:]
	}
	return seconds
}

// middleYear returns the middle of the dates' span. Years of two digits span as little as they can, and end
// before 2050.
func middleYear(dates []time.Time, form string) int {
	if len(dates) == 0 {
		return 0
	}
	var years []int
	for _, date := range dates {
		years = append(years, date.Year())
	}
	slices.Sort(years)
	first, last := years[0], years[len(years)-1]
	if hasCentury(form) {
		return (first + last) / 2
	}
	for i := 1; i < len(years); i++ {
		if years[i-1]+100-years[i] < last-first {
			first, last = years[i], years[i-1]+100
		}
	}
	if last >= 2050 {
		return (first+last)/2 - 100
	}
	return (first + last) / 2
}

func orderOf(times []float64) []int {
	sorted, ranks := slices.Sorted(slices.Values(times)), make([]int, len(times))
	for i, t := range times {
		ranks[i], _ = slices.BinarySearch(sorted, t)
	}
	return ranks
}

// widestGap returns the longest time between two neighbouring instants.
func widestGap(times []float64) (gap float64) {
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(times)), math.IsNaN)
	for i := 1; i < len(sorted); i++ {
		gap = max(gap, sorted[i]-sorted[i-1])
	}
	return gap
}
