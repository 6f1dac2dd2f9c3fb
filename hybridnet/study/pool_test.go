package study

import (
	"slices"
	"testing"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

func TestRunsShareTheMachine(t *testing.T) {
	table, images := runAt(0.1), hn.Run{Data: datasets.MNIST}
	for name, c := range map[string]struct {
		pool    pool
		run     hn.Run
		threads []int
		devices []string
	}{
		"small runs have a core each": {pool: pool{cores: 3, abreast: 9}, run: table, threads: []int{1, 1, 1}},
		"a few share all the cores":   {pool: pool{cores: 4, abreast: 2}, run: table, threads: []int{2, 2}},
		"a large one has them all":    {pool: pool{cores: 12, abreast: 9}, run: images, threads: []int{12}},
		"or eight of many":            {pool: pool{cores: 16, abreast: 9}, run: images, threads: []int{8, 8}},
		"Workers may exceed the cores": {
			pool: pool{Fitter: Fitter{Workers: 3}, cores: 2, abreast: 9}, run: images, threads: []int{1, 1, 1},
		},
		"each GPU has one": {
			pool{cores: 8, abreast: 9, gpus: []string{"cuda:0", "cuda:1"}}, images, []int{4, 4}, []string{"cuda:0", "cuda:1"},
		},
		"or several, if there are more": {
			pool{Fitter: Fitter{Workers: 3}, cores: 3, abreast: 9, gpus: []string{"a", "b"}}, images, []int{1, 1, 1},
			[]string{"a", "b", "a"},
		},
		"small runs leave a GPU alone": {pool{cores: 3, abreast: 9, gpus: []string{"a"}}, table, []int{1, 1, 1}, nil},
		"unless it is asked for": {
			pool{Fitter: Fitter{Device: "cuda"}, cores: 3, abreast: 9, gpus: []string{"a"}}, table, []int{3}, []string{"a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HYBRIDNET_DEVICE", "auto")
			p := c.pool
			p.probed = true
			for f, room := p.place(&job{run: c.run}); room; f, room = p.place(&job{run: c.run}) {
				p.running = append(p.running, &task{fitter: f})
			}
			want(t, each(p.running, func(t *task) int { return t.fitter.Threads }), c.threads...)
			want(t, slices.DeleteFunc(each(p.running, func(t *task) string { return t.fitter.Device }),
				func(d string) bool { return d == "" }), c.devices...)
		})
	}
}

func TestPoolEndsWhenTrainingIsForbidden(t *testing.T) {
	t.Setenv("HYBRIDNET_STORED_ONLY", "1")
	j := &job{run: runAt(0.1).Then()}
	if err := newPool(Fitter{Store: t.TempDir()}).train(t.Context(), []*job{j}); err != nil || j.state() != Failed {
		t.Errorf("the job is %s: %v", j.state(), err)
	}
	wantError(t, j.err, "forbids training")
}

func TestTimeLeftGoesByLikeStages(t *testing.T) {
	slow, _ := hn.Run{Data: datasets.MNIST, Epochs: 10}.Resolve()
	quick, _ := runAt(0.1).Resolve() // of 9 epochs
	begun := &hn.Model{Run: slow, Key: "shared", History: make([]hn.Epoch, 4)}
	p := pool{pace: pace{}, running: []*task{{}, {}}, known: []*job{
		{run: slow.Then(), model: begun, err: hn.ErrUnfinished},
		{run: slow.Then(hn.RFF{}), model: begun, err: hn.ErrUnfinished},
		{run: quick},
	}}
	if p.left() != 0 {
		t.Errorf("%v is left before anything is timed", p.left())
	}
	p.pace.add(slow, 2, 20*time.Second)
	p.pace.add(quick, 4, 8*time.Second)
	// Six epochs of the shared stage, ten of each second stage and nine quick ones, on two workers.
	want(t, []time.Duration{p.left()}, (60+100+100+18)/2*time.Second)
	p.unasked = 3
	want(t, []time.Duration{p.left()}, (60+100+100+18+418)/2*time.Second)
}

func TestTimeLeftDoesNotChargeSettingUpToEveryEpoch(t *testing.T) {
	r, _ := runAt(0.1).Resolve() // of 9 epochs
	j := &job{run: r}
	running := &task{job: j, began: time.Now().Add(-time.Minute)}
	p := pool{pace: pace{}, running: []*task{running}, known: []*job{j, {run: r}}}
	running.progress = hn.Progress{Run: r, Epoch: 0.01, Left: 100 * time.Second}
	want(t, []time.Duration{p.left()}, 0)
	// At a second an epoch, eight of this run and nine of the next.
	j.model, j.err = &hn.Model{Run: r}, hn.ErrUnfinished
	running.progress = hn.Progress{Run: r, Epoch: 1, Left: 8 * time.Second}
	want(t, []time.Duration{p.left()}, 17*time.Second)
}

func TestRunsUnderWayAreNamedByTheirTrials(t *testing.T) {
	g, names := rateGrid(0.1), []string{}
	g.Repeats = 2
	fitted(t, Fitter{Store: t.TempDir(), Workers: 1, Progress: func(p Progress) {
		names = slices.Compact(append(names, p.Running[0].Run.Name))
	}}, g)
	want(t, names, "rate 0.1, repeat 0", "rate 0.1, repeat 1")
}
