package search

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

// runAt is a run of 9 epochs on a small table. No test here trains it.
func runAt(rate float64) hn.Run {
	table := datasets.Matrix{X: mat.NewDense(300, 3, nil)}
	for i := range 300 {
		table.Labels = append(table.Labels, i%2)
	}
	return hn.Run{Data: table, Net: hn.Net{hn.RFF{Features: 8}}, Trainer: hn.Adam{Rate: rate}, Epochs: 9}
}

func want[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestRunsShareTheMachine(t *testing.T) {
	table, images := runAt(0.1), hn.Run{Data: datasets.MNIST}
	for name, c := range map[string]struct {
		pool    pool
		run     hn.Run
		threads []int
		devices []string
	}{
		"small runs have a core each": {pool: pool{cores: 3, mostJobs: 9}, run: table, threads: []int{1, 1, 1}},
		"a few share all the cores":   {pool: pool{cores: 4, mostJobs: 2}, run: table, threads: []int{2, 2}},
		"a large one has them all":    {pool: pool{cores: 12, mostJobs: 9}, run: images, threads: []int{12}},
		"or eight of many":            {pool: pool{cores: 16, mostJobs: 9}, run: images, threads: []int{8, 8}},
		"Workers may exceed the cores": {
			pool: pool{Fitter: Fitter{Workers: 3}, cores: 2, mostJobs: 9}, run: images, threads: []int{1, 1, 1},
		},
		"each GPU has one": {
			pool{cores: 8, mostJobs: 9, gpus: []string{"cuda:0", "cuda:1"}}, images, []int{4, 4}, []string{"cuda:0", "cuda:1"},
		},
		"or several, if there are more": {
			pool{Fitter: Fitter{Workers: 3}, cores: 3, mostJobs: 9, gpus: []string{"a", "b"}}, images, []int{1, 1, 1},
			[]string{"a", "b", "a"},
		},
		"small runs leave a GPU alone": {pool{cores: 3, mostJobs: 9, gpus: []string{"a"}}, table, []int{1, 1, 1}, nil},
		"unless it is asked for": {
			pool{Fitter: Fitter{Device: "cuda"}, cores: 3, mostJobs: 9, gpus: []string{"a"}}, table, []int{3}, []string{"a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HYBRIDNET_DEVICE", "auto")
			p := c.pool
			p.probed = true
			for f, room := p.place(&Job{Run: c.run}); room; f, room = p.place(&Job{Run: c.run}) {
				p.running = append(p.running, &task{fitter: f})
			}
			var threads []int
			var devices []string
			for _, running := range p.running {
				threads = append(threads, running.fitter.Threads)
				if running.fitter.Device != "" {
					devices = append(devices, running.fitter.Device)
				}
			}
			want(t, threads, c.threads...)
			want(t, devices, c.devices...)
		})
	}
}

func TestPoolEndsWhenTrainingIsForbidden(t *testing.T) {
	t.Setenv("HYBRIDNET_STORED_ONLY", "1")
	j := &Job{Run: runAt(0.1).Then()}
	if err := newPool(Fitter{Store: t.TempDir()}).train(t.Context(), []*Job{j}); err != nil || j.State() != Failed {
		t.Errorf("the job is %s: %v", j.State(), err)
	}
	if j.Err == nil || !strings.Contains(j.Err.Error(), "forbids training") {
		t.Errorf("the job's error is %v", j.Err)
	}
}

func TestTimeLeftGoesByLikeStages(t *testing.T) {
	slow, _ := hn.Run{Data: datasets.MNIST, Epochs: 10}.Resolve()
	quick, _ := runAt(0.1).Resolve() // of 9 epochs
	begun := &hn.Model{Run: slow, Key: "shared", History: make([]hn.Epoch, 4)}
	p := pool{pace: pace{}, running: []*task{{}, {}}, known: []*Job{
		{Run: slow.Then(), Model: begun, Err: hn.ErrUnfinished},
		{Run: slow.Then(hn.RFF{}), Model: begun, Err: hn.ErrUnfinished},
		{Run: quick},
	}}
	if p.left() != 0 {
		t.Errorf("%v is left before anything is timed", p.left())
	}
	p.pace.add(slow, 2, 20*time.Second)
	p.pace.add(quick, 4, 8*time.Second)
	// Six epochs of the shared stage, ten of each second stage and nine quick ones, on two workers.
	want(t, []time.Duration{p.left()}, (60+100+100+18)/2*time.Second)
	p.toCome = 3
	want(t, []time.Duration{p.left()}, (60+100+100+18+418)/2*time.Second)
}

func TestTimeLeftDoesNotChargeSettingUpToEveryEpoch(t *testing.T) {
	r, _ := runAt(0.1).Resolve() // of 9 epochs
	j := &Job{Run: r}
	running := &task{job: j, began: time.Now().Add(-time.Minute)}
	p := pool{pace: pace{}, running: []*task{running}, known: []*Job{j, {Run: r}}}
	running.progress = hn.Progress{Run: r, Epoch: 0.01, Left: 100 * time.Second}
	want(t, []time.Duration{p.left()}, 0)
	// At a second an epoch, eight of this run and nine of the next.
	j.Model, j.Err = &hn.Model{Run: r}, hn.ErrUnfinished
	running.progress = hn.Progress{Run: r, Epoch: 1, Left: 8 * time.Second}
	want(t, []time.Duration{p.left()}, 17*time.Second)
}
