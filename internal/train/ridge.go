package train

import (
	"context"
	"fmt"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Ridge is the solver that sets a dense output layer, in one pass, to the least
//
//	Σᵢ ‖zᵢ·W + b − tᵢ‖² + α‖W‖².
type Ridge struct{ Alpha float64 }

// Traits implements Solver.
func (s Ridge) Traits() Traits {
	return Traits{
		Name: "Ridge", OutputOnly: true,
		IfDiverged: []string{"check the hidden layers' settings"},
		IfNoBetter: fmt.Sprintf("another Alpha than %g", s.Alpha),
	}
}

// A sharpener is a head whose least-squares outputs must be multiplied by a factor to mean what they should.
type sharpener interface {
	Sharpness(outputs []float32, set *data.Set, rows []int32) float64
}

// Begin implements Solver.
func (s Ridge) Begin(f *Fit) (Passes, error) {
	width, capacity := float64(f.Feed.Width()), float64(f.Device.Capacity())
	if need := 32 * width * width; need > capacity {
		return nil, fmt.Errorf("a ridge fit on %.0f features needs about %.3g GB, and %s has %.3g GB; "+
			"use fewer, or another trainer", width, need/1e9, f.Device.Name(), capacity/1e9)
	}
	if weights := f.Set.WeightsOf(f.Set.Train); weights != nil {
		s.Alpha /= stat.Mean(weights, nil) // as the feed's weights have been
	}
	weighted := len(f.Set.Classes) > 0
	return &ridgePass{Ridge: s, fit: f, sums: newMoments(f.Device, f.Feed.Width(), f.Head.Outputs(), weighted)}, nil
}

// ridgePass is a Ridge at work. Its steps are the chunks of rows, and then the solving.
type ridgePass struct {
	Ridge
	fit  *Fit
	sums *moments
}

func (p *ridgePass) Step() (done, all int) {
	chunks := (len(p.fit.Set.Train) + nn.Chunk - 1) / nn.Chunk
	if len(p.fit.History()) > 0 {
		return 0, chunks + 1
	}
	return p.sums.chunks, chunks + 1
}

func (p *ridgePass) Stop() Stop {
	switch {
	case len(p.fit.History()) == 0:
		return ""
	case p.fit.history.diverged(true):
		return Diverged
	}
	return Completed
}

func (p *ridgePass) Next(ctx context.Context) error {
	f := p.fit
	err := f.Feed.Chunks(ctx, p.sums.chunks*nn.Chunk, len(f.Set.Train), func(at int, z compute.Matrix) {
		p.sums.add(z, f.Feed.Targets.Slice(at, at+z.Rows), f.Feed.Weights.Columns(at, at+z.Rows))
		p.attend()
	})
	if err != nil {
		return err
	}
	w, b, err := p.solve(ctx)
	if err != nil {
		return err
	}
	p.setOutput(w, b, 1)
	if head, ok := f.Head.(sharpener); ok {
		first, rows := len(f.Set.Train), f.Set.Validation
		if len(rows) == 0 {
			first, rows = 0, f.Set.Train
		}
		outputs, err := f.Outputs(ctx, first, len(rows))
		if err != nil {
			return err
		}
		p.setOutput(w, b, head.Sharpness(outputs, f.Set, rows))
	}
	return f.ScorePass(ctx)
}

// attend saves a checkpoint and reports progress, as each falls due.
func (p *ridgePass) attend() {
	if p.fit.SaveDue() {
		p.fit.Save()
	}
	if p.fit.ReportDue() {
		p.fit.Report(score.Unmeasured())
	}
}

// solve returns the weights and the bias. The factoring cannot be stopped, so if ctx is cancelled it is left behind.
func (p *ridgePass) solve(ctx context.Context) (w, b *mat.Dense, err error) {
	equations, err := p.sums.equations()
	if err != nil {
		return nil, nil, err
	}
	solved := make(chan [2]*mat.Dense, 1)
	go func() {
		w, b := equations.solve(p.Alpha)
		solved <- [2]*mat.Dense{w, b}
	}()
	for {
		select {
		case both := <-solved:
			return both[0], both[1], nil
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-time.After(reportEvery):
			p.fit.Report(score.Unmeasured())
		}
	}
}

// setOutput multiplies w and b by a factor, and gives them to the output layer.
func (p *ridgePass) setOutput(w, b *mat.Dense, factor float64) {
	tensors := p.fit.Unfrozen[0].Tensors()
	for i, m := range []*mat.Dense{w, b} {
		m.Scale(factor, m)
		p.fit.Device.Write(tensors[i].Value, linalg.Narrow(m))
	}
	p.fit.Inference.Refresh()
}

func (p *ridgePass) Save(to safetensors.Map) error { return p.sums.save(to) }

func (p *ridgePass) Resume(step int, from safetensors.Source) error { return p.sums.resume(step, from) }
