package viz

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

var errRegression = errors.New("the model is a regression, which has no classes; viz.Predicted draws its values")

// heldOut is one of the two parts whose answers a model keeps.
type heldOut string

const (
	validationRows heldOut = "validation"
	testRows       heldOut = "test"
)

// answers returns a model's stored answers for the part.
func (part heldOut) answers(m *hybridnet.Model) (*hybridnet.Predictions, error) {
	p, test, err := m.Predictions()
	if part == testRows {
		p = test
	}
	switch {
	case err != nil || len(p.Rows) > 0:
	case describe.Foreign(m):
		err = fmt.Errorf("the predictions are of no %s rows", part)
	default:
		err = fmt.Errorf("the model has no %s rows to draw, since its split's %s is None; draw a model that has some",
			part, capital(string(part)))
	}
	return p, err
}

// title is that of the models, and says so if the rows are not the usual ones.
func (part heldOut) title(models []*hybridnet.Model) string {
	if part == testRows {
		return titleOf(models)
	}
	return strings.TrimPrefix(titleOf(models)+", validation rows", ", ")
}

// classified returns each classifier's stored answers for the part. The error names the caller.
func (part heldOut) classified(caller string, models ...*hybridnet.Model) (tests []*hybridnet.Predictions, err error) {
	if err := checkModels(caller, models...); err != nil {
		return nil, err
	}
	for i, m := range models {
		test, err := part.answers(m)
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
