package data

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

const pixelScale = float32(1.0 / 255)

// Preprocessor turns a raw row into a network's input. It is learned on the
// training rows and kept, as JSON, in the model file. One of its fields is set.
type Preprocessor struct {
	Columns    []Encoding // of a table
	PixelMeans []float32  // of images, 0 to 255: what a missing pixel is taken for

	firstRelease bool // its columns are from a model of that release
}

// NewPreprocessor learns the preprocessing of s from its training rows alone.
func NewPreprocessor(s *Set) *Preprocessor {
	if s.Pixels != nil {
		return &Preprocessor{PixelMeans: pixelMeans(s)}
	}
	p := &Preprocessor{Columns: make([]Encoding, len(s.Columns))}
	var bent []int // the columns that the robust scaling does not simply standardise
	for j, c := range s.Columns {
		e := &p.Columns[j]
		e.Name, e.Marks = c.Name, c.Marks
		rows, values := e.present(s, j)
		switch {
		case len(c.Levels) > 0:
			e.Shares = levelShares(values, len(c.Levels))
		case c.Date:
			e.learnDate(s, rows, values)
		default:
			// A new row is rounded as the set's were: a rank leaps at a value that many rows share.
			// A logarithm is not, since rounding that too would blur it.
			e.Rounded = s.Scaling == Quantile && !s.isExact(j)
			e.learn(slices.Clone(values), s.Scaling)
			e.Rounded = e.Rounded || !e.Log && !s.isExact(j)
			if e.bends(values) {
				bent = append(bent, j)
			}
		}
		if s.Decisions != nil { // a user's file
			e.OnlySeen = slices.Contains(e.Shares, 0)
			e.Flag = len(rows) > 0 && len(rows) < len(s.Train)
		}
	}
	if len(bent) > 0 && len(s.Targets) > 0 {
		p.straighten(s, bent)
	}
	return p
}

// Inherited returns p for a later stage, whose columns may have marks of their own.
func (p *Preprocessor) Inherited(columns []Column) *Preprocessor {
	later := &Preprocessor{Columns: slices.Clone(p.Columns), PixelMeans: p.PixelMeans}
	for j, c := range columns {
		e := &later.Columns[j]
		e.Marks = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Marks, c.Marks))))
	}
	return later
}

// present returns the training rows that have a value in column j, and those values.
func (e *Encoding) present(s *Set, j int) (rows []int32, values []float64) {
	rows, values = make([]int32, 0, len(s.Train)), make([]float64, 0, len(s.Train))
	for _, row := range s.Train {
		x := s.At(int(row), j)
		if !e.isMissing(x) {
			rows, values = append(rows, row), append(values, x)
		}
	}
	return rows, values
}

func pixelMeans(s *Set) []float32 {
	n := s.Inputs()
	sums := make([]uint64, n)
	for _, row := range s.Train {
		for j, x := range s.Pixels[int(row)*n:][:n] {
			sums[j] += uint64(x)
		}
	}
	means := make([]float32, n)
	for j, sum := range sums {
		means[j] = float32(float64(sum) / float64(max(len(s.Train), 1)))
	}
	return means
}

// levelShares returns how often each level occurs. With nothing to count, the column is taken for a constant.
func levelShares(values []float64, levels int) []float32 {
	if len(values) == 0 {
		values = []float64{0}
	}
	counts := make([]int, levels)
	for _, x := range values {
		counts[int(x)]++
	}
	shares := make([]float32, levels)
	for i, count := range counts {
		shares[i] = float32(float64(count) / float64(len(values)))
	}
	return shares
}

// Inputs returns the number of values in a raw row.
func (p *Preprocessor) Inputs() int { return len(p.Columns) + len(p.PixelMeans) }

// Width returns the number of values in a preprocessed row.
func (p *Preprocessor) Width() int {
	n := len(p.PixelMeans)
	for i := range p.Columns {
		n += p.Columns[i].width()
	}
	return n
}

