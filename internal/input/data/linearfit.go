package data

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// linearFit is a least-squares fit of some standardised targets, from which terms can be dropped one by one.
type linearFit struct {
	inverse *mat.SymDense // of XᵀX
	slopes  [][]float64   // of each target, by term
	noise   []float64     // the variance of each target's errors, before any term was dropped
	rows    int
}

// negligible is a variance that rounding alone may give a target. As a ridge, it lets terms repeat one another.
const negligible = 1e-9

// newLinearFit fits targets to the columns of x, which has more rows than columns. It returns nil if that fails.
func newLinearFit(x *mat.Dense, targets [][]float64) *linearFit {
	rows, terms := x.Dims()
	ridge := negligible * float64(rows)
	var gram mat.SymDense
	gram.SymOuterK(1, x.T())
	for k := range terms {
		gram.SetSym(k, k, gram.At(k, k)+ridge)
	}
	f := &linearFit{inverse: &mat.SymDense{}, rows: rows}
	var factors mat.Cholesky
	if !factors.Factorize(&gram) || factors.InverseTo(f.inverse) != nil {
		return nil
	}
	for _, y := range targets {
		var products, slopes mat.VecDense
		products.MulVec(x.T(), mat.NewVecDense(rows, y))
		if factors.SolveVecTo(&slopes, &products) != nil {
			return nil
		}
		squares := floats.Dot(y, y) - mat.Dot(&slopes, &products)
		f.slopes = append(f.slopes, slopes.RawVector().Data)
		f.noise = append(f.noise, squares/float64(rows-terms)+ridge)
	}
	return f
}

// worth returns by how much more than luck some terms lower the targets' squared errors, in units of their noise.
// That is Wald's statistic less its mean.
func (f *linearFit) worth(terms ...int) (sum float64) {
	var block mat.SymDense
	block.SubsetSym(f.inverse, terms)
	var factors mat.Cholesky
	if !factors.Factorize(&block) {
		return 0
	}
	slopes := mat.NewVecDense(len(terms), nil)
	for target, noise := range f.noise {
		for i, term := range terms {
			slopes.SetVec(i, f.slopes[target][term])
		}
		var solved mat.VecDense
		if factors.SolveVecTo(&solved, slopes) == nil {
			sum += mat.Dot(slopes, &solved)/noise - float64(len(terms))
		}
	}
	return sum
}

// drop makes f the fit without a term. The others keep their places.
func (f *linearFit) drop(term int) {
	column := mat.Col(nil, term, f.inverse)
	for _, slopes := range f.slopes {
		floats.AddScaled(slopes, -slopes[term]/column[term], column)
	}
	f.inverse.SymRankOne(f.inverse, -1/column[term], mat.NewVecDense(len(column), column))
}
