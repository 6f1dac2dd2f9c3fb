package nb

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/viz"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// A frame is the state of a call to Fit or FitAll at one moment.
type frame struct {
	hybridnet.Progress

	labels   []string           // of all the call's runs
	finished []*hybridnet.Model // those before the one under way
	trail    []step             // within the epoch under way
}

// step is the running training score at a point within an epoch.
type step struct {
	epoch float64
	score hybridnet.Score
}

// advance returns the frame in which p is the progress of the run that follows the finished ones.
func (f frame) advance(finished []*hybridnet.Model, p hybridnet.Progress) frame {
	sameStage := len(finished) == len(f.finished) && p.Member == f.Member && p.Stage == f.Stage
	if !sameStage || len(p.History) != len(f.History) {
		f.trail = nil
	}
	// Points are only appended, so a frame being drawn can share them.
	previous := float64(len(p.History))
	if n := len(f.trail); n > 0 {
		previous = f.trail[n-1].epoch
	}
	if p.Status == "" && p.Epoch >= previous+1.0/longestTrail {
		f.trail = append(f.trail, step{p.Epoch, p.Train})
	}
	f.Progress = p
	f.finished = finished
	return f
}

func (f frame) milestone() string { return fmt.Sprint(len(f.History), f.Status) }

// model is the stage under way, as far as a figure needs it.
func (f frame) model() *hybridnet.Model {
	return &hybridnet.Model{Run: f.Run, History: f.History, Best: -1}
}

// position says which run, member and stage is under way, where there are several.
func (f frame) position() (parts []string) {
	if len(f.labels) > 1 {
		parts = append(parts, fmt.Sprintf("run %d of %d", len(f.finished)+1, len(f.labels)))
	}
	if f.Members > 0 {
		parts = append(parts, fmt.Sprintf("member %d of %d", f.Member, f.Members))
	}
	if f.Stages > 1 {
		parts = append(parts, fmt.Sprintf("stage %d of %d", f.Stage, f.Stages))
	}
	return parts
}

// heading is what stays the same through a stage.
func (f frame) heading() string {
	r := f.Run
	if len(f.labels) > 1 {
		r.Name = f.labels[len(f.finished)]
	}
	return strings.Join(append([]string{describe.Title(r)}, f.position()...), ", ")
}

// state is what changes, the most wanted first in case the line is cut.
func (f frame) state() string {
	if f.Status != "" {
		return describe.Line(f.Status)
	}
	parts := []string{fmt.Sprintf("epoch %.1f of %d", math.Floor(f.Epoch*10)/10, f.Run.Epochs)}
	if describe.ClosedForm(f.Run) {
		parts[0] = fmt.Sprintf("solving, %.0f%% done", math.Floor(100*f.Epoch))
	}
	if f.Left > 0 {
		parts = append(parts, describe.Duration(f.Left)+" left")
	}
	if !math.IsNaN(f.Train.Loss) {
		parts = append(parts, "loss "+describe.Score(f.Train.Loss))
	}
	n := len(f.History)
	if n > 0 && describe.Validated(f.Run) {
		watch := describe.Watched(f.model())
		score := describe.Score(f.History[n-1].Validation.Of(watch))
		parts = append(parts, fmt.Sprintf("validation %s %s", watch, score))
	}
	return strings.Join(parts, " · ")
}

func (f frame) String() string {
	parts := append(f.position(), f.state())
	if f.Device != "" {
		parts = append(parts, f.Device)
	}
	return strings.Join(parts, " · ")
}

// done is the share of the stage that is done, if training has begun.
func (f frame) done() (share float64, known bool) {
	if f.Run.Epochs == 0 || f.Status != "" && f.Epoch == 0 {
		return 0, false
	}
	return f.Epoch / float64(f.Run.Epochs), true
}

// curves draws the stage under way beside the last stages of the finished runs.
// It returns nil when no run is being fitted, or none has a curve.
func (f frame) curves() *viz.Figure {
	if len(f.labels) == 0 || describe.ClosedForm(f.Run) && !slices.ContainsFunc(f.finished, hasCourse) {
		return nil
	}
	var models []*hybridnet.Model
	for _, m := range f.finished {
		models = append(models, &hybridnet.Model{Run: m.Run, History: m.History, Best: m.Best, Stop: m.Stop})
	}
	models = append(models, f.model())
	ink := viz.Color(1) // the colour of a lone run's training curve
	if len(models) > 1 {
		ink = viz.Color(len(f.finished))
		for i, m := range models {
			m.Run.Name = f.labels[i]
		}
	}
	figure := viz.Curves(models...)
	figure.Title = f.heading()
	for i, p := range figure.Plots {
		p.X.Max = max(p.X.Max, float64(f.Run.Epochs))
		if i < 2 {
			metric := []hybridnet.Metric{hybridnet.Loss, describe.Headline(models[0])}[i]
			f.addTrail(p, metric, draw.LineStyle{Color: ink, Width: 0.8})
		}
	}
	return figure
}

// addTrail keeps the figure moving within a long epoch.
func (f frame) addTrail(p *plot.Plot, metric hybridnet.Metric, style draw.LineStyle) {
	_, log := p.Y.Scale.(plot.LogScale)
	var points plotter.XYs
	for _, s := range f.trail {
		y := s.score.Of(metric)
		if !math.IsInf(y, 0) && (y > 0 || y < 0 && !log) {
			points = append(points, plotter.XY{X: s.epoch, Y: y})
		}
	}
	if len(points) == 0 {
		return
	}
	p.Add(&plotter.Line{XYs: points, LineStyle: style}, &plotter.Scatter{
		XYs:        points[len(points)-1:],
		GlyphStyle: draw.GlyphStyle{Color: style.Color, Radius: 1.8, Shape: draw.CircleGlyph{}},
	})
}
