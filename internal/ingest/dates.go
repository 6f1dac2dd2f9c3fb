package ingest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hybridnet-go/lab/internal/table"
)

// The forms of a date. A column keeps to one of them, with any of the clocks after it.
var (
	dayForms = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2006-1", "2/1/2006", "1/2/2006", "2.1.2006", "2-1-2006", "1-2-2006", "2/1/06", "1/2/06", "2.1.06",
		"2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2006", "January 2006", "Jan-06",
	}
	clockForms = []string{"", " 15:04:05", "T15:04:05Z07:00", "T15:04:05", " 15:04", "T15:04", " 15:04:05Z07:00", " 15:04:05 -0700", " 3:04:05 PM", " 3:04 PM", " 15:04:05 UTC"}
)

// instants returns words as seconds, or the position of the first that is not a date of this form.
func instants(words []string, form string) (seconds []float64, failed int) {
	clock := 0 // that of the word before is tried first
	for i, word := range words {
		t, err := time.Parse(form+clockForms[clock], word)
		for k := 0; err != nil && k < len(clockForms); k++ {
			clock = k
			t, err = time.Parse(form+clockForms[k], word)
		}
		if err != nil {
			return nil, i
		}
		seconds = append(seconds, float64(t.UnixMicro())/1e6)
	}
	return seconds, -1
}

func areDates(words []string) bool {
	if len(words) == 0 || !strings.ContainsAny(words[0], "0123456789") {
		return false
	}
	return slices.ContainsFunc(dayForms, func(form string) bool {
		_, failed := instants(words[:min(len(words), 20)], form)
		return failed < 0
	})
}

// timesOf returns what a column's words are as numbers or dates.
func timesOf(c *table.Column) (times []float64, err error) {
	for _, word := range c.Words {
		x, ok := c.Number(word)
		if !ok {
			break
		}
		times = append(times, x)
	}
	if len(times) == len(c.Words) {
		return times, nil
	}
	furthest := len(times)
	times = nil
	for _, form := range dayForms {
		seconds, failed := instants(c.Words, form)
		switch {
		case failed >= 0:
			furthest = max(furthest, failed)
		case times == nil:
			times = seconds
		case !slices.Equal(orderOf(times), orderOf(seconds)):
			return nil, fmt.Errorf("the dates of %q, such as %q, may have the day or the month first, and their order depends on it; write them as 2024-12-31", c.Name, c.Words[0])
		}
	}
	if times == nil {
		return nil, fmt.Errorf("%s: File.Time needs numbers or dates of one form, such as 2024-12-31 23:59, but %q has %.40q", c.Where(firstRow(c, furthest)), c.Name, c.Words[furthest])
	}
	return times, nil
}

func orderOf(times []float64) []int {
	sorted, ranks := slices.Sorted(slices.Values(times)), make([]int, len(times))
	for i, t := range times {
		ranks[i], _ = slices.BinarySearch(sorted, t)
	}
	return ranks
}

// firstRow returns where a text column first has one of its words.
func firstRow(c *table.Column, word int) (row int) {
	for c.Word(row) != word {
		row++
	}
	return row
}
