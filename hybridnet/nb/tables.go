package nb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/viz"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// runTable is what a run would train, short of the values that come from the data.
func runTable(r hybridnet.Run) *viz.Table {
	r, err := r.Resolve()
	if err != nil {
		return &viz.Table{Err: err}
	}
	t := &viz.Table{Title: describe.Title(r), Header: []string{"#", "layer"}, Notes: describe.Settings(r)}
	if len(r.Members) > 0 {
		t.Header = []string{"#", "member", "settings"}
		for i, label := range describe.Labels(r.Members) {
			t.Rows = append(t.Rows, []string{strconv.Itoa(i + 1), label, memberSettings(r.Members[i])})
		}
		return t
	}
	stages := r.Stages()
	var made []int // the stage of each layer
	for i, stage := range stages {
		hidden, _ := stage.Layers()
		made = append(made[:len(hidden)-len(stage.Net)], slices.Repeat([]int{i + 1}, len(stage.Net))...)
	}
	hidden, _ := r.Layers()
	for i, l := range hidden {
		name, within := describe.Layer(l)
		row := []string{strconv.Itoa(i), name}
		if len(stages) > 1 {
			row = append(row, strconv.Itoa(made[i]))
		}
		t.Rows = append(t.Rows, row)
		for _, part := range within {
			t.Rows = append(t.Rows, []string{"", part})
		}
	}
	if len(t.Rows) == 0 {
		t.Header = nil
	} else if len(stages) > 1 {
		t.Header = append(t.Header, "stage")
	}
	return t
}

// memberSettings gives a run's layers, and how each of its stages is trained, in a line.
func memberSettings(r hybridnet.Run) string {
	hidden, _ := r.Layers()
	parts := describe.Settings(r)
	if len(hidden) > 0 {
		parts = slices.Insert(parts, 0, describe.Value(hidden))
	}
	return strings.Join(parts, "; ")
}

// matrixTable reads only the elements that it shows: the matrix may be a view of a whole data set.
func matrixTable(m mat.Matrix) *viz.Table {
	rows, columns := m.Dims()
	t := &viz.Table{Title: fmt.Sprintf("%d×%d matrix", rows, columns)}
	if rows == 0 || columns == 0 {
		return t
	}
	line := func(head string, cell func(j int) string) []string {
		cells := []string{head}
		for _, j := range ends(columns, 10) {
			if j < 0 {
				cells = append(cells, "…")
			} else {
				cells = append(cells, cell(j))
			}
		}
		return cells
	}
	t.Header = line("", strconv.Itoa)
	for _, i := range ends(rows, 12) {
		if i < 0 {
			t.Rows = append(t.Rows, line("…", func(int) string { return "…" }))
		} else {
			t.Rows = append(t.Rows, line(strconv.Itoa(i), func(j int) string { return describe.Number(m.At(i, j), 4) }))
		}
	}
	return t
}

// ends returns the indices up to n, with -1 in place of the middle ones if there are more than most.
func ends(n, most int) (indices []int) {
	for i := 0; i < n; i++ {
		if n > most && i == most/2 {
			indices = append(indices, -1)
			i = n - most/2
		}
		indices = append(indices, i)
	}
	return indices
}
