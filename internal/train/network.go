package train

import (
	"fmt"
	"maps"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
)

// A Network is a model's layers on a device. It is built from the bottom up.
type Network struct {
	Layers []Layer
	Stack  nn.Stack

	d         compute.Device
	pre       *data.Preprocessor
	shape     compute.Image // of the top layer's outputs
	scopes    []random.Scope
	landmarks safetensors.Map // as rows before preprocessing
}

// NewNetwork returns a network with no layers.
func NewNetwork(d compute.Device, schema data.Schema, pre *data.Preprocessor) *Network {
	return &Network{d: d, pre: pre, shape: InputShape(schema, pre), landmarks: safetensors.Map{}}
}

// push places a layer on top, with its tensors at zero.
func (n *Network) push(layer Layer, scope random.Scope) nn.Layer {
	l := layer.Settings.Build(n.shape, scope)
	nn.Place(n.d, l)
	// A constant layer is as good as frozen, and can join the kept prefix.
	level := nn.Level{Layer: l, Learn: !layer.Frozen && !nn.Constant(l)}
	if count := nn.Landmarks(l); count > 0 {
		level.Anchors = n.d.Alloc(count, n.pre.Width())
	}
	n.shape = nn.ShapeOf(l)
	n.Layers = append(n.Layers, layer)
	n.Stack = append(n.Stack, level)
	n.scopes = append(n.scopes, scope)
	return l
}

// Restore places a layer that has been trained on top.
func (n *Network) Restore(layer Layer, scope random.Scope, from safetensors.Source) error {
	i := len(n.Stack)
	for _, t := range n.push(layer, scope).Tensors() {
		if err := fill(n.d, t.Value, from, TensorName(i, t.Name)); err != nil {
			return err
		}
	}
	return n.restoreLandmarks(i, from)
}

// setLandmarks gives a layer its landmarks, if it has any. It keeps the raw rows, which must not change.
func (n *Network) setLandmarks(layer int, raw []float64) error {
	dst := n.Stack[layer].Anchors
	if !dst.Present() {
		return nil
	}
	if len(raw) != dst.Rows*n.pre.Inputs() {
		return fmt.Errorf("%w: the landmarks do not fit the model", safetensors.ErrDamaged)
	}
	x, err := n.upload(n.d, raw)
	if err != nil {
		return err
	}
	n.d.Copy(dst, x)
	n.d.Free(x)
	n.landmarks[TensorName(layer, nn.LandmarksName)] = safetensors.Exactly(dst.Rows, n.pre.Inputs(), raw)
	return nil
}

// restoreLandmarks gives a layer the landmarks that a source has for it.
func (n *Network) restoreLandmarks(layer int, from safetensors.Source) error {
	if !n.Stack[layer].Anchors.Present() {
		return nil
	}
	rows, err := from(TensorName(layer, nn.LandmarksName))
	if err != nil {
		return err
	}
	return n.setLandmarks(layer, rows.Float64s())
}

// upload preprocesses raw rows into a new matrix.
func (n *Network) upload(d compute.Device, raw []float64) (compute.Matrix, error) {
	in, width := n.pre.Inputs(), n.pre.Width()
	rows := len(raw) / in
	values := make([]float32, rows*width)
	for i := range rows {
		if err := n.pre.Apply(values[i*width:], raw[i*in:][:in]); err != nil {
			return compute.Matrix{}, fmt.Errorf("row %d: %w", i, err)
		}
	}
	return compute.Upload(d, rows, width, values), nil
}

// changing returns the tensors that training may change, by the names that files give them.
func (n *Network) changing() map[string]compute.Matrix {
	matrices := map[string]compute.Matrix{}
	thawed := false
	for i, level := range n.Stack {
		thawed = thawed || level.Learn
		for _, t := range level.Tensors() {
			if level.Learn && t.Learnable || thawed && t.Derived {
				matrices[TensorName(i, t.Name)] = t.Value
			}
		}
	}
	return matrices
}

// download returns all that a file holds of the layers.
func (n *Network) download() (safetensors.Map, error) {
	tensors := maps.Clone(n.landmarks)
	for i, level := range n.Stack {
		for _, t := range level.Tensors() {
			values, err := compute.Download(n.d, t.Value)
			if err != nil {
				return nil, err
			}
			tensors[TensorName(i, t.Name)] = safetensors.Tensor{Rows: t.Rows, Cols: t.Cols, Floats: values}
		}
	}
	return tensors, nil
}

// fill sets a matrix from a stored tensor.
func fill(d compute.Device, dst compute.Matrix, from safetensors.Source, name string) error {
	t, err := from(name)
	if err != nil {
		return err
	}
	if t.Rows != dst.Rows || len(t.Floats) != dst.Rows*dst.Cols {
		return fmt.Errorf("%w: %s does not fit the model", safetensors.ErrDamaged, name)
	}
	d.Write(dst, t.Floats)
	return nil
}
