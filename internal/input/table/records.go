package table

import (
	"fmt"
	"slices"
	"strings"
)

// A Field is one cell of a record, written as a CSV file would have it. A missing one is empty, or left out.
type Field struct {
	Name string
	Text []byte
}

// Records gives each record of a file to visit, from the first, which may not keep it. It can be called again.
type Records func(visit func([]Field) error) error

// recordColumns are the columns of some records.
type recordColumns struct {
	names []string
	words map[string]int // by name, how many more of the first cells are words than numbers
}

// add takes in a record. A field that earlier ones lacked goes where this one has it, so the last column stays the last.
func (r *recordColumns) add(record []Field, count func(cell string) int) {
	for i, f := range record {
		_, known := r.words[f.Name]
		switch {
		case known:
		case i == 0:
			r.names = slices.Insert(r.names, 0, f.Name)
		case r.names[len(r.names)-1] == record[i-1].Name:
			r.names = append(r.names, f.Name)
		default:
			r.names = slices.Insert(r.names, slices.Index(r.names, record[i-1].Name)+1, f.Name)
		}
		if n := count(string(f.Text)); n != 0 || !known {
			r.words[f.Name] += n
		}
	}
}

// readRecords fills the table. A cell means what it would in a text, so a table gives the same model in any format.
func (t *Table) readRecords(records Records) error {
	const sampled = 1000
	columns := recordColumns{words: map[string]int{}}
	var rows, cells int64
	count := func(cell string) int {
		switch {
		case rows > sampled || IsMark(cell, true) || t.in.marks[cell]:
			return 0
		case isNumber(cell):
			return -1
		}
		return 1
	}
	err := records(func(record []Field) error {
		rows, cells = rows+1, cells+int64(len(record))
		columns.add(record, count)
		if width := int64(len(columns.names)); overgrown(cells, 4*rows*width) {
			return fmt.Errorf("its first %d records have %d different fields, and few in common; "+
				"give every record the same fields", rows, width)
		}
		return checkSize(rows, int64(len(columns.names)))
	})
	if err != nil || len(columns.names) == 0 {
		return err
	}
	names, places := slices.Clone(columns.names), map[string]int{}
	for j, name := range names {
		names[j], places[name] = strings.Join(strings.Fields(decode([]byte(name))), " "), j
	}
	if err := t.name(names); err != nil {
		return err
	}
	for j, c := range t.Columns {
		c.Text, c.decimal = columns.words[columns.names[j]] > 0, (t.in.Decimal + ".")[0]
	}
	if err := t.plan(); err != nil {
		return err
	}
	return t.readUntilChecked(rows, func() error { return t.putRecords(records, places, int(rows)) })
}

func (t *Table) putRecords(records Records, places map[string]int, rows int) error {
	filled := make([]bool, len(t.Columns))
	return records(func(record []Field) error {
		clear(filled)
		for _, f := range record {
			j, known := places[f.Name]
			switch {
			case !known || t.Rows == rows:
				return errGrew
			case filled[j]:
				return fmt.Errorf("%s has the field %q twice", t.Where(t.Rows), f.Name)
			}
			t.Columns[j].put(t.Rows, f.Text)
			filled[j] = true
		}
		for j, c := range t.Columns {
			if !filled[j] {
				c.putMissing(t.Rows)
			}
		}
		t.Rows++
		return nil
	})
}
