package catalog

import (
	"compress/gzip"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/csv"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/hybridnet-go/lab/internal/input/data"
)

//go:generate Rscript tables/make.R

//go:embed tables/*.csv.gz
var tables embed.FS

var spambase = Entry{
	name: Spambase,
	credit: "Mark Hopkins, Erik Reeber, George Forman and Jaap Suermondt (1999), " +
		"UCI Machine Learning Repository; CC BY 4.0",
	digest:  "b34b94087465c8e67725bc52662e92f19285106cca2ab1abc535b65e3bf627f4",
	rows:    4601,
	classes: 2,
	table:   true,
	format:  embeddedTable("tables/spambase.csv.gz"),
}

var titanic = Entry{
	name:    Titanic,
	credit:  "Robert J. MacG. Dawson (1995), from the British Board of Trade's inquiry of 1912",
	digest:  "2f84fdf65b7fc80905f798320bb9b28d9232b1d225bd46c92c649d214ebc0b8b",
	rows:    2201,
	classes: 2,
	table:   true,
	format:  embeddedTable("tables/titanic.csv.gz"),
}

// embeddedTable is the path of a gzipped CSV file with a header and the target
// last. Its set's digest is the SHA-256 of the text.
type embeddedTable string

func (path embeddedTable) read(_ context.Context, e *Entry, _ func(string)) (*data.Set, error) {
	records, err := path.records(e.digest)
	if err != nil {
		return nil, fmt.Errorf("the embedded %s is damaged (%w); fetch the library again", path, err)
	}
	header, records := records[0], records[1:]
	n := len(header) - 1
	set := &data.Set{Values: make([]float32, len(records)*n), Labels: make([]int32, len(records))}
	for j, name := range header[:n] {
		values, levels := parseColumn(records, j)
		set.Columns = append(set.Columns, data.Column{Name: name, Levels: levels})
		for i, x := range values {
			set.Values[i*n+j] = x
		}
	}
	labels, classes := parseCategory(records, n)
	set.Target, set.Classes = header[n], classes
	for i, x := range labels {
		set.Labels[i] = int32(x)
	}
	return set, nil
}

func (path embeddedTable) records(digest string) ([][]string, error) {
	file, err := tables.Open(string(path))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	records, err := csv.NewReader(io.TeeReader(text, sum)).ReadAll()
	if err != nil {
		return nil, err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != digest {
		return nil, fmt.Errorf("its digest is %s, not %s", got, digest)
	}
	return records, nil
}

// parseColumn reads column j as numbers if it can, and else as a category.
func parseColumn(records [][]string, j int) (values []float32, levels []string) {
	values = make([]float32, len(records))
	for i, record := range records {
		x, err := strconv.ParseFloat(record[j], 32)
		if err != nil {
			return parseCategory(records, j)
		}
		values[i] = float32(x)
	}
	return values, nil
}

// parseCategory reads column j as indices into its sorted levels.
func parseCategory(records [][]string, j int) (values []float32, levels []string) {
	for _, record := range records {
		if at, found := slices.BinarySearch(levels, record[j]); !found {
			levels = slices.Insert(levels, at, record[j])
		}
	}
	values = make([]float32, len(records))
	for i, record := range records {
		values[i] = float32(slices.Index(levels, record[j]))
	}
	return values, levels
}
