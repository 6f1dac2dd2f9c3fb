package gp

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Rows are examples that can be read a block at a time, more than once. A class is a row of 0s with one 1.
type Rows struct {
	Len, Inputs, Outputs int
	// Read fills x and y, which have no gaps and at most blockRows rows, with the examples from the given one on.
	Read func(x, y cpu.Dense, first int) error
	// Weights, if not nil, divide the examples' noise. One of weight 0 is left out. Their mean should be 1.
	Weights []float64
}

func (r Rows) weight(i int) float64 {
	if r.Weights == nil {
		return 1
	}
	return r.Weights[i]
}

// counted returns how many examples are not left out.
func (r Rows) counted() int {
	return r.Len - floats.Count(func(weight float64) bool { return weight == 0 }, r.Weights)
}

// blockRows is how many rows a pass takes at a time.
const blockRows = 2048

// RowsOf returns examples that are in memory.
func RowsOf(x, y cpu.Dense) Rows {
	read := func(toX, toY cpu.Dense, first int) error {
		toX.Copy(x.Slice(first, first+toX.Rows))
		toY.Copy(y.Slice(first, first+toY.Rows))
		return nil
	}
	return Rows{Len: x.Rows, Inputs: x.Cols, Outputs: y.Cols, Read: read}
}

// each visits the blocks from the given row on, until visit returns false or an error. It may change them.
func (r Rows) each(d cpu.Double, from int, visit func(x, y cpu.Dense, first int) (more bool, err error)) error {
	size := min(blockRows, r.Len)
	x, y := cpu.NewDense(size, r.Inputs), cpu.NewDense(size, r.Outputs)
	for first := from; first < r.Len && d.Err() == nil; first += size {
		n := min(size, r.Len-first)
		if err := r.Read(x.Slice(0, n), y.Slice(0, n), first); err != nil {
			return err
		}
		more, err := visit(x.Slice(0, n), y.Slice(0, n), first)
		if !more || err != nil {
			return err
		}
	}
	return d.Err()
}

// table is examples in memory. Those that have the same inputs are one row.
type table struct {
	x, y    cpu.Dense // y has the weighted means of a row's examples
	squares cpu.Dense // the weighted sums of their squared deviations from those means

	counts, weights []float64
	logWeights      []float64 // the sums of the logarithms of the examples' weights

	index map[[sha256.Size]byte]int
	key   []byte
}

func newTable(r Rows) *table {
	outputs := cpu.Dense{Cols: r.Outputs, Stride: r.Outputs}
	inputs := cpu.Dense{Cols: r.Inputs, Stride: r.Inputs}
	return &table{x: inputs, y: outputs, squares: outputs, index: map[[sha256.Size]byte]int{}}
}

func appendRow(m *cpu.Dense, row []float64) {
	m.Data = append(m.Data, row...)
	m.Rows++
}

func (t *table) add(x, y []float64, weight float64) {
	if weight == 0 {
		return
	}
	t.key = t.key[:0]
	for _, v := range x {
		t.key = binary.LittleEndian.AppendUint64(t.key, math.Float64bits(v+0)) // −0 + 0 is 0
	}
	digest := sha256.Sum256(t.key)
	i, seen := t.index[digest]
	if !seen {
		t.index[digest] = t.x.Rows
		t.counts, t.weights = append(t.counts, 1), append(t.weights, weight)
		t.logWeights = append(t.logWeights, math.Log(weight))
		appendRow(&t.x, x)
		appendRow(&t.y, y)
		appendRow(&t.squares, make([]float64, len(y)))
		return
	}
	t.counts[i]++
	t.weights[i] += weight
	t.logWeights[i] += math.Log(weight)
	means, squares := t.y.Row(i), t.squares.Row(i)
	for j, v := range y { // Welford's update, which leaves exactly 0 for equal targets
		before := v - means[j]
		means[j] += before * (weight / t.weights[i])
		squares[j] += weight * before * (v - means[j])
	}
}

// gather returns all the rows if at most so many are distinct, and otherwise a sample of that size.
func gather(d cpu.Double, r Rows, most int, rng *random.Stream) (t *table, whole bool, err error) {
	t = newTable(r)
	err = r.each(d, 0, func(x, y cpu.Dense, first int) (bool, error) {
		for i := range x.Rows {
			t.add(x.Row(i), y.Row(i), r.weight(first+i))
		}
		return t.x.Rows <= most, nil
	})
	whole = t.x.Rows <= most
	if !whole && err == nil {
		t = newTable(r)
		wanted, left := most, r.counted()
		err = r.each(d, 0, func(x, y cpu.Dense, first int) (bool, error) {
			for i := range x.Rows {
				if r.weight(first+i) == 0 {
					continue
				}
				if rng.IntN(left) < wanted {
					t.add(x.Row(i), y.Row(i), r.weight(first+i))
					wanted--
				}
				left--
			}
			return wanted > 0, nil
		})
	}
	t.index = nil
	return t, whole, err
}

