package hybridnet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Predict returns the classes' probabilities, or a regression's values, for each row of x.
// The rows are given before preprocessing, in the order of m.Columns or as m.Image's pixels.
func (m *Model) Predict(x mat.Matrix) (*mat.Dense, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	return m.apply(Output, x, m.core.last().Task.convert)
}

// Features returns a layer's outputs for rows as Predict takes them. Those of
// [Output] are the logits, or the standardised targets.
func (m *Model) Features(layer int, x mat.Matrix) (*mat.Dense, error) {
	return m.apply(layer, x, func(dst []float64, outputs []float32) {
		for j, y := range outputs {
			dst[j] = float64(y)
		}
	})
}

func (m *Model) apply(layer int, x mat.Matrix, convert func(dst []float64, outputs []float32)) (*mat.Dense, error) {
	layer, err := m.layer(layer)
	if err != nil {
		return nil, err
	}
	if byValue(x) == nil {
		return nil, errors.New("hybridnet: the matrix of rows is nil")
	}
	rows, cols := x.Dims()
	if want := m.core.Preprocessing.Inputs(); cols != want || rows == 0 {
		return nil, fmt.Errorf("hybridnet: the matrix is %d×%d, but the model takes rows of %d values",
			rows, cols, want)
	}
	result, dense := mat.NewDense(rows, m.core.layers[layer].Outputs, nil), linalg.AsDense(x)
	err = m.core.forward(context.Background(), layer, rows,
		func(dst []float64, i int) { copy(dst, dense.RawRowView(i)) },
		func(i int, outputs []float32) { convert(result.RawRowView(i), outputs) })
	if err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	return result, nil
}

// predictor is a model ready to run up to one of its layers.
type predictor struct {
	*network
	layer int
	arena *compute.Arena
	net   *nn.Inference
}

func (c *core) newPredictor(d compute.Device) (*predictor, error) {
	n := newNetwork(d, c.last().Schema, c.Preprocessing)
	for _, l := range c.layers {
		if err := n.restore(l, random.Scope{}, c.tensors); err != nil {
			return nil, err
		}
	}
	return &predictor{network: n, arena: &compute.Arena{Device: d}}, nil
}

// forward gets raw rows, several at once, and puts a layer's outputs for each.
// A model keeps nothing on a GPU between calls, since nothing closes a model.
func (c *core) forward(ctx context.Context, layer, rows int, get func(dst []float64, i int), put func(
	i int, outputs []float32,
)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	d, err := c.predictionGPU(rows)
	p := c.predictor
	switch {
	case err != nil:
	case d != nil:
		defer d.Close()
		p, err = c.newPredictor(d)
		if err == nil {
			err = p.forward(ctx, layer, rows, get, put)
		}
		if errors.Is(err, compute.ErrMemory) {
			err = fmt.Errorf("%w; %s", err, offTheCard)
		}
		return err
	case p == nil:
		d, err = cpu.Open(0)
		if err == nil {
			p, err = c.newPredictor(d)
		}
		c.predictor = p
	}
	if err != nil {
		return err
	}
	return p.forward(ctx, layer, rows, get, put)
}

func (p *predictor) forward(ctx context.Context, layer, rows int, get func(dst []float64, i int), put func(
	i int, outputs []float32,
)) error {
	if p.net == nil || p.layer != layer {
		p.arena.Close()
		p.layer, p.net = layer, p.stack[:layer+1].Inference(p.arena, p.pre.Width(), 0)
	}
	in, out := p.pre.Width(), p.net.Outputs()
	return p.net.Each(ctx, rows, func(inputs []float32, lo, hi int) error {
		raw := make([]float64, p.pre.Inputs())
		for i := lo; i < hi; i++ {
			get(raw, i)
			if err := p.pre.Apply(inputs[(i-lo)*in:], raw); err != nil {
				return fmt.Errorf("row %d: %w", i, err)
			}
		}
		return nil
	}, func(outputs []float32, lo, hi int) error {
		if at := slices.IndexFunc(outputs, func(y float32) bool { return !nn.Finite(float64(y)) }); at >= 0 {
			return fmt.Errorf("row %d gives outputs that are not finite; it lies too far from the training rows, "+
				"so check its units", lo+at/out)
		}
		for i := lo; i < hi; i++ {
			put(i, outputs[(i-lo)*out:][:out])
		}
		return nil
	})
}
