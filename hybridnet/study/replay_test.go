package study

import (
	"runtime"
	"testing"
	"time"

	hn "github.com/hybridnet-go/lab/hybridnet"
)

// BenchmarkReplay reads a finished search from the store, and one of ten times the trials. It reports
// how many times as long the second takes, and how many times as much memory it asks for.
func BenchmarkReplay(b *testing.B) {
	const few, many = 100, 1000
	search := Search{Trials: many, Objective: hn.Loss, Run: func(t *Trial) hn.Run {
		r := runAt(t.Log("rate", 1e-4, 1))
		r.Net, r.Epochs, r.Smoothing = hn.Net{hn.Dense{Units: t.Int("units", 1, 8)}}, 1, t.Uniform("smoothing", 0, 0.5)
		if Choice(t, "penalised", false, true) {
			r.L2 = t.Log("L2", 1e-4, 1)
		}
		return r
	}}
	f := Fitter{Store: b.TempDir()}
	spent, allocated := map[int]time.Duration{}, map[int]uint64{}
	replay := func(trials int) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		began := time.Now()
		search.Trials = trials
		if _, err := f.Fit(b.Context(), search); err != nil {
			b.Fatal(err)
		}
		spent[trials] += time.Since(began)
		runtime.ReadMemStats(&after)
		allocated[trials] += after.TotalAlloc - before.TotalAlloc
	}
	replay(many) // trains
	clear(spent)
	clear(allocated)
	for b.Loop() {
		for range many / few {
			replay(few)
		}
		replay(many)
	}
	b.ReportMetric(many/few*float64(spent[many])/float64(spent[few]), "times-the-time")
	b.ReportMetric(many/few*float64(allocated[many])/float64(allocated[few]), "times-the-bytes")
}
