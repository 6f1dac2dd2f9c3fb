package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/model/bundle"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search"
)

// An Order is what to write a plan of.
type Order struct {
	Path, Store string
	Runs        []hybridnet.Run
	Studies     []study.Study

	Options string // for sbatch
	Tasks   int    // the most in an array; 0 for as many as Slurm takes

	// Program is set if the writer is a program of the user's that acts as the
	// train command too, and not a cell. The nodes can then run it, with its code.
	Program bool
}

// ownCode goes on from an error that wraps bundle.ErrOwnCode.
const ownCode = `The nodes would not have that code. Move it and the runs to a main.go beside the notebook:

	func main() {
		nb.Show(hybridnet.Register("mine/v1", Mine{}))
		nb.Plan(%q, runs())
	}

"go run ." then writes the plan, and that program is what the nodes run. The notebook finds the models if it
registers the same code under the same label. docs/clusters.md has the whole recipe`

// Jobs checks runs, and returns them resolved and labelled.
func Jobs(runs []hybridnet.Run) (jobs []*search.Job, err error) {
	for i, label := range describe.Labels(runs) {
		r, err := runs[i].Resolve()
		if err != nil {
			return nil, fmt.Errorf("run %d of %d: %w", i+1, len(runs), err)
		}
		jobs = append(jobs, &search.Job{Run: r, Label: label})
	}
	return jobs, nil
}

// gather returns the jobs of an order, and fills in what w says of its studies.
func (o Order) gather(w *Written) (jobs []*search.Job, err error) {
	jobs, err = Jobs(o.Runs)
	if err != nil {
		return nil, err
	}
	for _, s := range o.Studies {
		round, err := Due(o.Store, s, func(key string) error {
			err := recall(o.Path, key)
			if err != nil {
				w.Notes = append(w.Notes, fmt.Sprintf("A trial failed on the cluster, "+
					"and the search goes on without it: %v. To try it again, delete %s.", err,
					failurePath(o.Path, key)))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		w.More = w.More || round.More
		for _, j := range round.Jobs {
			if _, err := j.Run.Resolve(); err != nil {
				w.Notes = append(w.Notes, fmt.Sprintf("%s is left out: %v.", j.Label, err))
			} else if state(j) != failed {
				jobs = append(jobs, j)
			}
		}
	}
	slices.Sort(w.Notes)
	w.Notes = slices.Compact(w.Notes)
	return jobs, nil
}

// plan returns the plan of some jobs, without its paths.
func (o Order) plan(jobs []*search.Job) (*Plan, error) {
	p := &Plan{Format: formatVersion}
	for _, j := range jobs {
		at, err := p.Add(j.Run)
		hasOwnCode := func(s bundle.Stage) bool { return s.Own }
		if err == nil && !o.Program && slices.ContainsFunc(p.Stages[len(p.Goals):], hasOwnCode) {
			err = bundle.ErrOwnCode
		}
		if errors.Is(err, bundle.ErrOwnCode) && !o.Program {
			return nil, fmt.Errorf("%s: %w.\n"+ownCode, j.Label, bundle.ErrOwnCode, o.Path)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", j.Label, err)
		}
		for i, s := range p.Stages[len(p.Goals):] {
			stage := len(j.Run.Stages()) - p.Stages[at].Depth + s.Depth
			label := fmt.Sprintf("stage %d below %s", stage, j.Label)
			if len(j.Run.Members) > 0 {
				label = fmt.Sprintf("part %d of %s", i+1, j.Label)
			}
			p.Goals = append(p.Goals, Goal{Label: cmp.Or(describe.Line(s.Name), label), Below: true})
		}
		// No pause is the latest of all.
		if g := &p.Goals[at]; g.Below {
			*g = Goal{Label: j.Label, Pause: j.Pause}
		} else if g.Pause > 0 && (j.Pause == 0 || j.Pause > g.Pause) {
			g.Pause = j.Pause
		}
	}
	needed := map[string]bool{}
	for i, s := range slices.Backward(p.Stages) {
		for _, id := range s.Needs() {
			needed[id] = true
		}
		if needed[s.ID] {
			p.Goals[i].Pause = 0
		}
	}
	return p, nil
}
