package model

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// A Summary is what the header of a run's file says of its last stage.
type Summary struct {
	Key, Parent, Name, Data, Device, Stop string

	Run              *Run          // nil if this program cannot make it, as with a user's code
	Choice           *train.Choice // what was chosen for it, if it names no trainer
	Done             int           // epochs
	Epochs           int
	Time             time.Duration
	Watch            string
	Validation, Test map[string]float64 // the kept epoch's, if there is one, by the names of the task's metrics
	Results          int                // the version
	Digest           string             // of its data
	Seed, SplitSeed  uint64
	Landmarks        bool // the file holds rows of its data
	Outdated         bool // it is of an earlier results version, so no fit finds it
}

// Summarise reads a file's header.
func Summarise(path string, decoder Decoder) (s Summary, err error) {
	err = withFile(path, func(f *os.File, h *safetensors.Header) error {
		r, err := recordOf(h, func(name string) (safetensors.Tensor, error) { return h.Read(f, name) })
		if err != nil {
			return err
		}
		if s, err = r.summarise(); err != nil {
			return err
		}
		isLandmarks := func(name string) bool { return strings.HasSuffix(name, nn.LandmarksName) }
		s.Landmarks = slices.ContainsFunc(h.Names(), isLandmarks) || r.solutionHoldsRows()
		if m, err := r.open(decoder, nil); err == nil {
			s.Run, s.Choice = m.Run, m.Choice
		}
		return nil
	})
	return s, err
}

// solutionHoldsRows reports whether the head of r, or of one of its members, keeps rows of its data.
func (r record) solutionHoldsRows() bool {
	if len(r.Stages) > 0 && r.last().Solution != nil {
		return r.last().Solution.HeldRows > 0
	}
	return slices.ContainsFunc(r.Members, memberRecord.solutionHoldsRows)
}

// summarise goes by the record and not by its model, which only a program with the run's code can make.
func (r record) summarise() (Summary, error) {
	var settings struct {
		Epochs int
		Watch  string
		Seed   uint64
	}
	if len(r.Stages) == 0 || json.Unmarshal(r.last().Settings, &settings) != nil {
		return Summary{}, fmt.Errorf("%w: it describes no run", safetensors.ErrDamaged)
	}
	last := r.last()
	account, err := last.account()
	if err != nil {
		return Summary{}, fmt.Errorf("%w: %w", safetensors.ErrDamaged, err)
	}
	s := Summary{
		Key: last.Key, Parent: last.ParentKey, Name: last.Name, Data: last.Data.Name,
		Device: last.Device, Stop: string(last.Stop),
		Done: len(last.History), Epochs: settings.Epochs, Watch: settings.Watch,
		Digest: last.Data.Digest, Seed: settings.Seed, SplitSeed: last.Data.Seed,
		Results: last.Results, Outdated: last.Results < ResultsVersion,
	}
	if last.Choice.HasLength() {
		s.Epochs = last.Choice.Epochs
	}
	for _, e := range last.History {
		s.Time += e.Time
	}
	if last.Best >= 0 || last.Start != nil {
		regression := len(last.Scales) > 0
		s.Validation = applicable(account.Kept(), regression)
		s.Test = applicable(last.Test.score(), regression)
	}
	return s, nil
}

// applicable returns those of a score's fields that the task has.
func applicable(s score.Score, regression bool) map[string]float64 {
	scores := map[string]float64{}
	for metric, x := range s.Fields() {
		if metric.Applies(regression) {
			scores[string(metric)] = *x
		}
	}
	return scores
}
