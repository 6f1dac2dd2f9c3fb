package ingest

import (
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// takeWeights reads the column that File.Weight names. Every row that has a target needs a weight.
func (r *reading) takeWeights() (err error) {
	c := r.weight
	if r.Weight == "" {
		return nil
	}
	if c == nil {
		return fmt.Errorf("the column %q is the target, so File.Weight cannot name it", r.Weight)
	}
	r.set.Weights, err = weightsIn(c, r.set.Labels)
	if err != nil {
		return err
	}
	if row := slices.IndexFunc(r.set.Weights, math.IsNaN); row >= 0 {
		return fmt.Errorf("%s: the weight %q (File.Weight) is missing there; fill it in, or remove the row",
			c.Where(row), c.Name)
	}
	if slices.Max(r.set.Weights) == 0 {
		return fmt.Errorf("the weight %q (File.Weight) is 0 in every row, so there is nothing to learn from", c.Name)
	}
	r.decide(c, data.Weight, "File.Weight: it multiplies each row's training loss")
	return nil
}

// planWeight finds the column of weights, which only a set's test file has any use for.
func (m *matching) planWeight(t *table.Table) {
	if m.file.Weight == "" {
		return
	}
	m.weight = columnsNamed(t, []string{m.file.Weight})[0]
	switch {
	case m.weight == nil:
	case m.strict:
		m.weight.Mode, m.weight.Precise = table.Numbers, true
	default:
		m.weight.Mode = table.Unread
	}
}

// takeWeights reads the weights of a set's test file. It need not have any, since they count only if
// a split trains on its rows.
func (m *matching) takeWeights() (err error) {
	if !m.strict || m.file.Weight == "" {
		return nil
	}
	if m.weight == nil {
		m.set.Weights = slices.Repeat([]float64{math.NaN()}, len(m.set.Labels))
		return nil
	}
	m.set.Weights, err = weightsIn(m.weight, m.set.Labels)
	return err
}

// weightsIn returns a column's weights, with NaN where one is missing and 0 for a row that has no target.
func weightsIn(c *table.Column, labels []int32) ([]float64, error) {
	weights := make([]float64, len(labels))
	for row, label := range labels {
		if label == data.Unlabelled {
			continue
		}
		w := c.Value(row)
		if !data.IsWeight(w) && !math.IsNaN(w) {
			return nil, fmt.Errorf("%s: the weight %q (File.Weight) is %v; give a number that is 0 or more",
				c.Where(row), c.Name, w)
		}
		weights[row] = w
	}
	return weights, nil
}
