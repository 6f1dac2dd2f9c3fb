package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// preprocess is [data.Preprocessor.Apply]. It takes all the numbers together, so a wide table has no more nodes.
func preprocess(p *data.Preprocessor, rows value) value {
	g := rows.graph
	if len(p.PixelMeans) > 0 {
		means := g.constant(float32Type, p.PixelMeans, len(p.PixelMeans))
		return rows.is("IsNaN").choose(means, rows).times(float64(p.PixelScale()))
	}
	all := encodings{g, p.Columns}
	missing := all.missing(rows)
	x := missing.choose(rows.like(0), rows)

	// The outputs begin with every column as a number, and its flag. The order picks among them.
	outputs := []value{all.scale(x, missing), missing.as(float64Type)}
	var order []int
	width := 2 * len(p.Columns)
	more := func(v value, cols int) {
		for range cols {
			order, width = append(order, width), width+1
		}
		outputs = append(outputs, v)
	}
	for j, e := range p.Columns {
		own, absent := x.columns(j, j+1), missing.columns(j, j+1)
		if len(e.Shares) > 0 {
			more(levels(&e, own, absent))
			continue
		}
		order = append(order, j)
		for _, c := range e.Cycles {
			turn := g.emit("Mod", float64Type, attributes{"fmod": 1}, own, own.like(c.Period)).times(2 * math.Pi / c.Period)
			waves := concat(turn.apply("Sin"), turn.cos()).times(c.Amplitude)
			more(absent.choose(own.like(0), waves).plus(c.Centre), 2)
		}
		if e.Flag {
			order = append(order, len(p.Columns)+j)
		}
	}
	return concat(outputs...).pick(order).as(float32Type)
}

// levels returns a category's outputs and their number, with any flag.
func levels(e *data.Encoding, level, missing value) (outputs value, cols int) {
	var kept, shares []float64
	for i, share := range e.Shares {
		if !e.Unseen(i) {
			kept, shares = append(kept, float64(i)), append(shares, float64(share))
		}
	}
	if e.Flag {
		kept, shares = append(kept, -1), append(shares, 1)
	}
	hot := level.is("Equal", level.graph.row(kept)).as(float64Type)
	unseen := hot.sum(1).is("Equal", hot.like(0))
	return missing.apply("Or", unseen).choose(level.graph.row(shares), hot), len(kept)
}

// encodings are those of a table's columns. Each step is one that changes nothing for a column that lacks it.
type encodings struct {
	*graph
	list []data.Encoding
}

// each returns a row with a number for each column.
func (all encodings) each(of func(e *data.Encoding) float64) value {
	numbers := make([]float64, len(all.list))
	for j := range numbers {
		numbers[j] = of(&all.list[j])
	}
	return all.row(numbers)
}

// where takes changed for the columns that pass a test, and x for the others.
func (all encodings) where(test func(e *data.Encoding) bool, changed, x value) value {
	passes := make([]bool, len(all.list))
	for j := range passes {
		passes[j] = test(&all.list[j])
	}
	if !slices.Contains(passes, true) {
		return x
	}
	return all.constant(boolType, passes, 1, len(passes)).choose(changed, x)
}

// within clamps each column to one of its ranges, if it has that.
func (all encodings) within(x value, of func(e *data.Encoding) *data.Range) value {
	whole := &data.Range{Low: math.Inf(-1), High: math.Inf(1)}
	low := all.each(func(e *data.Encoding) float64 { return cmp.Or(of(e), whole).Low })
	return x.clamp(low, all.each(func(e *data.Encoding) float64 { return cmp.Or(of(e), whole).High }))
}

func (all encodings) missing(x value) value {
	missing, most := x.as(float32Type).is("IsNaN"), 0
	for _, e := range all.list {
		most = max(most, len(e.Marks))
	}
	for i := range most {
		marks := all.each(func(e *data.Encoding) float64 {
			if i < len(e.Marks) {
				return e.Marks[i]
			}
			return math.NaN()
		})
		missing = missing.apply("Or", x.as(float32Type).is("Equal", marks.as(float32Type)))
	}
	return missing
}

func (all encodings) scale(raw, missing value) value {
	round := func(x value) value {
		// A runtime may drop two casts in a row, but not with arithmetic between them.
		rounded := x.as(float32Type).apply("Max", all.number(math.Inf(-1), float32Type)).as(float64Type)
		return all.where(func(e *data.Encoding) bool { return e.Rounded }, rounded, x)
	}
	x := round(all.within(raw, func(e *data.Encoding) *data.Range { return e.Held }))
	origins := all.each(func(e *data.Encoding) float64 { return e.Origin })
	knees := all.each(func(e *data.Encoding) float64 { return cmp.Or(e.Knee, 1) })
	x = all.where(func(e *data.Encoding) bool { return e.Log }, x.sub(origins).div(knees).signedLog(), x)
	x = round(all.ranks(x))

	means := all.each(func(e *data.Encoding) float64 { return e.Mean })
	deviations := all.each(func(e *data.Encoding) float64 { return cmp.Or(e.Deviation, 1) })
	inner := all.within(x, func(e *data.Encoding) *data.Range { return e.Linear })
	z := inner.sub(means).div(deviations).add(x.sub(inner).div(deviations).signedLog().signedLog())

	known := raw.is("Equal", all.within(raw, func(e *data.Encoding) *data.Range { return e.Known }))
	fills := all.each(func(e *data.Encoding) float64 { return float64(e.Missing) })
	return missing.choose(fills, known.choose(z, fills))
}

// ranks replaces x by its rank in the columns that have quantiles. That is the mean, over the steps between
// two quantiles, of the share of the step that lies below x. A step of no length counts a half where x is on it.
func (all encodings) ranks(x value) value {
	steps := 0
	for _, e := range all.list {
		steps = max(steps, len(e.Quantiles)-1)
	}
	if steps == 0 {
		return x
	}
	size := len(all.list) * steps
	starts, lengths, weights := make([]float64, size), make([]float64, size), make([]float64, size)
	for j, e := range all.list {
		for i := 1; i < len(e.Quantiles); i++ {
			at := j*steps + i - 1
			starts[at], lengths[at] = e.Quantiles[i-1], e.Quantiles[i]-e.Quantiles[i-1]
			weights[at] = 1 / float64(len(e.Quantiles)-1)
		}
	}
	all.widest = max(all.widest, size)
	byStep := func(numbers []float64) value { return all.doubles(numbers, len(all.list), steps) }
	past, length := x.reshape(-1, len(all.list), 1).sub(byStep(starts)), byStep(lengths)
	below := length.is("Equal", x.like(0)).choose(
		past.apply("Sign").plus(1).times(0.5), past.div(length).clamp(x.like(0), x.like(1)))
	rank := below.mul(byStep(weights)).sum(2).reshape(-1, len(all.list))
	return all.where(func(e *data.Encoding) bool { return len(e.Quantiles) > 0 }, rank, x)
}
