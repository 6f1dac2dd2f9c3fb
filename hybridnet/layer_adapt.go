package hybridnet

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/kernels"
)

// adapter gives each kernel within a layer the settings that come from that kernel's own inputs.
type adapter train.LayerInputs

func (a adapter) adapt(l Layer) (Layer, error) {
	if !hasKernel(l) {
		return l, nil
	}
	if c, ok := l.(container); ok {
		layers, err := c.adaptLayers(a)
		return c.withLayers(layers), err
	}
	rows, err := compute.Download(a.Device, a.Probe)
	if err != nil {
		return nil, err
	}
	sample := kernel.Sample{
		Rows: linalg.Widen(a.Probe.Rows, a.Shape.Values(), rows), Targets: a.Targets,
		Table: kernel.Table{Inputs: a.Columns, Columns: kernels.Columns{}},
	}
	if l.traits().perChannel {
		sample.Channels = a.Shape.Channels
	}
	if l.traits().perColumn {
		sample.Channels = a.Shape.Values()
	}
	form := kernelOf(l)
	if !form.Present() {
		return l, nil // its frequencies are given
	}
	form, err = form.Adapt(sample)
	if err != nil {
		return nil, err
	}
	return l.(kernelLayer).withKernel(form.Public()), nil
}

// sideBySide adapts layers that all take the same inputs.
func (a adapter) sideBySide(branches Net) (adapted Net, err error) {
	adapted = make(Net, len(branches))
	for i, l := range branches {
		branch := a
		branch.Scope = nn.BranchScope(a.Scope, i)
		adapted[i], err = branch.adapt(l)
		if err != nil {
			return nil, fmt.Errorf("branch %d: %w", i, err)
		}
	}
	return adapted, nil
}

// inTurn adapts layers that each take the outputs of the one before.
func (a adapter) inTurn(layers Net) (adapted Net, err error) {
	adapted = slices.Clone(layers)
	outer := a.Scope
	for i, l := range layers {
		a.Scope = nn.LayerScope(outer, i)
		adapted[i], err = a.adapt(l)
		if err == nil && hasKernel(layers[i+1:]) {
			a, err = a.above(adapted[i])
		}
		if err != nil {
			return nil, fmt.Errorf("layer %d: %w", i, err)
		}
	}
	return adapted, nil
}

// above returns the adapter for what lies on l.
// It makes a copy of l, whose scope gives it the first values that l will have.
func (a adapter) above(l Layer) (_ adapter, err error) {
	built := l.build(a.Shape, a.Scope)
	nn.Place(a.Device, built)
	_, a.Rows, err = nn.InitBelow(a.Device, built, a.Scope, a.Rows)
	if err != nil {
		return a, err
	}
	a.Shape, a.Columns = nn.ShapeOf(built), nil
	a.Probe, err = a.Rows.Inputs(a.Device, a.Raw)
	return a, err
}
