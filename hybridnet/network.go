package hybridnet

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
)

// network is a model's layers on a device. It is built from the bottom up.
type network struct {
	d      compute.Device
	pre    *data.Preprocessor
	shape  compute.Image // of the top layer's outputs
	layers []LayerInfo
	stack  nn.Stack
	scopes []random.Scope
	raw    tensorMap // the landmarks, before preprocessing
}

func newNetwork(d compute.Device, schema data.Schema, pre *data.Preprocessor) *network {
	return &network{d: d, pre: pre, shape: inputShape(schema, pre), raw: tensorMap{}}
}

// push places a layer on top, with its tensors at zero.
func (n *network) push(info LayerInfo, scope random.Scope) nn.Layer {
	l := info.Layer.build(n.shape, scope)
	n.shape = nn.ShapeOf(l)
	nn.Place(n.d, l)
	// A constant layer is as good as frozen, and can join the kept prefix.
	level := nn.Level{Layer: l, Learn: !info.Frozen && !nn.Constant(l)}
	if count := nn.Landmarks(l); count > 0 {
		level.Anchors = n.d.Alloc(count, n.pre.Width())
	}
	n.layers, n.stack, n.scopes = append(n.layers, info), append(n.stack, level), append(n.scopes, scope)
	return l
}

// anchor gives a layer its landmarks, if it has any. It keeps the raw rows, which must not change.
func (n *network) anchor(layer int, raw []float64) error {
	anchors := n.stack[layer].Anchors
	if !anchors.Present() {
		return nil
	}
	if len(raw) != anchors.Rows*n.pre.Inputs() {
		return fmt.Errorf("%w: the landmarks do not fit the model", ErrDamaged)
	}
	x, err := n.upload(n.d, raw)
	if err != nil {
		return err
	}
	n.d.Copy(anchors, x)
	n.d.Free(x)
	n.raw[tensorName(layer, nn.LandmarksName)] = safetensors.Exactly(anchors.Rows, n.pre.Inputs(), raw)
	return nil
}

// reanchor gives a layer the landmarks that a source has for it.
func (n *network) reanchor(layer int, from tensorSource) error {
	if !n.stack[layer].Anchors.Present() {
		return nil
	}
	rows, err := from(tensorName(layer, nn.LandmarksName))
	if err != nil {
		return err
	}
	return n.anchor(layer, rows.Float64s())
}

// restore pushes a layer that has been trained.
func (n *network) restore(info LayerInfo, scope random.Scope, from tensorSource) error {
	i := len(n.stack)
	for _, t := range n.push(info, scope).Tensors() {
		if err := fill(n.d, t.Value, from, tensorName(i, t.Name)); err != nil {
			return err
		}
	}
	return n.reanchor(i, from)
}

// fill sets a matrix from a stored tensor.
func fill(d compute.Device, dst compute.Matrix, from tensorSource, name string) error {
	t, err := from(name)
	if err != nil {
		return err
	}
	if t.Rows != dst.Rows || len(t.Floats) != dst.Rows*dst.Cols {
		return fmt.Errorf("%w: %s does not fit the model", ErrDamaged, name)
	}
	d.Write(dst, t.Floats)
	return nil
}

// upload preprocesses raw rows into a new matrix.
func (n *network) upload(d compute.Device, raw []float64) (compute.Matrix, error) {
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

// matrices returns the layers' tensors by the names that files give them; all, or those that training may change.
func (n *network) matrices(changing bool) map[string]compute.Matrix {
	all, thawed := map[string]compute.Matrix{}, false
	for i, level := range n.stack {
		thawed = thawed || level.Learn
		for _, t := range level.Tensors() {
			if !changing || level.Learn && t.Learnable || thawed && t.Derived {
				all[tensorName(i, t.Name)] = t.Value
			}
		}
	}
	return all
}

// download returns all that a file holds of the layers.
func (n *network) download() (tensorMap, error) {
	tensors := maps.Clone(n.raw)
	return tensors, tensors.download(n.d, "", n.matrices(false))
}

func (m tensorMap) download(d compute.Device, prefix string, matrices map[string]compute.Matrix) error {
	for name, matrix := range matrices {
		values, err := compute.Download(d, matrix)
		if err != nil {
			return err
		}
		m[prefix+name] = safetensors.Tensor{Rows: matrix.Rows, Cols: matrix.Cols, Floats: values}
	}
	return nil
}

func (m tensorMap) digest() string {
	h := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(m)) {
		_, _ = fmt.Fprintln(h, name, m[name].Rows, m[name].Cols) // a hash never fails
		_, _ = m[name].WriteTo(h)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}
