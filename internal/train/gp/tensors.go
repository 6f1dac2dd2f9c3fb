package gp

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// A process's file has two sorts of tensors. Those for its user have plain names, and are in natural units.
// Those from which it is opened again have names that begin with posteriorPrefix.
const posteriorPrefix = "posterior."

// The places of a part's numbers in its tensor "numbers".
const (
	methodAt = iota
	shapeAt  // −1 if the kernel is not radial
	amplitudeAt
	noiseRatioAt
	ridgeAt
	evidenceAt
	variesAt
	guardedAt
	guardUsualAt
	numbers
)

func tensorOf(m cpu.Dense) safetensors.Tensor {
	if m.Stride != m.Cols {
		m = m.Clone()
	}
	return safetensors.Tensor{Rows: m.Rows, Cols: m.Cols, Doubles: m.Data[:m.Rows*m.Cols]}
}

// Tensors returns all that a file holds of p. They must not be changed.
func (p *Process) Tensors(l Labels) safetensors.Map {
	tensors := safetensors.Map{posteriorPrefix + "link": tensorOf(row(p.link[:]))}
	for name, m := range p.Learned(l) {
		tensors[name] = tensorOf(m)
	}
	for i, part := range p.parts {
		part.save(tensors, fmt.Sprintf("%s%d.", posteriorPrefix, i))
	}
	return tensors
}

func (p *part) save(to safetensors.Map, prefix string) {
	put := func(name string, m cpu.Dense) {
		if m.Rows*m.Cols > 0 {
			to[prefix+name] = tensorOf(m)
		}
	}
	values := make([]float64, numbers)
	values[methodAt], values[shapeAt] = float64(p.method), -1
	values[amplitudeAt], values[noiseRatioAt] = p.amplitude, p.noise
	values[ridgeAt], values[evidenceAt] = p.ridge, p.logEvidence
	if r, ok := p.covariance.(radial); ok {
		values[shapeAt] = float64(r.shape)
		put("weights", row(r.lengthsAt(p.weights)))
	} else {
		put("weights", row(p.weights))
	}
	if p.variation != nil {
		values[variesAt] = 1
		p.variation.save(to, prefix+"variation.")
	}
	if p.guard != nil {
		values[guardedAt], values[guardUsualAt] = 1, p.guard.usual
		p.guard.save(to, prefix+"guard.")
	}
	put("numbers", row(values))
	put("means", row(p.means))
	put("scales", row(p.scales))
	put("nugget", row(p.nugget))
	put("coefficients", p.coefficients)
	to[prefix+"points"] = safetensors.Exactly(p.points.Rows, p.points.Cols, p.points.Clone().Data)
	var triangle []float64
	for i := range p.inner.Rows {
		triangle = append(triangle, p.inner.Row(i)[i:]...)
	}
	put("factor", row(triangle))
}

// reader takes tensors from a source, and keeps the first error.
type reader struct {
	from safetensors.Source
	err  error
}

// anySize is a number of rows or columns that is not known beforehand.
const anySize = -1

// read returns a tensor of the given shape, or after an error an empty one.
func (r *reader) read(name string, rows, cols int) cpu.Dense {
	if r.err != nil || cols == 0 {
		return cpu.Dense{}
	}
	t, err := r.from(name)
	if err != nil {
		r.err = err
		return cpu.Dense{}
	}
	r.require(t.Rows*t.Cols > 0 && (rows == anySize || t.Rows == rows) && (cols == anySize || t.Cols == cols), name)
	if r.err != nil {
		return cpu.Dense{}
	}
	return cpu.Dense{Rows: t.Rows, Cols: t.Cols, Stride: t.Cols, Data: t.Float64s()}
}

func (r *reader) require(fits bool, name string) {
	if r.err == nil && !fits {
		r.err = fmt.Errorf("%w: the Gaussian process's %s does not fit the model", safetensors.ErrDamaged, name)
	}
}

// Sizes are those of a process: its inputs and outputs, and the inputs of any layers below it.
type Sizes struct{ Inputs, Outputs, Below int }

// Open is the inverse of [Process.Tensors], given the kernel of the Problem.
func Open(k kernel.Kernel, s Sizes, from safetensors.Source) (*Process, error) {
	p, r := &Process{kernel: k}, &reader{from: from}
	copy(p.link[:], r.read(posteriorPrefix+"link", 1, len(p.link)).Data)
	for first := 0; first < s.Outputs && r.err == nil; {
		prefix := fmt.Sprintf("%s%d.", posteriorPrefix, len(p.parts))
		part, values := r.part(prefix, k, s.Inputs)
		if values[variesAt] != 0 {
			part.variation, _ = r.part(prefix+"variation.", variationKernel, s.Inputs+1)
			r.require(part.outputs() == 1 && part.variation.outputs() == 1, "variation")
		}
		if values[guardedAt] != 0 {
			plain, _ := r.part(prefix+"guard.", kernel.Kernel{}, s.Below)
			part.guard = &guard{plain, values[guardUsualAt]}
			r.require(plain.outputs() == part.outputs(), "guard")
		}
		part.first = first
		first += part.outputs()
		r.require(first <= s.Outputs, "means")
		p.parts = append(p.parts, part)
	}
	if r.err != nil {
		return nil, r.err
	}
	return p, nil
}

// part returns a part without its variation or guard, and its numbers.
func (r *reader) part(prefix string, k kernel.Kernel, inputs int) (*part, []float64) {
	values := make([]float64, numbers)
	copy(values, r.read(prefix+"numbers", 1, numbers).Data)
	p := &part{
		method: Method(values[methodAt]), amplitude: values[amplitudeAt], noise: values[noiseRatioAt],
		ridge: values[ridgeAt], logEvidence: values[evidenceAt],
		means: r.read(prefix+"means", 1, anySize).Data,
	}
	p.scales = r.read(prefix+"scales", 1, p.outputs()).Data
	shape, basis := compute.Shape(values[shapeAt]), inputs
	if IsLinear(k) {
		r.require(p.method == AmongWeights, "method")
		p.points = r.read(prefix+"points", 1, inputs)
	} else {
		r.require(p.method == Exact || p.method == OnLandmarks, "method")
		p.points = r.read(prefix+"points", anySize, inputs)
		basis = p.points.Rows
		p.nugget = r.read(prefix+"nugget", 1, basis).Data
	}
	switch shapes := shapesOf(k); {
	case shapes != nil:
		r.require(slices.Contains(shapes, shape), "kernel")
		p.covariance, p.weights = radial{shape, r.read(prefix+"weights", 1, inputs).Data}, []float64{0}
	case !IsLinear(k):
		g := newGeneral(k, inputs)
		p.covariance, p.weights = g, r.read(prefix+"weights", 1, len(kernel.Starts(g.kernel.Weights(inputs)))).Data
	}
	p.coefficients = r.read(prefix+"coefficients", basis, p.outputs())
	if p.method != Exact {
		p.inner = unpack(r.read(prefix+"factor", 1, basis*(basis+1)/2).Data, basis)
	}
	return p, values
}

// unpack returns the triangle of order n whose rows are given one after another, or an empty one if none are.
func unpack(triangle []float64, n int) linalg.Upper {
	if len(triangle) == 0 {
		return linalg.Upper{}
	}
	u := newSquare(n)
	for i := range n {
		triangle = triangle[copy(u.Row(i)[i:], triangle):]
	}
	return linalg.Upper{Dense: u}
}
