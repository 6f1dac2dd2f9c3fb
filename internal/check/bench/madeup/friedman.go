package madeup

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Friedman returns rows of Friedman's (1991) first problem, with the target last. Five of
// the uniform inputs matter, and the noise has the deviation 1. Each name has rows of its own.
func Friedman(rows, inputs int, name string) *mat.Dense {
	rng, table := random.New(0, name), mat.NewDense(rows, inputs+1, nil)
	for i := range rows {
		x := table.RawRowView(i)
		for j := range inputs {
			x[j] = rng.Float64()
		}
		x[inputs] = 10*math.Sin(math.Pi*x[0]*x[1]) + 20*(x[2]-0.5)*(x[2]-0.5) + 10*x[3] + 5*x[4] + rng.Normal()
	}
	return table
}

// Regression returns the source of a table whose last column is the target.
func Regression(table *mat.Dense) datasets.Matrix {
	rows, cols := table.Dims()
	return datasets.Matrix{X: table.Slice(0, rows, 0, cols-1), Y: table.Slice(0, rows, cols-1, cols)}
}
