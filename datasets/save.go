package datasets

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/spreadsheet"
	"github.com/hybridnet-go/lab/internal/model/store"
)

// Save writes the rows as a CSV file, for another tool to train on the same split. The columns are "row", which is
// the row's number from 1; "part", which is train, validation or test; the inputs; any weight; and the targets.
// Categories and classes are words, and a missing value is empty. hybridnet.ReadPredictions scores what the tool predicts.
func (d *Data) Save(path string) error {
	if d == nil || d.set == nil {
		return errors.New("datasets: only the Data that Load has returned can be saved")
	}
	if err := store.Replace(path, func(w io.Writer) error { return writeRows(w, d.set) }); err != nil {
		return fmt.Errorf("datasets: saving %s: %w", path, err)
	}
	return nil
}

func writeRows(w io.Writer, set *data.Set) error {
	parts := make([]string, len(set.Labels))
	for name, rows := range map[string][]int32{"train": set.Train, "validation": set.Validation, "test": set.Test} {
		for _, row := range rows {
			parts[row] = name
		}
	}
	out := csv.NewWriter(w)
	_ = out.Write(headerOf(set)) // the writer keeps its first error
	var line []string
	for row, part := range parts {
		if part != "" {
			line = appendCells(append(line[:0], strconv.Itoa(row+1), part), set, row)
			_ = out.Write(line)
		}
	}
	out.Flush()
	return out.Error()
}

// headerOf keeps the names "row" and "part" for its own columns.
func headerOf(set *data.Set) []string {
	header := []string{"row", "part"}
	add := func(name string) {
		if name == "row" || name == "part" {
			name += " (data)"
		}
		header = append(header, spreadsheet.Text(name))
	}
	for _, c := range set.Columns {
		add(c.Name)
	}
	for i := range set.Inputs() - len(set.Columns) {
		add(fmt.Sprint("pixel", i))
	}
	if set.Weights != nil {
		add("row weight")
	}
	if len(set.Targets) == 0 {
		add(set.Target)
	}
	for _, target := range set.Targets {
		add(target)
	}
	return header
}

func appendCells(line []string, set *data.Set, row int) []string {
	for j := range set.Inputs() {
		var c data.Column
		if j < len(set.Columns) {
			c = set.Columns[j]
		}
		line = append(line, cellOf(c, set.At(row, j)))
	}
	for _, x := range slices.Concat(set.WeightsOf([]int32{int32(row)}), set.TargetsOf([]int32{int32(row)})) {
		line = append(line, cellOf(data.Column{}, x))
	}
	if len(set.Targets) == 0 {
		line = append(line, spreadsheet.Text(set.Classes[set.Labels[row]]))
	}
	return line
}

func cellOf(c data.Column, x float64) string {
	switch {
	case math.IsNaN(x):
		return ""
	case c.Levels != nil:
		return spreadsheet.Text(c.Levels[int(x)])
	case c.Date:
		return time.UnixMicro(int64(math.Round(x * 1e6))).UTC().Format(time.DateTime + ".999999")
	case x == math.Trunc(x) && math.Abs(x) < 1e18:
		return strconv.FormatInt(int64(x), 10)
	case float64(float32(x)) == x:
		return strconv.FormatFloat(x, 'g', -1, 32)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}
