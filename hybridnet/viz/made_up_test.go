package viz

import (
	"math"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

func runAt(rate float64) hybridnet.Run {
	return hybridnet.Run{
		Data:    datasets.Spambase,
		Net:     hybridnet.Net{hybridnet.Dense{Units: 8}, hybridnet.RFF{Features: 16}},
		Trainer: hybridnet.RMSprop{Rate: rate},
	}
}

// madeUp returns a model with a plausible history and no weights. Each pace gives another history.
func madeUp(r hybridnet.Run, epochs int, pace float64) *hybridnet.Model {
	score := func(loss float64) hybridnet.Score {
		a := 1 - loss/3
		return hybridnet.Score{Loss: loss, Accuracy: a, BalancedAccuracy: a - 0.01, AUC: math.Sqrt(a), AveragePrecision: a}
	}
	m := &hybridnet.Model{Run: r, Best: -1, Stop: hybridnet.Completed, Device: "cpu", Test: score(math.NaN()), Baseline: score(1.2)}
	for i := range epochs {
		loss := 0.1 + 0.4*math.Exp(-pace*float64(i))
		e := hybridnet.Epoch{
			Train: score(loss), Validation: score(loss + 0.05 + 0.01*math.Sin(17*pace*float64(i))), Time: time.Second,
		}
		m.History = append(m.History, e)
		if i == 0 || e.Validation.Loss < m.Test.Loss {
			m.Best, m.Test = i, e.Validation
		}
	}
	return m
}

// awkward is sets of models that are hard to draw or tabulate.
func awkward() map[string][]*hybridnet.Model {
	shallow := madeUp(runAt(1e-3), 20, 0.2)
	stage := func(top hybridnet.Layer, pace float64) *hybridnet.Model {
		m := madeUp(shallow.Run.Then(top), 10, pace)
		m.Parent = madeUp(runAt(1e-3), 20, 0.2)
		return m
	}
	deep, other := stage(hybridnet.RFF{Features: 8}, 0.9), stage(hybridnet.Nystrom{Landmarks: 8}, 0.6)

	exploded := madeUp(runAt(10), 4, 0.1)
	exploded.Stop, exploded.Best = hybridnet.Diverged, 0
	for i, loss := range []float64{2, 90, 1e30, math.Inf(1)} {
		exploded.History[i].Train.Loss, exploded.History[i].Validation.Loss = loss, loss*2
		exploded.History[i].Validation.Accuracy = 0.6
	}
	empty := madeUp(runAt(100), 0, 0)
	empty.Stop = hybridnet.Diverged

	gaps := madeUp(runAt(1e-3), 9, 0.3)
	gaps.Run.Watch = hybridnet.AveragePrecision
	gaps.History[1].Validation.Loss, gaps.History[5].Validation.Loss, gaps.History[8].Train.Loss = math.NaN(), math.NaN(), 0

	var twelve, wordy []*hybridnet.Model
	for i := range 12 {
		twelve = append(twelve, madeUp(runAt(float64(i+1)/1000), 30, 0.03*float64(i+1)))
	}
	for i, name := range []string{
		"Nyström, γ = 0.5, χ²", hostile, "a name that goes on and on, well past the width of any figure that one would want to " +
			"print on a page, and then further still, to its end",
	} {
		wordy = append(wordy, madeUp(runAt(1e-3), 300, 0.01*float64(i+1)))
		wordy[i].Run.Name = name
	}
	return map[string][]*hybridnet.Model{
		"one": {shallow}, "one epoch": {madeUp(runAt(1e-3), 1, 1)}, "deep": {deep},
		"both stages": {shallow, deep}, "shared stage": {deep, other},
		"diverged": {shallow, exploded, empty}, "no epoch": {empty}, "gaps": {gaps},
		"twelve": twelve, "wordy": wordy, "zero": {{}},
	}
}

const hostile = `<b>$x_1$ & 5% \input{y}`
