package hybridnet

import (
	"context"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/data"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/random"
	"github.com/hybridnet-go/lab/internal/safetensors"
)

// probeRows is how many training rows the median squared distance is taken over.
const probeRows = 256

// stage is one run of a chain, on its way to a model.
type stage struct {
	*chain
	run    Run // resolved
	number int
	parent *Model
	id     identity
	key    string

	d   compute.Device
	pre *data.Preprocessor
	net *network
}

func (s *stage) scope() random.Scope {
	return random.Scope{Seed: s.run.Seed, Name: fmt.Sprintf("stage %d", s.number)}
}

func (s *stage) batch() int { return min(s.run.Batch, len(s.set.Train)) }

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
	if s.d, err = openDevice(s.Fitter); err != nil {
		return nil, err
	}
	defer s.d.Close()
	s.status(fmt.Sprintf("reading %v", s.run.Data))
	if s.set, err = data.Open(ctx, s.id.Data, s.status); err != nil {
		return nil, err
	}
	if s.parent == nil {
		s.pre = data.NewPreprocessor(s.set)
	} else if err := s.parent.core.accepts(s.run.Data, s.set.Schema, s.run.keepsOutput()); err != nil {
		return nil, err
	} else {
		s.pre = s.parent.core.Preprocessing
	}
	plan := s.plan()
	if err := s.checkMemory(plan); err != nil {
		return nil, err
	}

	saved := s.readCheckpoint()
	if err := s.build(ctx, plan, saved); err != nil {
		return nil, err
	}
	t, err := newTraining(ctx, s)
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

// planned is a layer that the stage's net will have.
type planned struct {
	LayerInfo
	scope     random.Scope
	inherited bool
}

// plan lists the layers. Each has its own streams, named by its kind and its ordinal among that kind.
func (s *stage) plan() (plan []planned) {
	ordinals, unfrozen := map[string]int{}, s.run.unfrozen()
	add := func(l LayerInfo, kind string, inherited bool) {
		l.Frozen = !slices.Contains(unfrozen, len(plan))
		plan = append(plan, planned{l, s.scope().In(fmt.Sprintf("%s %d", kind, ordinals[kind])), inherited})
		ordinals[kind]++
	}
	if s.parent != nil {
		for i, l := range s.parent.core.layers {
			if i < len(s.parent.core.layers)-1 || s.run.keepsOutput() {
				add(l, "inherited "+kindOf(l.Layer), true)
			}
		}
	}
	for _, l := range s.run.Net {
		add(LayerInfo{Layer: l, Stage: s.number}, kindOf(l), false)
	}
	if !s.run.keepsOutput() {
		add(LayerInfo{Layer: Dense{Units: len(s.set.Classes)}, Stage: s.number}, "output", false)
	}
	return plan
}

// build puts the planned layers on the device.
func (s *stage) build(ctx context.Context, plan []planned, saved *checkpoint) error {
	s.status("making the layers")
	s.net = newNetwork(s.d, s.pre)
	for i, p := range plan {
		err := ctx.Err()
		switch {
		case err != nil:
			return err
		case saved != nil:
			err = s.net.restore(saved.layers[i], p.scope, saved.tensors)
		case p.inherited:
			err = s.net.restore(p.LayerInfo, p.scope, s.parent.core.tensors)
		default:
			err = s.grow(p)
		}
		if err != nil {
			return fmt.Errorf("layer %d (%s): %w", i, kindOf(p.Layer), err)
		}
	}
	return nil
}

// grow adds a new layer, taking its γ and landmarks from the training rows.
func (s *stage) grow(p planned) error {
	below := s.net.stack
	if l, ok := p.Layer.(kernelLayer); ok {
		median, err := s.median(below)
		if err != nil {
			return err
		}
		k := adapt(l.kernel(), median)
		p.Layer, p.Spread = l.withKernel(k), [2]float64{gammaOf(k) * median, gammaOf(k) * median}
	}
	level, err := s.net.push(p.LayerInfo, p.scope, func(count int) (safetensors.Tensor, error) {
		return s.sample(count, p.scope.Stream("landmarks")), nil
	})
	if err != nil {
		return err
	}
	var landmarks compute.Matrix
	if level.Anchors.Present() {
		landmarks = below.Apply(s.d, level.Anchors)
		defer s.d.Free(landmarks)
	}
	return level.Init(s.d, p.scope, landmarks)
}

// sample draws raw training rows, repeating none until all have been drawn.
func (s *stage) sample(count int, rng *random.Stream) safetensors.Tensor {
	order, width := rng.Perm(len(s.set.Train)), s.set.Inputs()
	t := safetensors.Tensor{Rows: count, Cols: width, Floats: make([]float32, count*width)}
	for i := range count {
		s.set.Row(t.Floats[i*width:][:width], int(s.set.Train[order[i%len(order)]]))
	}
	return t
}

// median returns the median squared distance between some training rows, after the given layers.
func (s *stage) median(below nn.Stack) (float64, error) {
	x, err := s.net.upload(s.sample(min(probeRows, len(s.set.Train)), s.scope().Stream("probe")))
	if err != nil {
		return 0, err
	}
	defer s.d.Free(x)
	y := below.Apply(s.d, x)
	defer s.d.Free(y)
	values, err := compute.Download(s.d, y)
	return nn.MedianSquaredDistance(values, y.Cols), err
}

// respread measures again the spread of each kernel layer whose inputs have been learning.
func (s *stage) respread() error {
	moved := false
	for i, level := range s.net.stack {
		if l, ok := s.net.layers[i].Layer.(kernelLayer); ok && moved {
			median, err := s.median(s.net.stack[:i])
			if err != nil {
				return err
			}
			s.net.layers[i].Spread[1] = gammaOf(l.kernel()) * median
		}
		moved = moved || level.Learn && nn.Learns(level.Layer)
	}
	return nil
}

// checkMemory refuses a net that clearly cannot fit, before any of it is allocated.
func (s *stage) checkMemory(plan []planned) error {
	var total, most float64
	width, largest := s.pre.Width(), 0
	for i, p := range plan {
		l := p.Layer.build(width, p.scope)
		// Outputs, slopes and gradients, for a batch and for a chunk of validation rows.
		values := 3 * float64(s.batch()+nn.Chunk) * float64(l.Outputs())
		for _, t := range storedTensors(l, s.pre) {
			copies := 4.0 // itself, packed both ways, and on the host
			if t.Learnable && !p.Frozen {
				copies += 4 // its gradient, the trainer's state and the best epoch's
			}
			values += copies * float64(t.Rows) * float64(t.Cols)
		}
		if total += 4 * values; values > most {
			most, largest = values, i
		}
		width = l.Outputs()
	}
	if capacity := float64(s.d.Capacity()); total > capacity {
		return fmt.Errorf("the net needs about %.3g GB and %s has %.3g GB; most is for layer %d (%s), so make that or the layer below it smaller, or lower Batch",
			total/1e9, s.d.Name(), capacity/1e9, largest, kindOf(plan[largest].Layer))
	}
	return nil
}
