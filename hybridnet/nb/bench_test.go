package nb

import (
	"testing"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

// BenchmarkLiveCost gives the shares of a fit's time that go to live figures and to
// checkpoints, on the thesis's net. A frame is drawn beside the fit, but all its time is counted as lost.
func BenchmarkLiveCost(b *testing.B) {
	const every = 30 * time.Second // between checkpoints, by default
	r := hybridnet.Run{
		Data: datasets.FashionMNIST, Net: hybridnet.Net{hybridnet.Dense{Units: 1024}, hybridnet.RFF{Features: 2048}},
		Trainer: hybridnet.RMSprop{}, Epochs: 10,
	}
	var drawing, training, saving time.Duration
	var saved int
	for b.Loop() {
		screen, now := &notebook{}, frame{labels: []string{"run"}}
		display := startLive(func(v view) {
			began := time.Now()
			screen.progress(v)
			drawing += time.Since(began)
		})
		m, err := hybridnet.Fitter{
			Progress: func(p hybridnet.Progress) { now = now.advance(nil, p); display.show(now) },
		}.Fit(b.Context(), r)
		display.stop()
		if err != nil {
			b.Fatal(err)
		}
		for _, e := range m.History {
			training += e.Time
		}

		// With a checkpoint after every step, an epoch of few steps is hardly anything else.
		brief := r
		brief.Data, brief.Epochs = datasets.Split{Source: r.Data, PerClass: 128, Validation: 0.002}, 2
		m, err = (hybridnet.Fitter{Store: b.TempDir(), Checkpoint: time.Nanosecond}).Fit(b.Context(), brief)
		if err != nil {
			b.Fatal(err)
		}
		saving, saved = saving+m.History[1].Time, saved+10
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*drawing.Seconds()/training.Seconds(), "%figures")
	b.ReportMetric(100*saving.Seconds()/float64(saved)/every.Seconds(), "%checkpoints")
}
