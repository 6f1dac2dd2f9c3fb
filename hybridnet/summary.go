package hybridnet

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/nn"
)

func init() {
	store.Summarise = func(path string) (s store.Summary, err error) {
		err = withFile(path, func(f *os.File, h *safetensors.Header) (err error) {
			s, err = summarise(f, h)
			return err
		})
		return s, err
	}
}

// summarise goes by the record and not by its model, which only a program with the run's code can make.
func summarise(f *os.File, h *safetensors.Header) (store.Summary, error) {
	r, err := recordOf(h, func(name string) (safetensors.Tensor, error) { return h.Read(f, name) })
	if err != nil {
		return store.Summary{}, err
	}
	var settings struct {
		Epochs int
		Watch  Metric
		Seed   uint64
	}
	if len(r.Stages) == 0 || json.Unmarshal(r.last().Settings, &settings) != nil {
		return store.Summary{}, fmt.Errorf("%w: it describes no run", ErrDamaged)
	}
	last := r.last()
	s := store.Summary{
		Key: last.Key, Parent: last.ParentKey, Name: last.Name, Data: last.Data.Name, Device: last.Device,
		Stop: string(last.Stop),
		Done: len(last.History), Epochs: settings.Epochs, Watch: string(settings.Watch),
		Results: last.Results, Digest: last.Data.Digest, Seed: settings.Seed, SplitSeed: last.Data.Seed,
		Outdated: last.Results < resultsVersion,
		Landmarks: slices.ContainsFunc(h.Names(),
			func(name string) bool { return strings.HasSuffix(name, nn.LandmarksName) }),
	}
	if last.Choice.hasLength() {
		s.Epochs = last.Choice.Epochs
	}
	for _, e := range last.History {
		s.Time += e.Time
	}
	if last.Best >= 0 || last.Start != nil {
		s.Validation, s.Test = last.Task.named(last.validation()), last.Task.named(last.Test.score())
	}
	if m, err := r.model(nil); err == nil {
		s.Run = m.Run
	}
	return s, nil
}

// named returns those of s's fields that the task has.
func (t task) named(s Score) map[string]float64 {
	scores := map[string]float64{}
	for metric, x := range s.fields() {
		if metric == Loss || t.regression() == (metric == RMSE) {
			scores[string(metric)] = *x
		}
	}
	return scores
}
