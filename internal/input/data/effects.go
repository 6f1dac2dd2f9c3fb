package data

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// term is some columns that a least-squares fit takes in together.
type term [][]float64

// effect is what a term adds to a fit.
type effect struct {
	squares float64 // by which it lowers the sum of squared errors
	clear   bool    // that is more than chance would, and not negligible
}

// analyse returns the effect of each term on the targets, after a constant and the terms before it.
// It is a sequential analysis of variance, by Gram and Schmidt's orthogonalisation.
func analyse(targets [][]float64, terms []term) []effect {
	n := len(targets[0])
	basis := [][]float64{slices.Repeat([]float64{1 / math.Sqrt(float64(n))}, n)}
	var total float64
	for _, y := range targets {
		total += floats.Dot(y, y)
	}
	effects, left := make([]effect, len(terms)), total
	for i, columns := range terms {
		for _, column := range columns {
			direction := remainder(column, basis)
			if direction == nil {
				continue
			}
			basis = append(basis, direction)
			for _, y := range targets {
				effects[i].squares += math.Pow(floats.Dot(direction, y), 2)
			}
		}
		left -= effects[i].squares
	}
	// A column explains one row's worth of the error by chance, and seldom ten.
	freedom := float64(n - len(basis))
	for i, columns := range terms {
		chance := left * float64(8+2*len(columns)) / freedom
		effects[i].clear = freedom > 0 && effects[i].squares > chance+left/100+total/1000
	}
	return effects
}

// remainder returns the part of a column that is orthogonal to a basis, at length 1, or nil if it has none.
func remainder(column []float64, basis [][]float64) []float64 {
	rest := slices.Clone(column)
	for _, b := range basis {
		floats.AddScaled(rest, -floats.Dot(rest, b), b)
	}
	length := floats.Norm(rest, 2)
	if length <= 1e-6*math.Sqrt(float64(len(rest))) {
		return nil
	}
	floats.Scale(1/length, rest)
	return rest
}

// classColumns bounds the columns that stand for classes. Further classes share them.
const classColumns = 32

// targetColumns returns some rows' targets standardised, or their classes one-hot and centred.
func targetColumns(s *Set, rows []int32) [][]float64 {
	columns := make([][]float64, len(s.Targets)+min(len(s.Classes), classColumns))
	for j := range columns {
		y := make([]float64, len(rows))
		for i, row := range rows {
			if len(s.Targets) > 0 {
				y[i] = s.Y[int(row)*len(s.Targets)+j]
			} else if int(s.Labels[row])%classColumns == j {
				y[i] = 1
			}
		}
		mean, deviation := moments(y)
		floats.AddConst(-mean, y)
		if len(s.Targets) > 0 && deviation > 0 {
			floats.Scale(1/deviation, y)
		}
		columns[j] = y
	}
	return columns
}
