// Package parquet lets a datasets.File be a Parquet file. Import it for that alone:
//
//	import _ "github.com/hybridnet-go/lab/datasets/parquet"
//
// It is a package of its own because linking it makes every cell of a notebook slower.
// The hybridnet command always has it.
package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/hybridnet-go/lab/internal/input/table"
)

func init() { table.OpenParquet = open }

func damaged(cause any) error {
	return fmt.Errorf("it is a damaged Parquet file, or cut short (%v); copy it again", cause)
}

// survive turns a panic of the library's, which some damage causes, into an error.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}

// A column is a leaf of the file's schema.
type column struct {
	name   string // with dots between the names of the groups that it is in; empty if it is passed over
	listed bool   // a row has any number of values, which are called name.0, name.1 and so on
	write  writer
}

func open(content *bytes.Reader) (_ table.Records, err error) {
	defer survive(&err)
	f, err := library.OpenFile(content, content.Size(), library.SkipPageIndex(true), library.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	columns := columnsOf(f)
	var unpacked int64
	for _, group := range f.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			unpacked += min(max(chunk.MetaData.TotalUncompressedSize, 0), 1<<40)
		}
	}
	if err := table.CheckPacked(f.NumRows(), int64(len(columns)), content.Size(), unpacked); err != nil {
		return nil, err
	}
	return func(visit func([]table.Field) error) (err error) {
		defer survive(&err)
		for _, group := range f.RowGroups() {
			if err := readGroup(group, columns, visit); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func columnsOf(f *library.File) (columns []column) {
	isGroup := func(e format.SchemaElement) bool { return !e.Type.Valid }
	elements := slices.DeleteFunc(slices.Clone(f.Metadata().Schema), isGroup)
	for j, path := range f.Schema().Columns() {
		leaf, _ := f.Schema().Lookup(path...)
		c := column{listed: leaf.MaxRepetitionLevel > 0, write: writerFor(leaf.Node.Type())}
		if _, half := elements[j].LogicalType.Value.(*format.Float16Type); half { // which the library takes for bytes
			c.write = writeHalf
		}
		if c.listed {
			wrapping := []string{"list", "element", "item", "bag", "array"}
			inner := slices.DeleteFunc(slices.Clone(path[1:]), func(name string) bool { return slices.Contains(wrapping, name) })
			path = append([]string{path[0]}, inner...)
		}
		if !strings.HasPrefix(path[0], "__index_level_") { // where pandas keeps an index that has no name
			c.name = strings.Join(path, ".")
		}
		columns = append(columns, c)
	}
	return columns
}

func readGroup(group library.RowGroup, columns []column, visit func([]table.Field) error) error {
	rows := group.Rows()
	defer func() { _ = rows.Close() }()
	batch := make([]library.Row, 256)
	var record []table.Field
	var text []byte
	for {
		n, err := rows.ReadRows(batch)
		for _, row := range batch[:n] {
			record, text = record[:0], text[:0]
			for j, values := range row.Range {
				record, text = columns[j].add(record, text, values)
			}
			if err := visit(record); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return damaged(err)
		}
	}
}

// add gives a record the column's values, and keeps their bytes in text.
func (c column) add(record []table.Field, text []byte, values []library.Value) ([]table.Field, []byte) {
	for i, v := range values {
		if c.name == "" || c.listed && v.IsNull() {
			continue
		}
		start, name := len(text), c.name
		if c.listed {
			name += "." + strconv.Itoa(i)
		}
		if !v.IsNull() {
			text = c.write(text, v)
		}
		record = append(record, table.Field{Name: name, Text: text[start:]})
	}
	return record, text
}
