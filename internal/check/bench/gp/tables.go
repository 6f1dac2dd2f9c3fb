//go:build unix

package main

import (
	"compress/gzip"
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/check/bench/spent"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// uci scores both recipes on Hernández-Lobato and Adams's splits. A file NAME.csv.gz has a header and then numbers,
// with the target last. Each line of NAME.splits.gz beside it lists one split's test rows, from 0.
func uci(flags *flag.FlagSet, arguments []string) error {
	splits := flags.Int("splits", 20, "how many of each table's to take")
	validate := flags.Bool("validate", false, "score a tenth of the training rows, and leave the test rows unread")
	_ = flags.Parse(arguments) // it exits on an error
	fmt.Println("| table | head | RMSE | log-likelihood | coverage | noise | seconds |\n|---|---|---|---|---|---|---|")
	for _, path := range flags.Args() {
		name := strings.TrimSuffix(path, ".csv.gz")
		table, err := readNumbers(path, 1)
		if err != nil {
			return err
		}
		tests, err := readNumbers(name+".splits.gz", 0)
		if err != nil {
			return err
		}
		for _, head := range []hybridnet.GP{{}, {VaryingNoise: true}} {
			var results []result
			for i, test := range tests[:min(len(tests), *splits)] {
				train, heldOut := split(table, test, *validate, uint64(i))
				r, err := measure(head, train, heldOut)
				if err != nil {
					return err
				}
				results = append(results, r)
			}
			fmt.Printf("| %s | VaryingNoise: %t | %s |\n", filepath.Base(name), head.VaryingNoise, summarise(results))
		}
	}
	return nil
}

// readNumbers returns the numbers on each line of a compressed file, after so many lines.
func readNumbers(path string, skipped int) (lines [][]float64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(plain)
	if err != nil {
		return nil, err
	}
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[skipped:] {
		var numbers []float64
		for field := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
			number, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			numbers = append(numbers, number)
		}
		lines = append(lines, numbers)
	}
	return lines, nil
}

// split returns the rows to train on and those to score, given the numbers of the test rows.
func split(table [][]float64, test []float64, validate bool, seed uint64) (train, heldOut *mat.Dense) {
	var kept, held [][]float64
	for _, i := range random.New(seed, "validation").Perm(len(table)) {
		if slices.Contains(test, float64(i)) {
			held = append(held, table[i])
		} else {
			kept = append(kept, table[i])
		}
	}
	if validate {
		held, kept = kept[:len(kept)/10], kept[len(kept)/10:]
	}
	width := len(table[0])
	return mat.NewDense(len(kept), width, slices.Concat(kept...)), mat.NewDense(len(held), width, slices.Concat(held...))
}

// summarise returns a table's cells: the means over the splits, the first two with their standard errors.
func summarise(results []result) string {
	var columns [5][]float64
	for _, r := range results {
		for j, v := range []float64{r.RMSE, r.LogLikelihood, r.Coverage, r.Noise, r.Seconds} {
			columns[j] = append(columns[j], v)
		}
	}
	var cells []string
	for j, values := range columns {
		mean, deviation := stat.MeanStdDev(values, nil)
		cell := fmt.Sprintf("%.4g", mean)
		if j < 2 {
			cell += fmt.Sprintf(" ± %.2g", deviation/math.Sqrt(float64(len(values))))
		}
		cells = append(cells, cell)
	}
	return strings.Join(cells, " | ")
}

// coverage fits GP{} to CSV files that have their target last and ".train." in their names. It reports
// on their validation rows, which a plain process never sees, and on the files that have ".test." there instead.
func coverage(flags *flag.FlagSet, arguments []string) error {
	validate := flags.Bool("validate", false, "report on the validation rows alone")
	_ = flags.Parse(arguments) // it exits on an error
	var shares []float64
	for _, path := range flags.Args() {
		file := datasets.File{Path: path, TestPath: strings.Replace(path, ".train.", ".test.", 1)}
		rows, err := datasets.Load(context.Background(), file)
		if err != nil {
			return err
		}
		if len(rows.Targets) == 0 { // a few whole numbers were taken for classes
			file.Numbers = []string{rows.Target}
		}
		began := spent.Seconds()
		m, err := fit(hybridnet.Run{Data: file, Head: hybridnet.GP{}})
		if err != nil {
			return err
		}
		s := m.Test
		if *validate {
			s = m.Validation
		}
		shares = append(shares, s.Coverage)
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		fmt.Printf("%-20s coverage %.3f, RMSE %.4g, log-likelihood %.3f, %.1f s\n",
			name, s.Coverage, s.RMSE, s.LogLikelihood, spent.Seconds()-began)
	}
	fmt.Printf("mean coverage %.3f\n", stat.Mean(shares, nil))
	return nil
}
