package hybridnet

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/data"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/random"
	"github.com/hybridnet-go/lab/internal/safetensors"
)

const landmarksName = "landmarks"

// network is a model's layers on a device. It is built from the bottom up.
type network struct {
	d      compute.Device
	pre    *data.Preprocessor
	layers []LayerInfo
	stack  nn.Stack
	raw    tensorMap // the landmarks, before preprocessing
}

func newNetwork(d compute.Device, pre *data.Preprocessor) *network {
	return &network{d: d, pre: pre, raw: tensorMap{}}
}

// width is that of the top layer's outputs.
func (n *network) width() int {
	if len(n.stack) == 0 {
		return n.pre.Width()
	}
	return n.stack[len(n.stack)-1].Outputs()
}

// push places a layer on top, with its tensors at zero. It asks for landmarks only if the layer has any.
func (n *network) push(info LayerInfo, scope random.Scope, landmarks func(count int) (safetensors.Tensor, error)) (nn.Level, error) {
	built := info.Layer.build(n.width(), scope)
	// A layer whose tensors are all fixed is as good as frozen, and can join the kept prefix.
	level := nn.Level{Layer: built, Learn: !info.Frozen && (nn.Learns(built) || len(built.Tensors()) == 0)}
	nn.Place(n.d, built)
	if a, ok := built.(nn.Anchored); ok {
		rows, err := landmarks(a.Landmarks())
		if err != nil {
			return level, err
		}
		if level.Anchors, err = n.upload(rows); err != nil {
			return level, err
		}
		n.raw[tensorName(len(n.stack), landmarksName)] = rows
	}
	n.layers, n.stack = append(n.layers, info), append(n.stack, level)
	return level, nil
}

// restore pushes a layer that has been trained.
func (n *network) restore(info LayerInfo, scope random.Scope, from tensorSource) error {
	i := len(n.stack)
	level, err := n.push(info, scope, func(int) (safetensors.Tensor, error) { return from(tensorName(i, landmarksName)) })
	if err != nil {
		return err
	}
	for _, t := range level.Tensors() {
		if err := fill(n.d, t.Value, from, tensorName(i, t.Name)); err != nil {
			return err
		}
	}
	return nil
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
func (n *network) upload(rows safetensors.Tensor) (compute.Matrix, error) {
	width := n.pre.Width()
	values := make([]float32, rows.Rows*width)
	for i := range rows.Rows {
		if err := n.pre.Apply(values[i*width:], rows.Floats[i*rows.Cols:][:rows.Cols]); err != nil {
			return compute.Matrix{}, err
		}
	}
	return compute.Upload(n.d, rows.Rows, width, values), nil
}

// matrices returns the layers' tensors by the names that files give them; all, or those that are learning.
func (n *network) matrices(learning bool) map[string]compute.Matrix {
	all := map[string]compute.Matrix{}
	for i, level := range n.stack {
		for _, t := range level.Tensors() {
			if !learning || level.Learn && t.Learnable {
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
