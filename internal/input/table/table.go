// Package table reads users' files, in every format that we know, into one form:
// named columns of numbers or words, and perhaps an image a row. It finds out how
// a file is written; what each column is for is left to package ingest.
//
// A format is one file here and one line in formats. None takes memory on a file's
// word: sizes are first checked against the bytes that are there, and limits.go.
package table

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// Table is a file's content.
type Table struct {
	Format string // how it was read, in words
	Notes  []string

	Rows    int
	Columns []*Column
	Cells   []float32 // row by row; see Column.At
	Unnamed bool      // the columns' names are made up from their numbers
	Sparse  bool      // a column that is not there is all zeros

	Image  data.Shape
	Tone   data.Tone
	Pixels []uint8
	Names  []string // of each row's file, in a folder

	Targets []*Column   // those that the format sets apart, if any
	Parts   []data.Part // of each row, if the file says

	lines []int32   // where each row is, in a text
	marks []float64 // the numbers among Options.Missing
	in    *input
}

// Options say how to read a file.
type Options struct {
	data.File // its Path, its overrides and its Missing

	// Known are names that its header is expected to have.
	Known []string

	// Channels, if 1 or 3, is how many a folder's images get. Tone is then given too, and otherwise found.
	Channels int
	Tone     data.Tone

	// Plan, if set, is called once the columns are named and before any row is
	// read. It may rename them and set how each is to be read.
	Plan func(*Table) error
}

// format is one way in which a file may be written, under the name that File.Format gives it.
type format struct {
	name   string
	claims func(*input) bool // by the content, since names lie
	read   func(*Table) error
}

// formats are asked in turn.
var formats = []format{
	{"cifar", isCIFAR, readCIFAR},
	{"svhn", isSVHN, readSVHN},
	{"images", isFolder, readFolder},
	{"npy", isNPY, readNPY},
	{"npz", isNPZ, readNPZ},
	{"xlsx", isXLSX, readXLSX},
	{"idx", isIDX, readIDX},
	{"parquet", isParquet, readParquet},
	{"json", isJSON, readJSON},
	{"arff", isARFF, readARFF},
	{"libsvm", isLIBSVM, readLIBSVM},
	{"text", func(*input) bool { return true }, readText},
}

// Read reads the file or folder at o.Path.
func Read(ctx context.Context, o Options) (*Table, error) {
	in, err := openInput(ctx, o)
	if err != nil {
		return nil, err
	}
	return in.read()
}

func (in *input) read() (*Table, error) {
	fits := func(f format) bool { return f.name == in.Format || in.Format == "" && f.claims(in) }
	at := slices.IndexFunc(formats, fits)
	if at < 0 {
		var names []string
		for _, f := range formats {
			names = append(names, f.name)
		}
		return nil, fmt.Errorf("File.Format is %q; use one of %s, or leave it out",
			in.Format, strings.Join(names, ", "))
	}
	if isFolder(in) && (at == len(formats)-1 || !formats[at].claims(in)) {
		return nil, fmt.Errorf("it is a folder, with no files in File.Format %q", in.Format)
	}
	t := &Table{in: in, marks: in.numberMarks}
	if err := formats[at].read(t); err != nil {
		return nil, err
	}
	if t.Rows == 0 {
		return nil, errNoRows
	}
	if in.gzipped {
		t.Format += ", gzipped"
	}
	t.Cells, t.in = t.Cells[:t.Rows*len(t.Columns)], nil
	for _, c := range t.Columns {
		c.index, c.spelled.index = nil, nil
		c.Exact = c.Exact[:min(t.Rows, len(c.Exact))]
	}
	return t, nil
}

// Where names a row as its user would look for it.
func (t *Table) Where(row int) string {
	if t.lines != nil {
		return fmt.Sprintf("line %d", t.lines[row])
	}
	if t.Names != nil {
		return t.Names[row]
	}
	return fmt.Sprintf("row %d", row+1)
}

func (t *Table) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// name makes the columns. An empty or repeated name is mended, so that each can be named in a setting.
func (t *Table) name(names []string) error {
	if err := checkSize(1, int64(len(names))); err != nil {
		return err
	}
	taken := make(map[string]bool, len(names))
	for j, name := range names {
		c := &Column{Name: name, Nameless: name == "", table: t, at: j}
		if c.Nameless {
			c.Name = fmt.Sprintf("column %d", j+1)
		}
		for taken[c.Name] {
			c.Name = fmt.Sprintf("%s (%d)", c.Name, j+1)
		}
		if !c.Nameless && c.Name != name && len(t.Notes) < 10 {
			t.note("two columns are named %q; the later is called %q here", name, c.Name)
		}
		taken[c.Name] = true
		t.Columns = append(t.Columns, c)
	}
	return nil
}

// plan lets the caller say how the columns are to be read.
func (t *Table) plan() error {
	if t.in.Plan == nil {
		return nil
	}
	return t.in.Plan(t)
}

// reserve empties the table and makes room for some rows.
func (t *Table) reserve(rows int64) error {
	if err := checkSize(rows, int64(len(t.Columns))); err != nil {
		return err
	}
	t.Rows = 0
	if t.Cells == nil {
		t.Cells = make([]float32, int(rows)*len(t.Columns))
	}
	for _, c := range t.Columns {
		c.reset(int(rows))
	}
	return nil
}

// begin is plan and reserve, for a format that knows how many rows it has.
func (t *Table) begin(rows int64) error {
	if err := t.plan(); err != nil {
		return err
	}
	err := t.reserve(rows)
	t.Rows = int(rows)
	return err
}
