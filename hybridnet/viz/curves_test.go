package viz

import (
	"image/color"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/recorder"
)

func TestCurvesStayOnThePage(t *testing.T) {
	for name, models := range awkward() {
		t.Run(name, func(t *testing.T) {
			checkInside(t, Curves(models...))
			checkInside(t, CurvesByTime(models...))
		})
	}
}

func TestSecondsCountThroughTheStages(t *testing.T) {
	deep := awkward()["deep"][0] // 10 epochs after 20, each of a second
	deep.History[0].Time = 5 * time.Second
	if ends := (&stage{Model: deep, timed: true}).ends(); ends[0] != 25 || ends[9] != 34 {
		t.Errorf("the epochs end at %v", ends)
	}
	for epochs, wantLog := range map[int]bool{20: false, 5: true} {
		x := CurvesByTime(deep, madeUp(runAt(1), epochs, 1)).Plots[0].X
		if _, log := x.Scale.(plot.LogScale); log != wantLog || x.Min > 1 || x.Max < 34 || x.Label.Text != "Seconds" {
			t.Errorf("beside %d epochs, the axis of %s is %T from %v to %v", epochs, x.Label.Text, x.Scale, x.Min, x.Max)
		}
	}
}

func TestCurvesSayWhatTheyShow(t *testing.T) {
	for name, wants := range map[string][]string{
		"one":          {"Dense → RFF on Spambase", "Loss", "Accuracy", "training", "validation", "kept epoch"},
		"deep":         {"stage 1", "stage 2", "30"},
		"shared stage": {"earlier stage"},
		"gaps":         {"Average precision"},
		"diverged":     {"rate 0.001", "rate 10 (diverged)", "diverged"},
		"no epoch":     {"no epoch finished (diverged)"},
		"twelve":       {"rate 0.001", "rate 0.012"},
	} {
		texts := textsOf(Curves(awkward()[name]...))
		for _, want := range wants {
			if !slices.Contains(texts, want) {
				t.Errorf("%s: want %q among %q", name, want, texts)
			}
		}
	}
}

func TestEarlierStagesAreDrawnOnce(t *testing.T) {
	for name, want := range map[string]int{"one": 0, "deep": 1, "both stages": 0, "shared stage": 1} {
		var listed []*stage
		for _, m := range awkward()[name] {
			listed = append(listed, &stage{Model: m, series: &Series{}})
		}
		if got := len(earlierStages(listed)); got != want {
			t.Errorf("%s: %d stages are added, want %d", name, got, want)
		}
	}
}

func TestAnExplodingLossLeavesTheRestLegible(t *testing.T) {
	y := Curves(awkward()["diverged"]...).Plots[0].Y
	if _, log := y.Scale.(plot.LogScale); !log || y.Max > 1000 || y.Min > 0.11 {
		t.Errorf("the axis is %T from %v to %v", y.Scale, y.Min, y.Max)
	}
}

func TestALegendEntryRestylesItsCurves(t *testing.T) {
	f := Curves(awkward()["both stages"]...)
	old, red := f.Legend[1].Color, color.RGBA{R: 0xff, A: 0xff}
	f.Legend[1].Color = red
	uses := map[color.Color]int{}
	for _, action := range record(f) {
		if set, ok := action.(*recorder.SetColor); ok {
			uses[set.Color]++
		}
	}
	if uses[old] > 0 || uses[red] < 5 { // two curves in each of two plots, and the legend
		t.Errorf("the old colour is used %d times and the new %d", uses[old], uses[red])
	}
}