// observations are distinct inputs with their standardised targets. Row i has the noise a·λ/weights[i].
type observations struct {
	x, y    cpu.Dense
	weights []float64

	// Examples that share their inputs say something about the noise alone. A row has so many repeats beyond
	// its first example, whose squared deviations from their mean sum to its spread.
	repeats, spreads []float64
	// The density of r + 1 examples is that of their mean times exp(−spread/2aλ)/√((2πaλ)ʳ·Σw/Πw).
	// These are the logarithms of Σw/Πw.
	logDets []float64
}

// plainObservations are rows that count alike.
func plainObservations(x, y cpu.Dense) observations {
	zeros := make([]float64, x.Rows)
	return observations{x, y, slices.Repeat([]float64{1}, x.Rows), zeros, zeros, zeros}
}

// observe returns some of t's targets, standardised as the part's are.
//
// Repeats that mostly disagree are measurements, and count in full. If most agree to the last digit they are
// copies of one record. Taken for measurements those would prove that there is no noise, so each set of copies is
// one observation, weighted by its count. The weights are then scaled to keep a·λ the noise of an average row.
func (t *table) observe(p *part) observations {
	n := t.x.Rows
	o := observations{
		x: t.x, y: t.y.Columns(p.first, p.first+p.outputs()).Clone(), weights: slices.Clone(t.weights),
		repeats: make([]float64, n), spreads: make([]float64, n), logDets: make([]float64, n),
	}
	p.standardise(o.y)
	var agreeing, disagreeing int
	for i := range n {
		for j, scale := range p.scales {
			o.spreads[i] += t.squares.Row(i)[p.first+j] / (scale * scale)
		}
		if o.spreads[i] > 0 {
			disagreeing++
		} else if t.counts[i] > 1 {
			agreeing++
		}
	}
	var records []int
	var meanNoise float64
	for i, count := range t.counts {
		if o.spreads[i] > 0 || disagreeing >= agreeing {
			o.repeats[i], o.logDets[i] = count-1, math.Log(t.weights[i])-t.logWeights[i]
		} else {
			records = append(records, i)
			meanNoise += 1 / count
		}
	}
	for _, i := range records {
		o.weights[i] *= meanNoise / float64(len(records))
	}
	return o
}

// pick returns a copy of some rows.
func (o observations) pick(rows []int32) observations {
	values := func(all []float64) []float64 { return pickRows(column(all), rows).Data }
	return observations{
		pickRows(o.x, rows), pickRows(o.y, rows), values(o.weights), values(o.repeats), values(o.spreads), values(o.logDets),
	}
}

// totals returns what the repeats add to the evidence.
func (o observations) totals() totals {
	return totals{
		outputs: o.y.Cols, rows: float64(o.x.Rows),
		repeats: floats.Sum(o.repeats), spread: floats.Sum(o.spreads), logDet: floats.Sum(o.logDets),
	}
}

func pickRows(m cpu.Dense, rows []int32) cpu.Dense {
	picked := cpu.NewDense(len(rows), m.Cols)
	for i, row := range rows {
		copy(picked.Row(i), m.Row(int(row)))
	}
	return picked
}

// column and row return views of values as matrices.
func column(values []float64) cpu.Dense {
	return cpu.Dense{Rows: len(values), Cols: 1, Stride: 1, Data: values}
}

func row(values []float64) cpu.Dense {
	return cpu.Dense{Rows: 1, Cols: len(values), Stride: len(values), Data: values}
}

// moments returns the mean and the standard deviation of each column. That of a constant one is exactly 0.
func moments(m cpu.Dense) (means, deviations []float64) {
	means, deviations = make([]float64, m.Cols), make([]float64, m.Cols)
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			before := v - means[j]
			means[j] += before / float64(i+1)
			deviations[j] += before * (v - means[j])
		}
	}
	for j, squares := range deviations {
		deviations[j] = math.Sqrt(squares / float64(m.Rows))
	}
	return means, deviations
}

// columnSquares returns the sum of the squares of each column.
func columnSquares(m cpu.Dense) []float64 {
	sums := make([]float64, m.Cols)
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			sums[j] += v * v
		}
	}
	return sums
}

// inPieces calls do on consecutive ranges of at most the given size that cover 0 to n−1, several at once.
func inPieces(d cpu.Double, n, size int, do func(d cpu.Double, lo, hi int)) {
	d.Each((n+size-1)/size, func(d cpu.Double, piece int) { do(d, piece*size, min((piece+1)*size, n)) })
}
