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
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
)

// A Query asks for one layer's outputs. Get and Put may be called for different rows at once.
type Query struct {
	Layer, Rows int                              // layer −1 gives the preprocessed rows
	Get         func(raw []float64, row int)     // lays out a row before preprocessing
	Put         func(row int, outputs []float32) // which it must not keep

	PredictOnly bool // of a solved head's outputs, only those that its Predict reads are wanted

	first int // the number of its first row
}

// Forward answers a query. A model keeps nothing on a GPU between calls, since nothing closes a model.
func (m *Model) Forward(ctx context.Context, q Query) error {
	if len(m.Members) > 0 {
		return m.forwardMembers(ctx, q)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if q.Layer == len(m.Layers)-1 {
		if _, err := m.openSolution(); err != nil {
			return err
		}
	}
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
	return m.answer(ctx, m.predictor, q)
}

// Site returns the place of a solved head's solution.
func (m *Model) Site() train.Site {
	output := m.Layers[len(m.Layers)-1].Settings
	return train.Site{Inputs: m.record.Preprocessing.Width(), Features: m.features, Output: output}
}

// OpenSolution returns a solved head's solution, and nil for any other head.
func (m *Model) OpenSolution() (train.Solution, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.openSolution()
}

func (m *Model) openSolution() (_ train.Solution, err error) {
	head, solved := m.Head.(train.Solved)
	if !solved || m.solution != nil {
		return m.solution, nil
	}
	if m.Solution == nil {
		return nil, fmt.Errorf("the model cannot predict, since its head was not solved (%s)", m.Stop)
	}
	if posterior := m.fresh.Value(); posterior != nil {
		m.solution = posterior
		return posterior, nil
	}
	tensors := func(name string) (safetensors.Tensor, error) { return m.Tensor(len(m.Layers)-1, name) }
	solution, err := head.Open(m.Solution.State, tensors, m.Site())
	if err == nil {
		m.solution = solution
	}
	return m.solution, err
}

// answer takes a query through a predictor's layers and then, if it is for a solved head's outputs, through that.
func (m *Model) answer(ctx context.Context, p *predictor, q Query) error {
	if m.solution == nil || q.Layer != len(m.Layers)-1 {
		return p.forward(ctx, q)
	}
	d, width := p.arena.Device, m.Head.Outputs()
	most := min(q.Rows, nn.Chunk)
	x := d.Alloc(most, m.features)
	defer d.Free(x)
	features, outputs := make([]float32, most*m.features), make([]float32, most*width)
	for first := 0; first < q.Rows; first += most {
		rows := min(most, q.Rows-first)
		err := p.forward(ctx, Query{
			Layer: q.Layer, Rows: rows, first: first, Get: q.Get,
			Put: func(row int, values []float32) { copy(features[(row-first)*m.features:], values) },
		})
		if err != nil {
			return err
		}
		d.Write(x.Top(rows), features[:rows*m.features])
		if err := m.solution.Outputs(ctx, d, outputs[:rows*width], x.Top(rows), q.PredictOnly); err != nil {
			return err
		}
		if !q.PredictOnly {
			err = train.Widen(ctx, m.solution, outputs[:rows*width], func() ([]float32, error) {
				inputs := make([]float32, rows*p.pre.Width())
				return inputs, p.preprocess(q, inputs, first, first+rows)
			})
		}
		if err != nil {
			return err
		}
		if err := put(q, first, outputs[:rows*width], width); err != nil {
			return err
		}
	}
	return nil
}

// put gives a query the outputs of its rows from first on, if they are finite.
func put(q Query, first int, outputs []float32, width int) error {
	at := slices.IndexFunc(outputs, func(y float32) bool { return !nn.Finite(float64(y)) })
	if at >= 0 {
		return fmt.Errorf("row %d gives outputs that are not finite; "+
			"it lies too far from the training rows, so check its units", first+at/width)
	}
	for i := range len(outputs) / width {
		q.Put(first+i, outputs[i*width:][:width])
	}
	return nil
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
		err = m.answer(ctx, p, q)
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

// Stack places the model's layers on a device.
func (m *Model) Stack(d compute.Device) (nn.Stack, error) {
	n := train.NewNetwork(d, m.Schema, m.record.Preprocessing)
	for _, l := range m.Layers {
		if err := n.Restore(l, random.Scope{}, m.tensors); err != nil {
			return nil, err
		}
	}
	return n.Stack, nil
}

func (m *Model) newPredictor(d compute.Device) (*predictor, error) {
	stack, err := m.Stack(d)
	if err != nil {
		return nil, err
	}
	return &predictor{stack: stack, pre: m.record.Preprocessing, arena: &compute.Arena{Device: d}}, nil
}

func (p *predictor) forward(ctx context.Context, q Query) error {
	in := p.pre.Width()
	if p.net == nil || p.layer != q.Layer {
		p.arena.Close()
		p.layer = q.Layer
		p.net = p.stack[:q.Layer+1].Inference(p.arena, in, 0)
	}
	get := func(inputs []float32, lo, hi int) error { return p.preprocess(q, inputs, q.first+lo, q.first+hi) }
	give := func(outputs []float32, row int) error { return put(q, q.first+row, outputs, len(outputs)) }
	return p.net.Each(ctx, q.Rows, get, give)
}

// preprocess sets inputs to a query's rows from lo to hi−1.
func (p *predictor) preprocess(q Query, inputs []float32, lo, hi int) error {
	raw, width := make([]float64, p.pre.Inputs()), p.pre.Width()
	for i := lo; i < hi; i++ {
		q.Get(raw, i)
		if err := p.pre.Apply(inputs[(i-lo)*width:], raw); err != nil {
			return fmt.Errorf("row %d: %w", i, err)
		}
	}
	return nil
}
