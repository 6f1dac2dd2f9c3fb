package table

import (
	"bytes"
	"errors"
	"io"
)

// OpenParquet returns the records of a Parquet file. Importing package datasets/parquet sets it, so
// that a program which reads no such file does not link the library that does.
var OpenParquet func(content *bytes.Reader) (Records, error)

func isParquet(in *input) bool { return in.starts("PAR1") }

func readParquet(t *Table) error {
	if OpenParquet == nil {
		return errors.New("it is a Parquet file; to read those, add the line " +
			`import _ "github.com/hybridnet-go/lab/datasets/parquet"`)
	}
	var content []byte
	err := t.in.with(func(r io.Reader) (err error) {
		content, err = io.ReadAll(r)
		return err
	})
	if err != nil {
		return err
	}
	records, err := OpenParquet(bytes.NewReader(content))
	if err != nil {
		return err
	}
	t.Format = "Parquet"
	return t.readRecords(func(visit func([]Field) error) error {
		return records(func(record []Field) error {
			if err := t.in.ctx.Err(); err != nil {
				return err
			}
			return visit(record)
		})
	})
}

// CheckPacked refuses a file that says that it is too large: it has so many bytes, and more when they are unpacked.
func CheckPacked(rows, columns, packed, unpacked int64) error {
	if overgrown(packed, unpacked) {
		return errBomb
	}
	return checkSize(rows, columns)
}
