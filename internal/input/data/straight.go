package data

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// These bound the cost of the fit that finds straight columns.
const (
	fittedCells  = 1 << 22 // a larger table gives a sample of its rows
	fittedLevels = 50      // a category with more is left out
)

// clearGain is a worth in a fit that a term seldom has by luck.
const clearGain = 16

// straighten takes the bend out of the robust scaling of each column that a regression's target
// follows in a straight line, tail and all. Its far values are then no outliers, but most of the signal.
//
// It makes one least-squares fit that has every bent column in both forms, and drops one form of each in turn.
// So it finds columns that are straight only together, as revenue and cost are for profit.
func (p *Preprocessor) straighten(s *Set, bent []int) {
	var d design
	var lines []Encoding
	var bentTerms, lineTerms []int
	for j, e := range p.Columns {
		if slices.Contains(bent, j) {
			_, values := e.present(s, j)
			line := e.straightened(values)
			lines = append(lines, line)
			bentTerms, lineTerms = append(bentTerms, d.add(j, e)), append(lineTerms, d.add(j, line))
		} else if e.width() <= fittedLevels {
			d.add(j, e)
		}
	}
	fit := d.fit(s)
	if fit == nil {
		return
	}
	// A column has to prove that it is straight, unless straightening them all takes 1% off the error.
	// Then it has to prove that it is not.
	needed := float64(clearGain)
	if fit.worth(lineTerms...) > fit.worth(bentTerms...)+clearGain+float64(fit.rows)/50 {
		needed = -clearGain
	}
	for i, j := range bent {
		// A wild row that is wild in the target too passes only the first test, since the other rows need the
		// bent term.
		ofLine, ofBent := fit.worth(lineTerms[i]), fit.worth(bentTerms[i])
		if ofLine > ofBent+needed && ofBent < clearGain+ofLine/20 {
			p.Columns[j] = lines[i]
			fit.drop(bentTerms[i])
		} else {
			fit.drop(lineTerms[i])
		}
	}
}

// straightened returns an encoding that only standardises, however far out a value is.
func (e *Encoding) straightened(values []float64) Encoding {
	mean, deviation := moments(values)
	return Encoding{Name: e.Name, Marks: e.Marks, Flag: e.Flag, Mean: mean, Deviation: max(deviation, leastDeviation)}
}

// design is the terms of a fit: the outputs of some encodings, each of a column of the table.
type design struct {
	columns   []int
	encodings []Encoding
	width     int
}

// add returns the place of the encoding's first output among the terms.
func (d *design) add(column int, e Encoding) (place int) {
	d.columns, d.encodings = append(d.columns, column), append(d.encodings, e)
	d.width += e.width()
	return d.width - e.width()
}

// fit fits the training rows' targets to the terms and a constant. It returns nil if the rows are too few.
func (d *design) fit(s *Set) *linearFit {
	var rows []int32
	for _, i := range spreadOver(len(s.Train), fittedCells/d.width) {
		rows = append(rows, s.Train[i])
	}
	if len(rows) <= d.width+1 {
		return nil
	}
	x, outputs := mat.NewDense(len(rows), d.width+1, nil), slices.Repeat([]float32{1}, d.width+1)
	for i, row := range rows {
		rest := outputs
		for k, j := range d.columns {
			e := &d.encodings[k]
			_, _ = e.encode(rest, s.At(int(row), j)) // a bad value is reported when the row is trained on
			rest = rest[e.width():]
		}
		for k, z := range outputs {
			x.Set(i, k, float64(z))
		}
	}
	return newLinearFit(x, targetColumns(s, rows))
}
