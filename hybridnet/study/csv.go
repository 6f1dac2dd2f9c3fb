package study

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Save writes a CSV file with a row for each run: its trial, repeat and fold, a column for each
// setting, its state, its scores at full precision, and its epochs, seconds, device, key and error.
// A cell is empty where there is no value.
func (r *Results) Save(path string) error {
	if r.Err != nil {
		return r.Err
	}
	if !strings.EqualFold(filepath.Ext(path), ".csv") {
		return fmt.Errorf("study: saving %s: the name must end in .csv; package viz makes tables for a paper", path)
	}
	write := func(w io.Writer) error { return csv.NewWriter(w).WriteAll(r.records()) }
	if err := store.Replace(path, write); err != nil {
		return fmt.Errorf("study: saving %s: %w", path, err)
	}
	return nil
}

func (r *Results) records() [][]string {
	var metrics []hybridnet.Metric
	for _, m := range r.Models() {
		for _, metric := range describe.Reported(m) {
			if !slices.Contains(metrics, metric) {
				metrics = append(metrics, metric)
			}
		}
	}
	var measures []Measure
	for _, part := range []func(hybridnet.Metric) Measure{Validation, Test} {
		for _, metric := range metrics {
			measures = append(measures, part(metric))
		}
	}
	measures = append(measures, Epochs, Seconds, Total(Epochs), Total(Seconds))

	// The settings' columns come between these.
	before := []string{"trial", "repeat", "fold"}
	after := []string{"state", "objective"}
	for _, m := range measures {
		after = append(after, m.Name)
	}
	after = append(after, "device", "key", "error")
	var names []string
	for _, s := range r.Settings {
		names = append(names, s.Name)
		if slices.Contains(slices.Concat(before, after), s.Name) {
			names[len(names)-1] = "setting " + s.Name
		}
	}
	records := [][]string{slices.Concat(before, names, after)}
	for _, row := range r.Rows {
		records = append(records, r.record(row, measures))
	}
	for _, record := range records {
		for j, cell := range record {
			record[j] = describe.Cell(cell)
		}
	}
	return records
}

func (r *Results) record(row Row, measures []Measure) []string {
	cells := []string{strconv.Itoa(row.Trial), strconv.Itoa(row.Repeat), ""}
	if row.Fold > 0 {
		cells[2] = strconv.Itoa(row.Fold)
	}
	for _, s := range r.Settings {
		cells = append(cells, row.Values[s.Name].Label)
	}
	cells = append(cells, string(row.State), exact(row.Score))
	for _, m := range measures {
		cells = append(cells, "")
		if row.State == Done {
			cells[len(cells)-1] = exact(m.Of(row.Model))
		}
	}
	var device, key, failure string
	if row.Model != nil {
		device, key = row.Model.Device, row.Model.Key
	}
	if row.Err != nil {
		failure = row.Err.Error()
	}
	return append(cells, device, key, failure)
}

func exact(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}
