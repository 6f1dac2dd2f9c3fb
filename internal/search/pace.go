package search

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

// A stageKind names a stage ever more broadly. One that has not begun is timed by the narrowest that has.
type stageKind [4]string

func kindOf(stage hybridnet.Run) stageKind {
	spec, _ := sources.SpecOf(stage.Data) // it has been resolved
	source := "on " + spec.Name
	shape := source + describe.Layers(stage) + describe.Options([]any{stage.Trainer})[0]
	return stageKind{shape + describe.Value(stage.Net) + strconv.Itoa(stage.Batch), shape, source, ""}
}

func (p pace) add(stage hybridnet.Run, epochs float64, spent time.Duration) {
	if epochs <= 0 {
		return
	}
	for _, kind := range kindOf(stage) {
		sum := p[kind]
		sum.epochs += epochs
		sum.seconds += spent.Seconds()
		p[kind] = sum
	}
}

// epoch is the seconds that one is expected to take, or 0 if nothing has been timed.
func (p pace) epoch(stage stageKind) float64 {
	for _, kind := range stage {
		if sum, ok := p[kind]; ok {
			return sum.seconds / sum.epochs
		}
	}
	return 0
}

// leastTimed is how long a part of an epoch must have taken to speak for a study: the first steps are slow.
const leastTimed = 3 * time.Second

// left estimates the time until all the runs have ended. Those to come are taken to cost what the known do.
func (p *pool) left() time.Duration {
	pace, epochNow := p.paceNow()
	share := p.shareTrained()
	counted := map[string]bool{} // the keys of stages under way, which jobs may share

	// These are seconds: those that the known jobs still need, and those that they take in all.
	var left, whole float64
	for _, j := range p.known {
		if j.State() == Failed {
			continue
		}
		current := 0
		if j.Model != nil {
			current = len(j.Model.Run.Stages()) - 1
		}
		stages := j.Run.Stages()
		for i, stage := range stages {
			if len(j.kinds) == i {
				j.kinds = append(j.kinds, kindOf(stage))
			}
			perEpoch := pace.epoch(j.kinds[i])
			planned := j.length(i)
			epochs := planned
			if i == len(stages)-1 {
				epochs *= share
			}
			whole += epochs * perEpoch
			if i == current && j.Model != nil {
				if j.Model.Key != "" && counted[j.Model.Key] {
					continue
				}
				counted[j.Model.Key] = true
				done := max(epochNow[j], float64(len(j.Model.History)))
				if done >= epochs { // it has outlasted the mean
					epochs = planned
				}
				epochs -= done
			}
			if i >= current && j.State() == Unfinished {
				left += epochs * perEpoch
			}
		}
	}
	left += whole * float64(p.toCome) / float64(max(len(p.known), 1))
	left /= float64(max(len(p.running), 1))
	return time.Duration(min(left, 1e9) * float64(time.Second))
}

// paceNow returns the pace with the running tasks counted in, and the epoch that each of their jobs is at.
func (p *pool) paceNow() (pace, map[*Job]float64) {
	withRunning := maps.Clone(p.pace)
	epochNow := map[*Job]float64{}
	for _, t := range p.running {
		now := t.latest()
		epochNow[t.job] = now.Epoch
		done := now.Epoch - float64(t.from)
		ahead := float64(now.Run.Epochs) - now.Epoch
		if now.Left <= 0 || ahead <= 0 {
			continue
		}
		// The stage's own estimate leaves out its setting up, which would be charged to every epoch.
		spent := time.Duration(float64(now.Left) * done / ahead)
		if done >= 1 || spent >= leastTimed {
			withRunning.add(now.Run, done, spent)
		}
	}
	return withRunning, epochNow
}

// length returns the epochs of one of a job's stages. It guesses those that are yet to be chosen.
func (j *Job) length(stage int) float64 {
	const usual = 20
	if named := j.Run.Stages()[stage].Epochs; named > 0 {
		return float64(named)
	}
	for m := j.Model; m != nil; m = m.Parent {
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
		if j.State() != Unfinished && j.InLastStage() {
			trained += float64(len(j.Model.History)) / float64(max(j.Model.Run.Epochs, 1))
			runs++
		}
	}
	return trained / runs
}
