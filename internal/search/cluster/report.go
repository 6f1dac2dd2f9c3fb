package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/inventory"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search"
)

// The states of a job that the store's entries do not have.
const (
	waiting = "not begun"
	failed  = "failed"
)

// state is the word for a job in a report.
func state(j *search.Job) string {
	switch {
	case !j.Reached() && (!j.InLastStage() || j.Model.Stop == ""):
		return waiting
	case !j.Reached():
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
	jobs     []*search.Job
	below    []bool  // for each job, whether it is in the plan only as a stage of another
	refusals []error // for each job, why its stage cannot be used here, or nil
}

func (p *Plan) report(stages []int) (r report) {
	for _, i := range stages {
		g := p.Goals[i]
		r.jobs = append(r.jobs, &search.Job{Run: p.runs[i], Pause: g.Pause, Label: g.Label, Err: p.Stages[i].Err})
		r.refusals = append(r.refusals, p.Stages[i].Err)
		r.below = append(r.below, g.Below)
	}
	return r
}

// Look returns what the store has of each of a plan's stages, or why it failed.
func (p *Plan) Look() []*search.Job {
	jobs := p.report(p.share(0, Shard{})).jobs
	p.look(jobs)
	return jobs
}

// logTo returns a function that logs each job's start and end, and now and then how far it has got.
func (r report) logTo(w io.Writer) func(search.Progress) {
	const every = 30 * time.Second
	ended := make([]bool, len(r.jobs))
	logged := make([]time.Time, len(r.jobs)) // when each job last had a line
	noted := map[string]bool{}
	count := 0
	return func(p search.Progress) {
		now := time.Now()
		for i, j := range r.jobs {
			running := slices.IndexFunc(p.Running, func(each search.Running) bool { return each.Job == j })
			var text string
			switch {
			case !ended[i] && j.Reached():
				ended[i] = true
				count++
				if j.Model != nil && j.Model.FromStore && logged[i].IsZero() {
					continue
				}
				text = outcome(j, noted)
			case running >= 0 && logged[i].IsZero():
				text = "starting"
			case running >= 0 && now.Sub(logged[i]) >= every:
				text = progressText(p.Running[running].Stage, p.Left)
			default:
				continue
			}
			logged[i] = now
			fmt.Fprintf(w, "%s [%d/%d] %s: %s\n", now.Format(time.TimeOnly), count, len(r.jobs), j.Label, text)
		}
	}
}

// progressText says how far a stage has got, and how long all the jobs still need.
func progressText(stage hybridnet.Progress, left time.Duration) string {
	text := stage.Status
	if text == "" {
		text = fmt.Sprintf("epoch %.1f of %d, loss %s", stage.Epoch, stage.Run.Epochs, describe.Score(stage.Train.Loss))
	}
	if left > 0 {
		text += "; about " + describe.Duration(left) + " left in all"
	}
	return text
}

// outcome leaves out the notes on the data, device or store that are noted already, and adds the others to them.
func outcome(j *search.Job, noted map[string]bool) string {
	switch state(j) {
	case inventory.Finished:
		parts := []string{describe.Outcome(j.Model) + "; " + describe.Origin(j.Model) + "."}
		for _, note := range j.Model.Notes {
			if !noted[note] {
				parts = append(parts, note)
				noted[note] = !describe.Advice(note)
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

func resultOf(j *search.Job) result {
	r := result{
		Label: j.Label, Data: describe.Data(j.Run), Stage: len(j.Run.Stages()), State: state(j), Epochs: j.Run.Epochs,
		Watch: j.Run.Watch,
	}
	if r.State == failed || r.State == inventory.Diverged {
		r.Error = j.Err.Error()
	}
	if !j.InLastStage() {
		return r
	}
	m := j.Model
	r.Key = m.Key
	r.Device = m.Device
	r.Seconds = describe.Time(m).Seconds()
	r.FromStore = m.FromStore
	r.Notes = m.Notes
	r.Done = len(m.History)
	r.Epochs = m.Run.Epochs // which may have been chosen from the data
	if kept, ok := describe.Kept(m); ok {
		r.Kept = m.Best + 1
		r.Validation, r.Test = inventory.Scores{}, inventory.Scores{}
		for _, metric := range describe.Reported(m) {
			r.Validation[string(metric)] = kept.Validation.Of(metric)
			r.Test[string(metric)] = m.Test.Of(metric)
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
func Row(j *search.Job) []string {
	r := resultOf(j)
	row := []string{
		describe.Line(j.Label), r.State, epochsDone(r.Done, r.Epochs), string(r.Watch), describe.Missing,
		describe.Missing,
	}
	below := j.Model
	if !j.Reached() && !j.InLastStage() && below != nil && (below.Stop != "" || below.Parent != nil) {
		row[1] = fmt.Sprint("in stage ", len(below.Run.Stages()))
		row[2] = epochsDone(len(below.History), below.Run.Epochs)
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
