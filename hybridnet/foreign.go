package hybridnet

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// ReadPredictions scores what another tool has predicted for the rows that [datasets.Data.Save] wrote of a source.
// The result goes into the same tables and figures as a trained model, under the file's name, but it cannot predict.
//
// The file is a table with the column "row", as it was written, and these:
//
//	for a regression  "prediction", or "prediction(TARGET)" for each target
//	for classes       "p(CLASS)" for each, or for one of two; or else "prediction", with a class's name
//
// It must have every test row, and all of the validation rows or none. Other rows and columns are passed over.
func ReadPredictions(ctx context.Context, data datasets.Source, path string) (*Model, error) {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	r, err := Run{Name: name, Data: data, Net: Net{}}.Resolve()
	if err != nil {
		return nil, err
	}
	f, err := model.ReadForeign(ctx, r.lower(), path)
	if err != nil {
		return nil, fmt.Errorf("hybridnet: %s: %w", path, err)
	}
	m := &Model{
		Run: Run{Name: name, Data: r.Data, Net: Net{}}, Stop: Completed, Device: model.ForeignDevice, Evidence: math.NaN(),
		History:    []Epoch{{Train: Score(score.Unmeasured()), Validation: Score(f.Validation.Score)}},
		Validation: Score(f.Validation.Score), ValidationBaseline: Score(f.ValidationBaseline),
		Test: Score(f.Test.Score), Baseline: Score(f.Baseline),
		Classes: slices.Clone(f.Schema.Classes), Targets: slices.Clone(f.Schema.Targets), foreign: f,
	}
	if len(m.Classes) == 2 {
		m.Positive, m.Threshold = m.Classes[f.Schema.PositiveClass()], model.UsualThreshold
	}
	return m, nil
}
