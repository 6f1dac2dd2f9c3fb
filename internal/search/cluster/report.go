package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/inventory"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search/work"
)

// The states of a job that the store's entries do not have.
const (
	waiting = "not begun"
	failed  = "failed"
)

// own returns the model of the job's last stage, or nil if it has not got to that.
func own(j work.Job) *hybridnet.Model {
	if j.Model == nil || len(j.Model.Run.Stages()) != len(j.Run.Stages()) {
		return nil
	}
	return j.Model
}

func state(j work.Job) string {
	switch m := own(j); {
	case !j.Reached && (m == nil || m.Stop == ""):
		return waiting
	case !j.Reached:
		return inventory.Unfinished
	case j.Err == nil:
		return inventory.Finished
	case errors.Is(j.Err, hybridnet.ErrUnfinished):
		return inventory.Paused
	case errors.Is(j.Err, hybridnet.ErrDiverged):
		return inventory.Diverged
	}
	return failed
}

// A report is some of a plan's stages, and what becomes of them.
type report struct {
	jobs  []work.Job
	below []bool
}

func (p *Plan) report(stages []int) (r report) {
	for _, i := range stages {
		g := p.Goals[i]
		r.jobs = append(r.jobs, work.Job{Run: p.runs[i], Pause: g.Pause, Label: g.Label, Refusal: p.Stages[i].Err})
		r.below = append(r.below, g.Below)
	}
	return r
}

// Look returns what the store has of each of a plan's stages, or why it failed.
func (p *Plan) Look() []work.Job {
	jobs := p.report(p.share(0, Shard{})).jobs
	p.look(jobs)
	return jobs
}

// logTo returns a function that logs each job's start and end, and now and then how far it has got.
func (r report) logTo(w io.Writer) func(left time.Duration) {
	const every = 30 * time.Second
	ended, said, count := make([]bool, len(r.jobs)), make([]time.Time, len(r.jobs)), 0
	noted := map[string]bool{}
	return func(left time.Duration) {
		now := time.Now()
		for i, j := range r.jobs {
			var text string
			switch {
			case j.Reached && !ended[i]:
				ended[i] = true
				count++
				if j.Model != nil && j.Model.FromStore && said[i].IsZero() {
					continue
				}
				text = outcome(j, noted)
			case j.Running != nil && said[i].IsZero():
				text = "starting"
			case j.Running != nil && now.Sub(said[i]) >= every:
				text = j.Running.Status
				if text == "" {
					text = fmt.Sprintf("epoch %.1f of %d, loss %s", j.Running.Epoch, j.Running.Run.Epochs,
						describe.Score(j.Running.Train.Loss))
				}
				if left > 0 {
					text += "; about " + describe.Duration(left) + " left in all"
				}
			default:
				continue
			}
			said[i] = now
			fmt.Fprintf(w, "%s [%d/%d] %s: %s\n", now.Format(time.TimeOnly), count, len(r.jobs), j.Label, text)
		}
	}
}

// outcome leaves out the notes on the data, device or store that are noted already, and adds the others to them.
func outcome(j work.Job, noted map[string]bool) string {
	switch state(j) {
	case inventory.Finished:
		parts := []string{describe.Outcome(j.Model) + "; " + describe.Origin(j.Model) + "."}
		for _, note := range j.Model.Notes {
			if !noted[note] {
				parts, noted[note] = append(parts, note), !describe.Advice(note)
			}
		}
		return strings.Join(parts, " ")
	case inventory.Paused:
		return "paused after " + describe.Plural(len(j.Model.History), "epoch")
	}
	return strings.TrimPrefix(j.Err.Error(), "hybridnet: ")
}

// A result is one run's entry in the JSON. What is not known is null or absent.
type result struct {
	Label      string           `json:"label"`
	Data       string           `json:"data"`
	Stage      int              `json:"stage"`
	Below      bool             `json:"below,omitempty"`
	State      string           `json:"state"`
	Error      string           `json:"error,omitempty"`
	Key        string           `json:"key,omitempty"`
	Done       int              `json:"epochs_done"`
	Epochs     int              `json:"epochs"`
	Kept       int              `json:"kept_epoch,omitempty"`
	Watch      hybridnet.Metric `json:"metric"`
	Validation inventory.Scores `json:"validation"`
	Test       inventory.Scores `json:"test"`
	Device     string           `json:"device,omitempty"`
	Seconds    float64          `json:"seconds"`
	FromStore  bool             `json:"from_store"`
	Notes      []string         `json:"notes,omitempty"`
}

func resultOf(j work.Job) result {
	r := result{
		Label: j.Label, Data: describe.Data(j.Run), Stage: len(j.Run.Stages()), State: state(j), Epochs: j.Run.Epochs,
		Watch: j.Run.Watch,
	}
	if r.State == failed || r.State == inventory.Diverged {
		r.Error = j.Err.Error()
	}
	m := own(j)
	if m == nil {
		return r
	}
	r.Key, r.Done, r.Device, r.Seconds, r.FromStore, r.Notes = m.Key, len(m.History), m.Device,
		describe.Time(m).Seconds(), m.FromStore, m.Notes
	r.Epochs = m.Run.Epochs // which may have been chosen from the data
	if kept, ok := describe.Kept(m); ok {
		r.Kept, r.Validation, r.Test = m.Best+1, inventory.Scores{}, inventory.Scores{}
		for _, metric := range describe.Reported(m) {
			r.Validation[string(metric)], r.Test[string(metric)] = kept.Validation.Of(metric), m.Test.Of(metric)
		}
	}
	return r
}

func (r report) print(w io.Writer, asJSON bool) error {
	if asJSON {
		results := []result{}
		for i, j := range r.jobs {
			results = append(results, resultOf(j))
			results[i].Below = r.below[i]
		}
		enc := json.NewEncoder(w)
		enc.SetIndent("", "  ")
		return enc.Encode(results)
	}
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(t, strings.Join(Header, "\t"))
	for _, j := range r.jobs {
		fmt.Fprintln(t, strings.Join(Row(j), "\t"))
	}
	return t.Flush()
}

// Header names the cells of a Row.
var Header = []string{"run", "state", "epochs", "metric", "validation", "test"}

// Row says how far a job, whose run is resolved, has got.
func Row(j work.Job) []string {
	r := resultOf(j)
	row := []string{
		describe.Line(j.Label), r.State, epochsDone(r.Done, r.Epochs), string(r.Watch), describe.Missing,
		describe.Missing,
	}
	if below := j.Model; !j.Reached && own(j) == nil && below != nil && (below.Stop != "" || below.Parent != nil) {
		row[1], row[2] = fmt.Sprint("in stage ", len(below.Run.Stages())), epochsDone(len(below.History),
			below.Run.Epochs)
	}
	for i, scores := range []inventory.Scores{r.Validation, r.Test} {
		if x, ok := scores.Of(string(r.Watch)); ok {
			row[4+i] = describe.Score(x)
		}
	}
	return row
}

// epochsDone takes 0 epochs for a length that is yet to be chosen.
func epochsDone(done, epochs int) string {
	if epochs == 0 {
		return fmt.Sprintf("%d/?", done)
	}
	return fmt.Sprintf("%d/%d", done, epochs)
}
