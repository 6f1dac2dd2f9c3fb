package model

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/device"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
)

// A Query asks for one layer's outputs. Get and Put may be called for different rows at once.
type Query struct {
	Layer, Rows int
	Get         func(raw []float64, row int)     // lays out a row before preprocessing
	Put         func(row int, outputs []float32) // which it must not keep
}

// Forward answers a query. A model keeps nothing on a GPU between calls, since nothing closes a model.
func (m *Model) Forward(ctx context.Context, q Query) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	gpu, err := m.gpuFor(q.Rows)
	if err != nil {
		return err
	}
	if gpu != nil {
		defer gpu.Close()
		return m.forwardOn(ctx, gpu, q)
	}
	if m.predictor == nil {
		d, err := cpu.Open(0)
		if err != nil {
			return err
		}
		if m.predictor, err = m.newPredictor(d); err != nil {
			return err
		}
	}
	return m.predictor.forward(ctx, q)
}

// gpuFor returns the GPU to predict so many rows on, or nil for the CPU.
func (m *Model) gpuFor(rows int) (compute.Device, error) {
	choice, err := device.Parse(m.device)
	if err != nil || !choice.GPU {
		return nil, err
	}
	var work float64
	for _, size := range m.Sizes {
		work += float64(rows) * float64(size.Learned+size.Fixed)
	}
	if choice.CPU && !train.WorthGPU(work) {
		return nil, nil
	}
	d, _, err := choice.Open(0, compute.Float32)
	if err != nil || !d.Traits().Remote {
		return nil, err
	}
	return d, nil
}

func (m *Model) forwardOn(ctx context.Context, gpu compute.Device, q Query) error {
	p, err := m.newPredictor(gpu)
	if err == nil {
		err = p.forward(ctx, q)
	}
	if errors.Is(err, compute.ErrMemory) {
		return fmt.Errorf("%w; %s", err, train.OffTheCard)
	}
	return err
}

// predictor is a model on a device, ready to run up to one of its layers.
type predictor struct {
	stack nn.Stack
	pre   *data.Preprocessor
	arena *compute.Arena

	layer int
	net   *nn.Inference
}

func (m *Model) newPredictor(d compute.Device) (*predictor, error) {
	n := train.NewNetwork(d, m.Schema, m.record.Preprocessing)
	for _, l := range m.Layers {
		if err := n.Restore(l, random.Scope{}, m.tensors); err != nil {
			return nil, err
		}
	}
	return &predictor{stack: n.Stack, pre: m.record.Preprocessing, arena: &compute.Arena{Device: d}}, nil
}

func (p *predictor) forward(ctx context.Context, q Query) error {
	in := p.pre.Width()
	if p.net == nil || p.layer != q.Layer {
		p.arena.Close()
		p.layer = q.Layer
		p.net = p.stack[:q.Layer+1].Inference(p.arena, in, 0)
	}
	get := func(inputs []float32, lo, hi int) error {
		raw := make([]float64, p.pre.Inputs())
		for i := lo; i < hi; i++ {
			q.Get(raw, i)
			if err := p.pre.Apply(inputs[(i-lo)*in:], raw); err != nil {
				return fmt.Errorf("row %d: %w", i, err)
			}
		}
		return nil
	}
	out := p.net.Outputs()
	put := func(outputs []float32, lo, hi int) error {
		at := slices.IndexFunc(outputs, func(y float32) bool { return !nn.Finite(float64(y)) })
		if at >= 0 {
			return fmt.Errorf("row %d gives outputs that are not finite; "+
				"it lies too far from the training rows, so check its units", lo+at/out)
		}
		for i := lo; i < hi; i++ {
			q.Put(i, outputs[(i-lo)*out:][:out])
		}
		return nil
	}
	return p.net.Each(ctx, q.Rows, get, put)
}
