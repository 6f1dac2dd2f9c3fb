package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
)

// readTable reads a file of numbers with one column of words, which it returns as indices into levels.
func readTable(path string, words int, levels ...string) (numbers *mat.Dense, indices []int, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	records, err := csv.NewReader(f).ReadAll()
	if err != nil {
		return nil, nil, err
	}
	var values []float64
	for i, record := range records {
		if len(record) <= max(words, 1) || !slices.Contains(levels, record[words]) {
			return nil, nil, fmt.Errorf("%s:%d: field %d is not one of %q", path, i+1, words+1, levels)
		}
		indices = append(indices, slices.Index(levels, record[words]))
		for _, field := range slices.Delete(record, words, words+1) {
			x, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return nil, nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
			}
			values = append(values, x)
		}
	}
	if len(records) == 0 {
		return nil, nil, fmt.Errorf("%s is empty", path)
	}
	return mat.NewDense(len(records), len(values)/len(records), values), indices, nil
}

// abalone is a regression of the rings on the measurements and the sex, one-hot.
func abalone(path string) (datasets.Source, error) {
	numbers, sex, err := readTable(path, 0, "M", "F", "I")
	if err != nil {
		return nil, err
	}
	rows, last := len(sex), numbers.RawMatrix().Cols-1
	x := mat.NewDense(rows, last+3, nil)
	x.Copy(numbers.Slice(0, rows, 0, last))
	for i, level := range sex {
		x.Set(i, last+level, 1)
	}
	return datasets.Matrix{Name: "Abalone", X: x, Y: numbers.ColView(last)}, nil
}

func magic(path string) (datasets.Source, error) {
	x, labels, err := readTable(path, 10, "g", "h")
	return datasets.Matrix{Name: "MAGIC", X: x, Labels: labels}, err
}
