package viz

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

var errRegression = errors.New("the model is a regression, which has no classes; viz.Predicted draws its values")

// testAnswers returns a model's stored answers for its test rows.
func testAnswers(m *hybridnet.Model) (*hybridnet.Predictions, error) {
	_, test, err := m.Predictions()
	if err == nil && len(test.Rows) == 0 {
		err = errors.New("the model has no test rows to draw, since its split's Test is None; " +
			"draw a model that has some")
	}
	return test, err
}

// classified returns each model's stored answers for its test rows. The error names the caller.
func classified(caller string, models ...*hybridnet.Model) (tests []*hybridnet.Predictions, err error) {
	if err := checkModels(caller, models...); err != nil {
		return nil, err
	}
	for i, m := range models {
		test, err := testAnswers(m)
		if len(m.Targets) > 0 {
			err = errRegression
		}
		if err != nil && len(models) > 1 {
			err = fmt.Errorf("%s: %w", labelsOf(models)[i], err)
		}
		if err != nil {
			return nil, fmt.Errorf("viz.%s: %w", caller, err)
		}
		tests = append(tests, test)
	}
	return tests, nil
}

// dataOf reads the data of m's last stage, and makes sure that its test rows are still the model's.
func dataOf(m *hybridnet.Model) (*datasets.Data, error) {
	_, test, err := m.Predictions()
	if err != nil {
		return nil, err
	}
	src := describe.Source(m.Run)
	d, err := loadAsTrained(m, src)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(d.Test.Rows, test.Rows) || !slices.Equal(d.Test.Labels, test.Labels) ||
		len(d.Columns) != len(m.Columns) || d.Image != m.Image {
		return nil, fmt.Errorf("%s has changed since the model was trained; fit its run again", src)
	}
	return d, nil
}

// A namedPart is some of a source's rows, and what to call them.
type namedPart struct {
	datasets.Part
	name string
}

// partOrTraining returns a part that is held out, or the training rows if that is empty.
func partOrTraining(d *datasets.Data, part datasets.Part, name string) namedPart {
	if len(part.Rows) == 0 {
		return namedPart{d.Train, "training"}
	}
	return namedPart{part, name}
}

// evenly returns at most so many of 0 to n−1, evenly spaced.
func evenly(n, most int) []int {
	picked := make([]int, min(n, most))
	for i := range picked {
		picked[i] = i * n / len(picked)
	}
	return picked
}

func rowsOf(x mat.Matrix, rows []int) *mat.Dense {
	_, columns := x.Dims()
	picked := mat.NewDense(len(rows), columns, nil)
	for i, row := range rows {
		mat.Row(picked.RawRowView(i), row, x)
	}
	return picked
}

// truthOf is a row's class, or its first target.
func truthOf(p datasets.Part, row int) float64 {
	if p.Y != nil {
		return p.Y.At(row, 0)
	}
	return float64(p.Labels[row])
}
