package hybridnet

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
)

// tables are a stage's rows on its device. Nothing writes to them, so several trainings can share them.
type tables struct {
	table        compute.Matrix // the preprocessed training, validation and test rows, in that order
	targets      compute.Matrix // of the training rows
	classWeights []float64      // which the targets carry
}

func newTables(s *stage) (*tables, error) {
	inputs, err := s.pre.Table(s.set, slices.Concat(s.set.Train, s.set.Validation, s.set.Test))
	if err != nil {
		return nil, err
	}
	targets, weights, err := targetTable(s)
	if err != nil {
		return nil, err
	}
	return &tables{s.d.Table(inputs), s.d.Table(targets), weights}, nil
}

// targetTable returns what the outputs should be for the training rows, and any classes' weights.
func targetTable(s *stage) (compute.Table, []float64, error) {
	if s.task.regression() {
		values := s.task.standardised(s.set)
		return compute.Table{Rows: len(s.set.Train), Cols: s.set.Outputs(), Values: values}, nil, nil
	}
	weights, err := classWeights(s.set, s.run)
	if err != nil {
		return compute.Table{}, nil, err
	}
	return classTargets(pick(s.set.Labels, s.set.Train), weights, s.run.Smoothing), weights, nil
}

// classTargets returns what a classifier's probabilities should be. A class's weight
// multiplies its rows' targets, which is the same as multiplying their loss.
func classTargets(labels []int32, weights []float64, smoothing float64) compute.Table {
	t := compute.Table{Rows: len(labels), Cols: len(weights)}
	var run compute.Run
	for _, weight := range weights {
		cold := float32(weight * smoothing / float64(t.Cols))
		run.Cold = append(run.Cold, cold)
		run.Hot = append(run.Hot, cold+float32(weight*(1-smoothing)))
	}
	if t.Cols > data.FewLevels {
		t.Runs, t.Values = []compute.Run{run}, make([]float32, t.Rows)
		for i, label := range labels {
			t.Values[i] = float32(label)
		}
		return t
	}
	t.Values = make([]float32, t.Rows*t.Cols)
	for i, label := range labels {
		row := t.Values[i*t.Cols:][:t.Cols]
		for class := range row {
			row[class] = run.Cold[label]
		}
		row[label] = run.Hot[label]
	}
	return t
}
