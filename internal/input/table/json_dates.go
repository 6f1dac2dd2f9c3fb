package table

// pandas writes a date to JSON as milliseconds since 1970 began. This file finds such fields, so
// that they are read as the dates that the same table has in any other format.

import (
	"regexp"
	"strconv"
	"time"
)

var (
	longNumber = regexp.MustCompile(`:\s*-?\d{11}`)
	timeName   = regexp.MustCompile(`(?i)date|time|_at$|_on$`)
)

// holdsDate reports whether a field's number is a date: a midnight, or, under a time's name, an instant of 1973 to 2099.
func holdsDate(name string, milliseconds int64) bool {
	const day, first, last = 24 * 60 * 60 * 1000, 1e11, 41e11
	if milliseconds%day == 0 {
		return milliseconds > -last && milliseconds < last
	}
	return milliseconds > first && milliseconds < last && timeName.MatchString(name)
}

// withDates returns the records with dates in place of milliseconds, in each field whose values all hold one.
func withDates(records Records) (Records, error) {
	dates, others := map[string]bool{}, map[string]bool{}
	err := records(func(record []Field) error {
		for _, f := range record {
			if len(f.Text) == 0 || others[f.Name] {
				continue
			}
			n, err := strconv.ParseInt(string(f.Text), 10, 64)
			others[f.Name] = err != nil || !holdsDate(f.Name, n)
			dates[f.Name] = !others[f.Name] && (dates[f.Name] || n != 0) // zeros alone are numbers
		}
		return nil
	})
	return func(visit func([]Field) error) error {
		return records(func(record []Field) error {
			for i, f := range record {
				if dates[f.Name] && len(f.Text) > 0 {
					n, _ := strconv.ParseInt(string(f.Text), 10, 64) // as it was above
					record[i].Text = time.UnixMilli(n).UTC().AppendFormat(nil, "2006-01-02T15:04:05.000")
				}
			}
			return visit(record)
		})
	}, err
}