// PixelScale returns what Apply multiplies pixels by, or 0 for a table. With it
// a device can keep images as bytes and still get Apply's bits.
func (p *Preprocessor) PixelScale() float32 {
	if len(p.PixelMeans) == 0 {
		return 0
	}
	return pixelScale
}

// Apply preprocesses the Inputs values of raw into the first Width values of dst.
// It allocates nothing unless it fails, and is safe for concurrent use.
func (p *Preprocessor) Apply(dst []float32, raw []float64) error {
	if len(raw) != p.Inputs() {
		return fmt.Errorf("the row has %d values, but the model takes %d", len(raw), p.Inputs())
	}
	if len(dst) < p.Width() {
		return fmt.Errorf("room for %d preprocessed values, but a row gives %d", len(dst), p.Width())
	}
	if len(p.PixelMeans) > 0 {
		return p.applyImage(dst, raw)
	}
	for j, x := range raw {
		e := &p.Columns[j]
		n, err := e.encode(dst, x)
		if err != nil {
			return fmt.Errorf("column %d (%q) %w", j, e.Name, err)
		}
		dst = dst[n:]
	}
	return nil
}

func (p *Preprocessor) applyImage(dst []float32, raw []float64) error {
	dst = dst[:len(raw)]
	for j, pixel := range raw {
		x := float32(pixel)
		if math.Float32bits(x)<<1 >= 0xff<<24 { // not finite, by the quickest test
			if !math.IsNaN(float64(x)) {
				return fmt.Errorf("column %d is %v; give a pixel from 0 to 255, or NaN if it is missing", j, x)
			}
			x = p.PixelMeans[j]
		}
		dst[j] = x * pixelScale
	}
	return nil
}

// Check reports whether p, decoded from a file, is one that NewPreprocessor could have made.
func (p *Preprocessor) Check() error {
	switch {
	case p == nil || p.Inputs() == 0:
		return errors.New("the preprocessing lists no inputs")
	case len(p.Columns) > 0 && len(p.PixelMeans) > 0:
		return errors.New("the preprocessing is for both a table and images")
	}
	for j, mean := range p.PixelMeans {
		if !within(mean, 255) {
			return fmt.Errorf("the preprocessing gives pixel %d the mean %v, outside 0 to 255", j, mean)
		}
	}
	for j, e := range p.Columns {
		if len(e.Shares) == 0 && (!finite(e.Mean) || !finite(e.Deviation) || e.Deviation <= 0) {
			return fmt.Errorf("the preprocessing gives column %d (%q) the mean %v and the deviation %v, "+
				"which standardise nothing", j, e.Name, e.Mean, e.Deviation)
		}
		noLevel := e.OnlySeen && (len(e.Shares) == 0 || slices.Max(e.Shares) == 0)
		if len(e.Quantiles) == 1 || !slices.IsSorted(e.Quantiles) || noLevel {
			return fmt.Errorf("the preprocessing gives column %d (%q) quantiles out of order, or no level", j, e.Name)
		}
		if e.Knee < 0 || e.Known.reversed() || e.Linear.reversed() || e.Held.reversed() {
			return fmt.Errorf("the preprocessing gives column %d (%q) a negative knee, "+
				"or a range that ends before it begins", j, e.Name)
		}
		for _, c := range e.Cycles {
			if c.Period < 1 || math.Abs(c.Amplitude)+math.Abs(c.Centre) > 1 || len(e.Shares) > 0 {
				return fmt.Errorf("the preprocessing gives column %d (%q) the cycle %+v, which is not one of a date",
					j, e.Name, c)
			}
		}
		for _, share := range e.Shares {
			if !within(share, 1) {
				return fmt.Errorf("the preprocessing gives a level of column %d (%q) the share %v, outside 0 to 1",
					j, e.Name, share)
			}
		}
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func within(x, limit float32) bool { return x >= 0 && x <= limit }
