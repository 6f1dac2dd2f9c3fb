package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/ingest"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// ForeignDevice is what trained a model of which there are only predictions.
const ForeignDevice = "another tool"

// Foreign is what another tool has predicted for a split's held-out rows, scored as a run's predictions are.
type Foreign struct {
	Schema                       data.Schema
	Validation, Test             *Predictions
	ValidationBaseline, Baseline score.Score
}

// ReadForeign reads a file of predictions for the data of a run, whose head scores them.
func ReadForeign(ctx context.Context, r *Run, path string) (*Foreign, error) {
	spec, err := sources.SpecOf(r.Data)
	if err != nil {
		return nil, err
	}
	set, err := sources.Open(ctx, spec, nil)
	if err != nil {
		return nil, err
	}
	set = withPositive(set)
	answers, err := ingest.ReadAnswers(ctx, path, set.Schema, len(set.Labels))
	if err != nil {
		return nil, err
	}
	scales := train.Scales(data.TargetScales(set))
	s := foreignScorer{answers, set, r.Settings.Head(set.Schema, scales), scales}
	f := &Foreign{Schema: set.Schema, ValidationBaseline: s.baseline(set.Validation), Baseline: s.baseline(set.Test)}
	validation := set.Validation
	if len(set.Test) > 0 && !slices.ContainsFunc(validation, s.has) {
		validation = nil // the tool may have trained on them
	}
	if f.Validation, err = s.predictions(validationPart, validation); err != nil {
		return nil, err
	}
	f.Test, err = s.predictions(testPart, set.Test)
	return f, err
}

type foreignScorer struct {
	*ingest.Answers
	set    *data.Set
	head   train.Head
	scales train.Scales
}

func (s foreignScorer) has(row int32) bool {
	return s.ByRow[row] != nil && !floats.HasNaN(s.ByRow[row])
}

func (s foreignScorer) baseline(rows []int32) score.Score {
	if len(rows) == 0 {
		return score.Unmeasured()
	}
	return s.head.Baseline(s.set, rows)
}

func (s foreignScorer) predictions(part string, rows []int32) (*Predictions, error) {
	if len(rows) == 0 {
		p := noPredictions(s.set.Schema)
		p.Score = score.Unmeasured()
		return p, nil
	}
	var values []float64
	for _, row := range rows {
		if !s.has(row) {
			return nil, fmt.Errorf("it has no prediction for row %d, which is a %s row; "+
				"it must be for this very split, and have all of that part", row+1, part)
		}
		values = append(values, s.ByRow[row]...)
	}
	if len(s.scales) > 0 && floats.EqualApprox(values, s.set.TargetsOf(rows), 1e-12) {
		return nil, errors.New(`its values are the true ones; call the column of predictions "prediction"`)
	}
	outputs, tensors := s.outputs(values), safetensors.Map{}
	putPredictions(tensors, part, s.head, outputs, s.set, rows)
	p, err := readPredictions(tensors.Get, part, s.head, s.set.Schema)
	if err != nil {
		return nil, err
	}
	p.Values, p.Score = mat.NewDense(len(rows), s.set.Outputs(), values), s.head.Score(outputs, s.set, rows)
	if s.OnlyClasses {
		p.Score.Loss, p.Score.AUC, p.Score.AveragePrecision = math.NaN(), math.NaN(), math.NaN()
	}
	return p, nil
}

// outputs is the inverse of the head's Predict.
func (s foreignScorer) outputs(values []float64) []float32 {
	const leastProbability = 1e-15 // so that one sure mistake does not make the loss infinite
	outputs := make([]float32, len(values))
	for i, x := range values {
		if len(s.scales) == 0 {
			outputs[i] = float32(math.Log(max(x, leastProbability)))
		} else {
			e := s.scales[i%len(s.scales)]
			outputs[i] = float32((x - e.Mean) / e.Deviation)
		}
	}
	return outputs
}
