package study

import (
	"maps"
	"strconv"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// pace is how long this process has taken over the epochs of each kind of stage,
// setting up and storing included. The store's times may be another machine's.
type pace map[string]struct{ epochs, seconds float64 }

// kinds names a stage ever more broadly. One that has not begun is timed by the narrowest that has.
type kinds [4]string

func kindsOf(stage hybridnet.Run) kinds {
	spec, _ := sources.SpecOf(stage.Data) // it has been resolved
	source := "on " + spec.Name
	shape := source + describe.Layers(stage) + describe.Options([]any{stage.Trainer})[0]
	return kinds{shape + describe.Value(stage.Net) + strconv.Itoa(stage.Batch), shape, source, ""}
}

func (p pace) add(stage hybridnet.Run, epochs float64, spent time.Duration) {
	if epochs <= 0 {
		return
	}
	for _, kind := range kindsOf(stage) {
		sum := p[kind]
		sum.epochs, sum.seconds = sum.epochs+epochs, sum.seconds+spent.Seconds()
		p[kind] = sum
	}
}

// epoch is the seconds that one is expected to take, or 0 if nothing has been timed.
func (p pace) epoch(stage kinds) float64 {
	for _, kind := range stage {
		if sum, ok := p[kind]; ok {
			return sum.seconds / sum.epochs
		}
	}
	return 0
}

// leastTimed is how long a part of an epoch must have taken to speak for a study: the first steps are slow.
const leastTimed = 3 * time.Second

// left estimates the time until all the runs have ended, the unasked as costly as the known.
func (p *pool) left() time.Duration {
	pace, at := maps.Clone(p.pace), map[*job]float64{}
	for _, t := range p.running {
		now := t.latest()
		done, ahead := now.Epoch-float64(t.from), float64(now.Run.Epochs)-now.Epoch
		at[t.job] = now.Epoch
		if now.Left <= 0 || ahead <= 0 {
			continue
		}
		// The stage's own estimate leaves out its setting up, which would be charged to every epoch.
		if spent := time.Duration(float64(now.Left) * done / ahead); done >= 1 || spent >= leastTimed {
			pace.add(now.Run, done, spent)
		}
	}
	var left, whole float64
	share, counted := p.shareTrained(), map[string]bool{}
	for _, j := range p.known {
		stages, current := j.run.Stages(), 0
		if j.state() == Failed {
			continue
		} else if j.model != nil {
			current = len(j.model.Run.Stages()) - 1
		}
		for i, stage := range stages {
			if len(j.kinds) == i {
				j.kinds = append(j.kinds, kindsOf(stage))
			}
			planned := j.length(i)
			epochs, each := planned, pace.epoch(j.kinds[i])
			if i == len(stages)-1 {
				epochs *= share
			}
			whole += epochs * each
			if i == current && j.model != nil {
				if j.model.Key != "" && counted[j.model.Key] {
					continue
				}
				done := max(at[j], float64(len(j.model.History)))
				counted[j.model.Key] = true
				if done >= epochs { // it has outlasted the mean
					epochs = planned
				}
				epochs -= done
			}
			if i >= current && j.state() == Unfinished {
				left += epochs * each
			}
		}
	}
	left += whole * float64(p.unasked) / float64(max(len(p.known), 1))
	return time.Duration(min(left/float64(max(len(p.running), 1)), 1e9) * float64(time.Second))
}

// length returns the epochs of one of a job's stages. It guesses those that are yet to be chosen.
func (j *job) length(stage int) float64 {
	const usual = 20
	if named := j.run.Stages()[stage].Epochs; named > 0 {
		return float64(named)
	}
	for m := j.model; m != nil; m = m.Parent {
		if len(m.Run.Stages()) == stage+1 && m.Run.Epochs > 0 {
			return float64(m.Run.Epochs)
		}
	}
	return usual
}

// shareTrained is how much of their last stages the ended runs needed, given pruning and patience.
func (p *pool) shareTrained() float64 {
	trained, runs := 1.0, 1.0 // as if one had needed all, so that the first to be pruned do not decide
	for _, j := range p.known {
		if j.state() != Unfinished && j.inLastStage() {
			trained, runs = trained+float64(len(j.model.History))/float64(max(j.model.Run.Epochs, 1)), runs+1
		}
	}
	return trained / runs
}
