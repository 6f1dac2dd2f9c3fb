package nb

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hybridnet-go/lab/internal/search/tpe"
)

func quietExploration(t *testing.T, work func(values, bool) error) *exploration {
	return &exploration{interrupt: t.Context(), panel: &panel{news: make(chan struct{}, 1)}, values: values{}, work: work}
}

func TestExploringEndsWhenNoBrowserAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		remark, err := quietExploration(t, func(values, bool) error {
			time.Sleep(time.Hour) // a fit, which is not cut short
			fail(newScreen(), statusFailed, "diverged")
			return nil
		}).run()
		if took := time.Since(start); !strings.Contains(remark, "No browser") || err == nil || err.Error() != "diverged" ||
			took < time.Hour || took > time.Hour+checkEvery {
			t.Errorf("after %v: %q, %v", took, remark, err)
		}
	})
}

func TestSilenceEndsControlsInViewSooner(t *testing.T) {
	for shown, want := range map[bool]time.Duration{true: silenceInView, false: longestSilence} {
		synctest.Test(t, func(t *testing.T) {
			e, start := quietExploration(t, func(values, bool) error { return nil }), time.Now()
			e.panel.latest.Shown = shown
			e.panel.news <- struct{}{}
			if _, err := e.run(); err != nil || time.Since(start) != want+checkEvery {
				t.Errorf("shown is %v: %v after %v", shown, err, time.Since(start))
			}
		})
	}
}

func TestAMoveCancelsTheTurnAndAFailedTurnIsNotTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log []string
		e := quietExploration(t, func(v values, _ bool) error {
			log = append(log, "began "+v["x"])
			if v["x"] == "bad" {
				Show(errors.New("diverged"))
			}
			<-watchInterrupts().ctx.Done()
			log = append(log, "cancelled")
			return nil
		})
		go func() {
			for _, r := range []report{
				{}, {Values: values{"x": "bad"}}, {Values: values{"x": "1"}}, {Values: values{"x": "1"}, Done: true},
			} {
				time.Sleep(time.Minute)
				e.panel.mu.Lock()
				e.panel.latest = r
				e.panel.mu.Unlock()
				e.panel.news <- struct{}{}
			}
		}()
		remark, err := e.run()
		if want := []string{"began ", "cancelled", "began bad", "began 1", "cancelled"}; remark != "" ||
			err != nil || !slices.Equal(log, want) {
			t.Errorf("got %q, %v and %q, want %q", remark, err, log, want)
		}
	})
}

func TestAControlThatIsNoLongerAskedForGoesWhenTheFitBegins(t *testing.T) {
	var p panel
	named := func(name string) control { return control{Dim: tpe.Dim{Name: name}} }
	choice, conditional, layer := named("choice"), named("conditional"), named("layer")
	p.extend([]control{choice, conditional})
	p.prune()
	p.extend([]control{choice, conditional, layer}) // asked for after the fit

	p.extend([]control{choice})
	p.prune()
	if listed(p.shown) != `"choice", 0, "layer", 0` {
		t.Errorf("the controls are %s", listed(p.shown))
	}
}
