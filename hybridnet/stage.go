package hybridnet

import (
	"context"
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/nn"
)

// stage is one run of a chain, on its way to a model.
type stage struct {
	*chain
	run    Run     // resolved, and with the choice spelled out once that is made
	choice *choice // if the run names no trainer
	number int
	parent *Model
	id     identity
	key    string // empty if the run cannot be stored
	refs   *refs

	d    compute.Device
	pre  *data.Preprocessor
	task task
	net  *network

	earlier []data.Fingerprints // of the stages before
	leaks   []string            // notes on the rows that they had
}

func (s *stage) scope() random.Scope {
	return random.Scope{Seed: s.run.Seed, Name: fmt.Sprintf("stage %d", s.number)}
}

func (s *stage) batch() int { return min(s.run.Batch, len(s.set.Train)) }

// batches is the number of steps in an epoch.
func (s *stage) batches() int { return (len(s.set.Train) + s.batch() - 1) / s.batch() }

// epochsOf returns how many epochs have at least so many steps.
func (s *stage) epochsOf(steps int) int { return (steps + s.batches() - 1) / s.batches() }

// storing reports whether the stage has a place in a store.
func (s *stage) storing() bool { return s.Store != "" && s.key != "" }

// tell reports progress, filling in what is the same through the stage.
func (s *stage) tell(p Progress) {
	if s.Progress != nil {
		p.Run, p.Stage, p.Stages, p.Device = s.run, s.number, s.stages, s.d.Name()
		s.Progress(p)
	}
}

func (s *stage) status(text string) { s.tell(Progress{Status: text, Train: unmeasured()}) }

// train returns the stage's model, going on from its checkpoint if there is one.
func (s *stage) train(ctx context.Context) (_ *Model, err error) {
	if err := s.openDevice(); err != nil {
		return nil, err
	}
	defer func() { err = s.closeDevice(err) }()
	if err := s.read(ctx); err != nil {
		return nil, err
	}
	plan := s.plan()
	if err := s.preferGPU(); err != nil {
		return nil, err
	}
	if err := s.check(plan); err != nil {
		return nil, err
	}
	s.checkRepeatable(plan)
	saved := s.readCheckpoint()
	if s.run.Trainer == nil {
		if saved != nil {
			s.choice = saved.choice
		} else if s.choice, err = s.choose(ctx); err != nil {
			return nil, err
		}
		s.run = s.choice.apply(s.run)
	}
	if err := s.build(ctx, s.plan(), saved); err != nil {
		return nil, err
	}
	t, err := newTraining(ctx, s, saved)
	if err != nil {
		return nil, err
	}
	if saved != nil {
		if err := t.resume(saved); err != nil {
			s.reject(s.store().Checkpoint(s.key), err)
			return nil, fmt.Errorf("its checkpoint is %w; fit the run again", err)
		}
	}
	return t.run(ctx)
}

// read opens the data, and learns or inherits its preprocessing.
func (s *stage) read(ctx context.Context) error {
	s.status(fmt.Sprintf("reading %v", s.run.Data))
	if err := s.openData(ctx); err != nil {
		return err
	}
	s.set, s.task = withPositive(s.set), data.TargetScales(s.set)
	if s.parent == nil {
		s.pre = data.NewPreprocessor(s.set)
		return nil
	}
	s.pre = s.parent.core.Preprocessing.Inherited(s.set.Columns)
	if s.run.keepsOutput() {
		s.task = s.parent.core.last().Task
	}
	return nil
}

// build puts the planned layers on the device.
func (s *stage) build(ctx context.Context, plan []planned, saved *checkpoint) error {
	s.status("making the layers")
	s.net = newNetwork(s.d, s.set.Schema, s.pre)
	for i, p := range plan {
		err := ctx.Err()
		switch {
		case err != nil:
			return err
		case saved != nil:
			err = s.net.restore(saved.layers[i], p.scope, saved.tensors)
		case p.inherited:
			err = s.net.restore(p.LayerInfo, p.scope, s.parent.core.tensors)
		case p.output:
			// It starts at zero. On a small table there are too few steps to unlearn random weights.
			s.net.push(p.LayerInfo, p.scope)
		default:
			err = s.grow(p)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", nameOf("layer", i, p.Layer), err)
		}
	}
	return nil
}

// grow adds a new layer, taking its γ and landmarks from the training rows.
func (s *stage) grow(p planned) error {
	arena := &compute.Arena{Device: s.d}
	defer arena.Close()
	i := len(s.net.stack)
	var probe compute.Matrix
	if hasKernel(p.Layer) {
		var err error
		probe, err = s.probe(arena, i)
		if err != nil {
			return err
		}
		rows, err := compute.Download(s.d, probe)
		if err != nil {
			return err
		}
		p.Layer = adapt(p.Layer, rows, s.net.shape)
	}
	layer := s.net.push(p.LayerInfo, p.scope)
	landmarks, err := layer.Init(arena, p.scope, s.rowsBelow(i))
	if err != nil {
		return err
	}
	if err := s.net.anchor(i, landmarks); err != nil || !probe.Present() {
		return err
	}
	spread, err := nn.Spread(arena, layer, probe)
	s.net.layers[i].Spread = [2]float64{spread, spread}
	return err
}

// probe returns a layer's inputs for the training rows that bandwidths are measured on.
func (s *stage) probe(d compute.Device, layer int) (compute.Matrix, error) {
	rows := s.rowsBelow(layer)
	some := s.scope().Stream("probe").Perm(rows.Len())[:min(nn.ProbeRows, rows.Len())]
	return rows.Inputs(d, rows.Raw(some))
}

// respread measures again the spread of each kernel layer whose γ or inputs have been learning.
func (s *stage) respread() error {
	arena := &compute.Arena{Device: s.d}
	defer arena.Close()
	moved := false
	for i, level := range s.net.stack {
		moved = moved || level.Learn
		if info := &s.net.layers[i]; moved && info.Spread[0] != 0 {
			probe, err := s.probe(arena, i)
			if err != nil {
				return err
			}
			info.Spread[1], err = nn.Spread(arena, level.Layer, probe)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
