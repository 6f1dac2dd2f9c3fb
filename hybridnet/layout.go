package hybridnet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/nn/probe"
)

// planned is a layer that the stage's net will have.
type planned struct {
	LayerInfo
	scope     random.Scope
	inherited bool
	output    bool
}

// plan lists the layers. Each has its own streams, named by its kind and its ordinal among that kind.
func (s *stage) plan() (plan []planned) {
	ordinals, learning := map[string]int{}, s.run.learning()
	add := func(l LayerInfo, kind string, inherited bool) {
		l.Frozen = !slices.Contains(learning, len(plan))
		plan = append(plan,
			planned{l, s.scope().In(fmt.Sprintf("%s %d", kind, ordinals[kind])), inherited, kind == "output"})
		ordinals[kind]++
	}
	if s.parent != nil {
		inherited := len(s.run.hidden()) - len(s.run.Net)
		for i, l := range s.parent.core.layers {
			if i < inherited || s.run.keepsOutput() {
				add(l, "inherited "+kindOf(l.Layer), true)
			}
		}
	}
	for _, l := range s.run.Net {
		add(LayerInfo{Layer: l, Stage: s.number}, kindOf(l), false)
	}
	if !s.run.keepsOutput() {
		add(LayerInfo{Layer: Dense{Units: s.set.Outputs()}, Stage: s.number}, "output", false)
	}
	return plan
}

// check refuses a net that cannot be trained, before any of it is allocated.
func (s *stage) check(plan []planned) error {
	if (s.run.Crop > 0 || s.run.Flip) && s.set.Pixels == nil {
		return fmt.Errorf("Run.Crop and Flip are for images, and %v is a table; leave them out", s.run.Data)
	}
	shape := inputShape(s.set.Schema, s.pre)
	if s.run.Crop > 0 && s.run.Crop >= min(shape.Height, shape.Width) {
		return fmt.Errorf("Run.Crop is %d, which could move all of a %v image out of sight; 4 is usual for 32 pixels",
			s.run.Crop, shape)
	}
	var total, most float64
	var largest int
	nonNegative, learningBelow := s.nonNegativeInputs, false
	for i, p := range plan {
		l := p.Layer.build(shape, p.scope)
		if err := s.checkLayer(l, nn.Mode{Learn: !p.Frozen, Propagate: learningBelow}, p.inherited,
			nonNegative); err != nil {
			return fmt.Errorf("%s: %w", nameOf("layer", i, p.Layer), err)
		}
		rows := s.batch() + nn.Chunk
		if shape.Pixels() > 1 && nn.ShapeOf(l).Pixels() > 1 {
			rows = s.batch() // inference takes images a few at a time
		}
		bytes := nn.Bytes(l, shape.Values(), rows, !p.Frozen)
		total += bytes
		if bytes > most {
			most, largest = bytes, i
		}
		below := nonNegative
		nonNegative = func() bool { return nn.NonNegative(l, below) }
		shape, learningBelow = nn.ShapeOf(l), learningBelow || !p.Frozen && nn.Learns(l)
	}
	if !learningBelow {
		return fmt.Errorf("none of the layers to retrain has weights")
	}
	if capacity := float64(s.d.Capacity()); total > capacity {
		var otherwise string
		if s.d.Traits().Remote {
			otherwise = "; or " + offTheCard
		}
		return fmt.Errorf("the net needs about %.3g GB and %s has %.3g GB; "+
			"most is for %s, so make that or the layer below it smaller, or lower Batch%s",
			total/1e9, s.d.Name(), capacity/1e9, nameOf("layer", largest, plan[largest].Layer), otherwise)
	}
	return nil
}

// checkRepeatable keeps a stage out of the store if its registered code could never be recognised again.
func (s *stage) checkRepeatable(plan []planned) {
	shape := inputShape(s.set.Schema, s.pre)
	for i, p := range plan {
		if s.key != "" && !probe.Same(fingerprint(p.Layer, shape.Values()), fingerprint(p.Layer, shape.Values())) {
			s.key, s.refs.reasons = "", []string{
				fmt.Sprintf("the code of %s cannot be stored: %v", nameOf("layer", i, p.Layer), probe.ErrUnrepeatable),
			}
			s.noteUnstorable()
		}
		shape = nn.ShapeOf(p.Layer.build(shape, p.scope))
	}
}

func (s *stage) checkLayer(l nn.Layer, m nn.Mode, inherited bool, nonNegative func() bool) error {
	switch {
	case backPropagates(s.run.Trainer) && !nn.Differentiable(l, m):
		return fmt.Errorf("%s needs its gradient, and its code has no Backward or Grad method; "+
			"add that (Check finds a wrong signature), "+
			"train with SPSA, or leave nothing to learn at or below it", kindOf(cmp.Or[Trainer](s.run.Trainer, Adam{})))
	case nn.NeedsNonNegative(l) && !nonNegative():
		return fmt.Errorf(
			"a χ² kernel's inputs must not be negative, and these can be; put ReLU or Sigmoid below it, " +
				"or make it the first layer and give the data's Split the Scaling datasets.MinMax")
	case nn.NeedsClasses(l) && len(s.set.Classes) == 0 && (m.Learn || !inherited):
		return fmt.Errorf("%v is a regression, so landmarks cannot be chosen by class; use another Sampling",
			s.run.Data)
	}
	err := nn.Check(l)
	if errors.Is(err, nn.ErrWindow) && s.set.Pixels == nil {
		return fmt.Errorf("%v is a table; if its rows are images, say so in File.Height and Width, or Matrix.Image. "+
			"As it is, %w", s.run.Data, err)
	}
	return err
}

// nonNegativeInputs reports whether that is what the training rows are, after preprocessing.
func (s *stage) nonNegativeInputs() bool {
	raw, row := make([]float64, s.pre.Inputs()), make([]float32, s.pre.Width())
	for i := 0; i < len(s.set.Train) && s.set.Pixels == nil; i++ {
		s.set.Row(raw, int(s.set.Train[i]))
		if s.pre.Apply(row, raw) != nil || slices.Min(row) < 0 {
			return false
		}
	}
	return true
}
