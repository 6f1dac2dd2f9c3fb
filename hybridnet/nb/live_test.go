package nb

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/internal/picture"
)

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in\n%s", want, got)
		}
	}
}

func progressAt(epoch float64) hybridnet.Progress {
	score := hybridnet.Score{Loss: 1 / (1 + epoch), Accuracy: 0.9}
	p := hybridnet.Progress{
		Run:   hybridnet.Run{Data: datasets.Spambase, Epochs: 10},
		Stage: 1, Stages: 1, Epoch: epoch, Train: score, Left: 12 * time.Second,
	}
	for range int(epoch) {
		p.History = append(p.History, hybridnet.Epoch{Train: score, Validation: score})
	}
	return p
}

func TestTrainingNeverWaitsForADrawing(t *testing.T) {
	drawn, release := make(chan frame), make(chan struct{})
	l := startLive(func(f view) { drawn <- f.(frame); <-release })
	now := frame{labels: []string{"run"}}.advance(nil, progressAt(0.1))
	l.show(now)
	first := <-drawn
	for i := range 1000 { // would never end if show waited for the release below
		now = now.advance(nil, progressAt(0.1+float64(i)/2000))
		l.show(now)
	}
	close(release)
	second := <-drawn
	l.stop()
	if second.Epoch < 0.59 || len(second.trail) > longestTrail {
		t.Errorf("the second frame is at epoch %v with %d points, want the latest", second.Epoch, len(second.trail))
	}

	// Neither has a finished epoch, yet the picture moves.
	a, errA := picture.SVG(first.curves())
	b, errB := picture.SVG(second.curves())
	if errA != nil || errB != nil || bytes.Equal(a, b) {
		t.Errorf("want two different pictures; errors: %v, %v", errA, errB)
	}
}

func TestDrawingTakesUnderThreePerCent(t *testing.T) {
	for _, cost := range []time.Duration{time.Microsecond, 5 * time.Millisecond, 60 * time.Millisecond, 250 * time.Millisecond} {
		if share := cost.Seconds() / (cost + rest(cost)).Seconds(); share >= 0.03 {
			t.Errorf("frames of %v take %.1f%%", cost, 100*share)
		}
	}
}

func TestAFrameBeforeTheFirstStep(t *testing.T) {
	f := frame{Progress: progressAt(0), labels: []string{"a", "b"}, finished: []*hybridnet.Model{{Best: -1}}}
	f.Train.Loss, f.Left, f.Stages = math.NaN(), 0, 2
	if got, want := f.String(), "run 2 of 2 · stage 1 of 2 · epoch 0.0 of 10"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, err := picture.SVG(f.curves()); err != nil {
		t.Error(err)
	}
}

// play sends a terminal of the given width ten frames a second through epochs of the given length.
func play(width int, epoch time.Duration) (out, log string) {
	var stdout, stderr strings.Builder
	now := time.Now()
	s := &terminal{out: &stdout, log: &stderr, width: func() int { return width }, now: func() time.Time { return now }}
	for at := time.Duration(0); at < 3*epoch; at += 100 * time.Millisecond {
		now = now.Add(100 * time.Millisecond)
		s.progress(frame{Progress: progressAt(at.Seconds() / epoch.Seconds())})
	}
	s.text("result")
	return stdout.String(), stderr.String()
}

func TestALogGetsFewWholeLines(t *testing.T) {
	for epoch, want := range map[time.Duration]int{100 * time.Millisecond: 1, 5 * time.Second: 3, 70 * time.Second: 9} {
		out, log := play(0, epoch)
		if got := strings.Count(log, "  epoch "); got != want || out != "result\n" || strings.ContainsAny(log, "\r\x1b") {
			t.Errorf("epochs of %v: want %d lines of progress, got %q", epoch, want, log)
		}
	}
}

func TestATerminalGetsOneLineThatIsErased(t *testing.T) {
	_, log := play(30, time.Second)
	heading, progress, _ := strings.Cut(log, "\n")
	contains(t, heading, "on Spambase")
	contains(t, progress, "epoch 2.9 of 10 · 12 s left")
	if strings.Contains(progress, "\n") || !strings.HasSuffix(progress, "\r\x1b[K") {
		t.Errorf("progress is left behind: %q", progress)
	}
	for line := range strings.SplitSeq(strings.ReplaceAll(progress, "\x1b[K", ""), "\r") {
		if len([]rune(line)) >= 30 {
			t.Errorf("%q would wrap", line)
		}
	}
}
