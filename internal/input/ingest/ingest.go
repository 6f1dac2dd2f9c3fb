// Package ingest turns a user's file into a data set. It decides what each column is
// for and says why, and it matches another file's columns to those of a model.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// Version goes up whenever some file comes to be read differently, so that what was remembered of it is dropped.
const Version = 5

// Read reads a file that Locate has returned, and its test file. It also returns the names of all its columns.
func Read(ctx context.Context, f data.File) (set *data.Set, layout []string, err error) {
	r := &reading{File: f, set: &data.Set{}, decided: map[*table.Column]data.Decision{}}
	if err := r.checkSettings(); err != nil {
		return nil, nil, err
	}
	if f.LabelsPath != "" {
		r.labels, err = readLabels(ctx, f, r.planTargets)
		if err != nil {
			return nil, nil, err
		}
	}
	known := []string{f.Target, f.Weight, f.Group, f.Time, f.Part}
	known = slices.Concat(known, f.Targets, f.Numbers, f.Categories, f.Ignore)
	known = slices.DeleteFunc(known, func(name string) bool { return name == "" })
	r.table, err = table.Read(ctx, table.Options{File: f, Known: known, Plan: r.plan})
	if err != nil {
		return nil, nil, err
	}
	r.set.Format, r.set.Notes = r.table.Format, r.table.Notes
	r.spellParts()
	steps := []func() error{r.joinLabels, r.takeTargets, r.takePositive, r.takeWeights, r.takeSplit, r.takeInputs}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, nil, err
		}
	}
	r.report()
	r.noteOtherTarget()
	layout = namesOf(r.table.Columns)
	if f.TestPath != "" {
		want := Wanted{Layout: layout, Extents: Extents(r.set, f)}
		if r.weight != nil {
			f.Weight = r.weight.Name // it may have been given by its number
		}
		if err := appendTest(ctx, r.set, f, want); err != nil {
			return nil, nil, fmt.Errorf("its test file %s: %w", f.TestPath, err)
		}
	}
	return r.set, layout, nil
}

// reading is a file on its way to a set.
type reading struct {
	data.File
	table, labels *table.Table
	set           *data.Set

	targets           []*table.Column
	weight            *table.Column
	group, time, part *table.Column
	namedAs           map[*table.Column]data.Kind // by Numbers, Categories and Ignore
	decided           map[*table.Column]data.Decision
}

// splitsBy reports whether File.Group, Time or Part names a column.
func (r *reading) splitsBy(c *table.Column) bool { return c == r.group || c == r.time || c == r.part }

func (r *reading) checkSettings() error {
	switch {
	case r.Target != "" && len(r.Targets) > 0:
		return errors.New("both File.Target and Targets are set; give one")
	case r.Group != "" && r.Time != "":
		return errors.New("both File.Group and Time are set, and a split can obey only one; " +
			"for another rule, write each row's part in a column and name that in File.Part")
	case r.TestLabelsPath != "" && r.TestPath == "":
		return errors.New("File.TestLabelsPath is set without File.TestPath")
	}
	return nil
}

func note(set *data.Set, format string, args ...any) {
	set.Notes = append(set.Notes, fmt.Sprintf(format, args...))
}

func (r *reading) decide(c *table.Column, kind data.Kind, reason string) {
	r.decided[c] = data.Decision{Name: c.Name, Kind: kind, Missing: missingIn(c), Reason: reason}
}

// report lists the decisions in the file's order.
func (r *reading) report() {
	columns := r.table.Columns
	if r.labels != nil {
		columns = slices.Concat(columns, r.targets)
	}
	var unasked []string
	for _, c := range columns {
		d := r.decided[c]
		r.set.Decisions = append(r.set.Decisions, d)
		if d.Kind == data.Ignored && r.namedAs[c] == "" && !r.splitsBy(c) && r.table.Pixels == nil {
			unasked = append(unasked, fmt.Sprintf("%q (%s)", d.Name, d.Reason))
		}
	}
	if len(unasked) > 0 {
		note(r.set, "columns left out: %s; File.Numbers or Categories keeps one", listFew(unasked))
	}
}

// input is a column that the model takes.
type input struct {
	*table.Column
	codes  []float32 // of a category: each word's level, or NaN
	absent float32   // every row's value, if there is no Column
}

func (in input) value(row int) float32 {
	switch {
	case in.Column == nil:
		return in.absent
	case !in.Text:
		return in.At(row)
	case in.Word(row) < 0:
		return float32(math.NaN())
	}
	return in.codes[in.Word(row)]
}

// takeInputs comes last, since it moves the inputs together over the table's own cells.
func (r *reading) takeInputs() error {
	t := r.table
	var inputs []input
	for _, c := range t.Columns {
		if _, done := r.decided[c]; done && c != r.time {
			continue
		}
		in, err := r.takeColumn(c)
		if err != nil {
			return err
		}
		if in.Column != nil {
			inputs = append(inputs, in)
		}
	}
	inputs = r.withoutIdentifier(inputs)
	switch {
	case t.Pixels != nil:
		r.set.Image, r.set.Tone, r.set.Pixels = t.Image, t.Tone, t.Pixels
		return nil
	case len(inputs) == 0:
		r.report()
		return fmt.Errorf("it has no column to learn from, as it is read (%s)%s", t.Format, suffix(r.set.Notes))
	case r.Height > 0:
		channels := max(len(inputs)/(r.Height*r.Width), 1)
		r.set.Image = data.Shape{Height: r.Height, Width: r.Width, Channels: channels}
		r.set.Columns = nil
		return takePixels(r.set, inputs, t.Rows)
	}
	takeNumbers(r.set, inputs, t.Cells[:t.Rows*len(inputs)])
	return nil
}

// takeNumbers fills values, which may be the table's own cells, with the inputs of the set's columns.
func takeNumbers(set *data.Set, inputs []input, values []float32) {
	n := len(inputs)
	row := make([]float32, n)
	for i := range len(values) / n {
		for j, in := range inputs {
			row[j] = in.value(i)
		}
		copy(values[i*n:], row)
	}
	set.Values = values
	for j, in := range inputs {
		if !set.Columns[j].Notation.Precise {
			continue
		}
		if set.Exact == nil {
			set.Exact = make([][]float64, n)
		}
		if in.Column == nil {
			set.Exact[j] = slices.Repeat([]float64{float64(in.absent)}, len(values)/n)
		} else {
			set.Exact[j] = in.Exact
		}
	}
}

// takePixels reads columns as the pixels of the set's images.
func takePixels(set *data.Set, inputs []input, rows int) error {
	n, shape := set.Inputs(), set.Image
	if len(inputs) != n {
		return fmt.Errorf("it has %d input columns, but an image of %d×%d×%d has %d pixels; "+
			"name any others in File.Ignore", len(inputs), shape.Height, shape.Width, shape.Channels, n)
	}
	set.Pixels = make([]uint8, rows*n)
	for i := range rows {
		for j, in := range inputs {
			x := in.At(i)
			if in.Text || !(x >= 0 && x <= 255) || x != float32(uint8(x)) {
				return fmt.Errorf("%s: the column %q is not a pixel, a whole number from 0 to 255",
					in.Where(i), in.Name)
			}
			set.Pixels[i*n+j] = uint8(x)
		}
	}
	return nil
}
