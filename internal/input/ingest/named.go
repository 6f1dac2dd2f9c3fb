package ingest

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// Named returns the raw rows of records that have a value for each column by its name, one row after another.
func Named(columns []data.Column, records []map[string]any) ([]float64, error) {
	rows := make([]float64, len(records)*len(columns))
	for j, c := range columns {
		levelOf := LevelFinder(c.Levels)
		for i, record := range records {
			given, found := record[c.Name]
			if !found {
				return nil, fmt.Errorf("record %d lacks %q; give it a value, or nil if that is missing", i+1, c.Name)
			}
			x, err := valueIn(c, levelOf, given)
			if err != nil {
				return nil, fmt.Errorf("record %d: %w", i+1, err)
			}
			rows[i*len(columns)+j] = x
		}
	}
	return rows, nil
}

func valueIn(c data.Column, levelOf func(string) int, given any) (float64, error) {
	v := reflect.Indirect(reflect.ValueOf(given))
	if !v.IsValid() {
		return math.NaN(), nil
	}
	if date, isTime := v.Interface().(time.Time); isTime && c.Date {
		return float64(date.Unix()) + float64(date.Nanosecond())/1e9, nil
	}
	word := strings.TrimSpace(fmt.Sprint(v))
	if v.CanFloat() {
		word = strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())
	}
	if level := levelOf(word); level >= 0 {
		return float64(level), nil
	}
	switch {
	case word == "" || table.IsMark(word, c.Levels == nil):
		return math.NaN(), nil
	case c.Levels != nil:
		return 0, fmt.Errorf("%q has no category %.40q; give one of %s, or nil to take it for missing",
			c.Name, word, listFew(quoted(c.Levels)))
	}
	x, ok := table.Value(word, c)
	switch {
	case ok:
		return x, nil
	case c.Date:
		return 0, fmt.Errorf("%q is %.40q; give a time.Time, or a date such as 2024-12-31", c.Name, word)
	}
	return 0, fmt.Errorf("%q is %.40q; give a number, or nil if it is missing", c.Name, word)
}
