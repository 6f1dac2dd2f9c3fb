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

// recordColumns finds the columns of records, in the order in which they first appear.
type recordColumns struct {
	names  []string
	places map[string]int
	words  []int // by column, how many more of the first cells are words than numbers
}

// place returns the column of a record's field, which is usually in the same place.
func (r *recordColumns) place(i int, name string) int {
	if i < len(r.names) && r.names[i] == name {
		return i
	}
	j, known := r.places[name]
	if !known {
		j = len(r.names)
		r.places[name], r.names, r.words = j, append(r.names, name), append(r.words, 0)
	}
	return j
}

func (r *recordColumns) count(column int, cell string) {
	if isNumber(cell) {
		r.words[column]--
	} else {
		r.words[column]++
	}
}

// readRecords fills the table. A cell means what it would in a text, so a table gives the same model in any format.
func (t *Table) readRecords(records Records) error {
	const sampled = 1000
	columns := recordColumns{places: map[string]int{}}
	var rows, cells int64
	err := records(func(record []Field) error {
		rows, cells = rows+1, cells+int64(len(record))
		for i, f := range record {
			j := columns.place(i, f.Name)
			if rows <= sampled && !IsMark(string(f.Text), true) && !t.in.marks[string(f.Text)] {
				columns.count(j, string(f.Text))
			}
		}
		if width := int64(len(columns.names)); overgrown(cells, 4*rows*width) {
			return fmt.Errorf("its first %d records have %d different fields, and few in common; "+
				"give every record the same fields", rows, width)
		}
		return checkSize(rows, int64(len(columns.names)))
	})
	if err != nil || len(columns.names) == 0 {
		return err
	}
	names := slices.Clone(columns.names)
	for j, name := range names {
		names[j] = strings.Join(strings.Fields(decode([]byte(name))), " ")
	}
	if err := t.name(names); err != nil {
		return err
	}
	for j, c := range t.Columns {
		c.Text, c.decimal = columns.words[j] > 0, (t.in.Decimal + ".")[0]
	}
	if err := t.plan(); err != nil {
		return err
	}
	return t.readUntilChecked(rows, func() error { return t.putRecords(records, &columns, int(rows)) })
}

func (t *Table) putRecords(records Records, columns *recordColumns, rows int) error {
	filled := make([]bool, len(t.Columns))
	return records(func(record []Field) error {
		clear(filled)
		for i, f := range record {
			j := columns.place(i, f.Name)
			switch {
			case j >= len(filled) || t.Rows == rows:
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
