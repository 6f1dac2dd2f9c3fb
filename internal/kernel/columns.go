package kernel

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Columns is a kernel on some of the inputs, each multiplied by its scale. Adapting it
// turns Names into Indices and OwnUnits into Scales, after which only those two count.
type Columns struct {
	Kernel   Kernel
	Names    []string
	Indices  []int
	OwnUnits bool
	Scales   []float64
}

// inOwnUnits returns k within a Columns that gives it the data's own units. The blank is a kernels.Columns.
func inOwnUnits(k Kernel, blank Evaluator) Kernel {
	return Kernel{Family: Columns{Kernel: k, OwnUnits: true}, Name: k.Name, publicType: reflect.TypeOf(blank)}
}

// rescaled reports whether some inputs are anything but the data's own values.
func rescaled(inputs []Input) bool {
	return slices.ContainsFunc(inputs, func(in Input) bool { return in.Unit != 1 || in.Bent || in.Derived })
}

// InOwnUnits returns those of a table's inputs that k takes in the data's own units. They must not be bent.
func (k Kernel) InOwnUnits(inputs []Input) (taken []Input) {
	c, isColumns := k.Family.(Columns)
	if isColumns {
		indices, err := c.choose(inputs)
		if err != nil {
			return nil // Adapt will report it
		}
		inputs = pick(inputs, indices)
	}
	if c.OwnUnits || k.Traits().ownUnits {
		return inputs
	}
	for _, part := range k.parts() {
		taken = append(taken, part.InOwnUnits(inputs)...)
	}
	return taken
}

// ByColumn reports whether k's settings speak of the inputs' places or units, so that a map of them would mislead it.
func (k Kernel) ByColumn() bool {
	return slices.ContainsFunc(k.within(), func(part Kernel) bool {
		_, isColumns := part.Family.(Columns)
		return isColumns || part.Traits().ownUnits
	})
}

func pick[T any](all []T, indices []int) []T {
	picked := make([]T, len(indices))
	for at, i := range indices {
		picked[at] = all[i]
	}
	return picked
}

func (k Columns) parts() []Kernel { return []Kernel{k.Kernel} }

func (k Columns) withParts(parts []Kernel) Family {
	k.Kernel = parts[0]
	return k
}

func (k Columns) resolve() (Family, error) {
	for _, i := range k.Indices {
		if i < 0 {
			return nil, fmt.Errorf("its Indices have %d; the inputs are numbered from 0", i)
		}
	}
	for _, scale := range k.Scales {
		if !(math.Abs(scale) <= math.MaxFloat32) || scale < 0 && k.Kernel.Traits().NeedsNonNegative {
			return nil, fmt.Errorf("its Scales have %v; give numbers that fit a float32, and for χ² none under 0", scale)
		}
	}
	return k, nil
}

func (k Columns) traits() Traits { return traitsOf(k.parts()) }

// width returns how many of so many inputs the kernel within sees.
func (k Columns) width(inputs int) int {
	if k.Indices == nil {
		return inputs
	}
	return len(k.Indices)
}

func (k Columns) fits(inputs int) error {
	if k.Indices == nil && (k.Names != nil || k.OwnUnits) {
		return nil // how many it takes is not yet known
	}
	if err := k.checkIndices(inputs); err != nil {
		return err
	}
	return k.Kernel.Fits(k.width(inputs))
}

func (k Columns) checkIndices(inputs int) error {
	if k.Indices != nil && slices.Max(k.Indices) >= inputs {
		return fmt.Errorf("its Indices have %d, but there are %d inputs, numbered from 0", slices.Max(k.Indices), inputs)
	}
	if k.Scales != nil && len(k.Scales) != k.width(inputs) {
		return fmt.Errorf("it has %d Scales for %d inputs; give one for each", len(k.Scales), k.width(inputs))
	}
	return nil
}

// choose returns the indices of those of a table's inputs that k takes.
func (k Columns) choose(inputs []Input) (indices []int, err error) {
	if k.Names == nil && k.Indices != nil {
		return k.Indices, Columns{Indices: k.Indices}.checkIndices(len(inputs))
	}
	add := func(wanted func(Input) bool) {
		for i, in := range inputs {
			if wanted(in) {
				indices = append(indices, i)
			}
		}
	}
	if k.Names == nil {
		add(func(in Input) bool { return !in.Derived || !k.OwnUnits })
	}
	for _, name := range k.Names {
		before := len(indices)
		add(func(in Input) bool { return in.Name == name && !in.Derived })
		if len(indices) == before {
			return nil, fmt.Errorf("no input is from a column named %q; there are %s", name, namesOf(inputs))
		}
	}
	if len(indices) == 0 {
		return nil, errors.New("none of its inputs is a column's own value, so they have no units")
	}
	return indices, nil
}

// namesOf lists the first of some inputs' columns.
func namesOf(inputs []Input) string {
	const most = 20
	var names []string
	for _, in := range inputs {
		names = append(names, in.Name)
	}
	names = slices.Compact(names)
	if len(names) > most {
		return fmt.Sprintf("%q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%q", names)
}

func (k Columns) adapt(s Sample) (_ Family, err error) {
	inputs := s.Rows.RawMatrix().Cols
	switch {
	case s.Channels > 1:
		return nil, errors.New("columns and their units need whole rows; leave out PerMap or PerColumn")
	case s.Table.Inputs != nil:
		k, s.Table.Inputs, err = k.onTable(s.Table.Inputs)
	case k.Names != nil && k.Indices == nil:
		err = errors.New("its inputs have no names, since they are not a table's own columns; give it Indices")
	case k.OwnUnits && k.Scales == nil && s.Table.Columns != nil:
		err = errors.New("its inputs have no units, since they are not a table's own columns; leave out OwnUnits")
	}
	if err == nil {
		err = k.checkIndices(inputs)
	}
	if err != nil {
		return nil, err
	}
	s.Rows = k.selection(inputs).apply(s.Rows)
	k.Kernel, err = k.Kernel.Adapt(s)
	return k, err
}

// onTable returns k with its Indices and Scales, and the inputs as the kernel within sees them.
func (k Columns) onTable(inputs []Input) (_ Columns, chosen []Input, err error) {
	k.OwnUnits = k.OwnUnits || k.Kernel.Traits().ownUnits && k.Scales == nil
	k.Indices, err = k.choose(inputs)
	if err != nil {
		return k, nil, err
	}
	chosen = pick(inputs, k.Indices)
	if k.OwnUnits {
		k.Scales = nil
	}
	for i, in := range chosen {
		switch {
		case k.OwnUnits && in.Bent:
			return k, nil, fmt.Errorf("the preprocessing that this stage inherits does not keep the units of %q; "+
				"use the kernel in the first stage, or give that stage's Split the Scaling datasets.Standard", in.Name)
		case k.OwnUnits:
			k.Scales = append(k.Scales, in.Unit)
			chosen[i].Unit, chosen[i].Derived = 1, false
		case i < len(k.Scales) && k.Scales[i] != 0:
			chosen[i].Unit /= k.Scales[i]
		}
	}
	return k, chosen, nil
}

func (k Columns) weights(inputs int) []Weight { return k.Kernel.Weights(k.width(inputs)) }

func (k Columns) onHost(s hostSetting) Host {
	return columnsHost{k.Kernel.OnHost(s.cpu, k.width(s.inputs), s.weights), k.selection(s.inputs)}
}

func (k Columns) onDevice(d compute.Device, s deviceSetting) Op {
	chosen, inner := k.selection(s.Inputs), s.Sizes
	inner.Inputs = len(chosen)
	values := make([]float32, s.Inputs*inner.Inputs)
	for at, c := range chosen {
		values[c.index*inner.Inputs+at] = float32(c.scale)
	}
	return &columnsOp{
		d: d, inner: k.Kernel.partOnDevice(d, inner, s.params), choice: compute.Upload(d, s.Inputs, inner.Inputs, values),
		x: d.Alloc(s.Rows, inner.Inputs), l: d.Alloc(s.Landmarks, inner.Inputs), sides: newSides(d, inner),
	}
}

// spectrum has the frequencies of the kernel within, times the scales, and is zero in the other inputs.
func (k Columns) spectrum(float64) (Spectrum, error) {
	spectra, err := spectraOf(k.parts())
	if err != nil {
		return Spectrum{}, err
	}
	draw := func(w []float64, rng *random.Stream) {
		own := make([]float64, k.width(len(w)))
		spectra[0].add(own, rng)
		k.selection(len(w)).addBack(w, own)
	}
	return Spectrum{Variance: spectra[0].Variance, Draw: draw}, nil
}

// selection is the linear map from all the inputs to those of the kernel within.
type selection []scaledInput

// scaledInput is an input times a number.
type scaledInput struct {
	index int
	scale float64
}

func (k Columns) selection(inputs int) selection {
	chosen := make(selection, k.width(inputs))
	for at := range chosen {
		chosen[at] = scaledInput{at, 1}
		if k.Indices != nil {
			chosen[at].index = k.Indices[at]
		}
		if k.Scales != nil {
			chosen[at].scale = k.Scales[at]
		}
	}
	return chosen
}

func (s selection) apply(x *mat.Dense) *mat.Dense {
	y := mat.NewDense(x.RawMatrix().Rows, len(s), nil)
	y.Apply(func(i, at int, _ float64) float64 { return s[at].scale * x.At(i, s[at].index) }, y)
	return y
}

// addBack adds what the map's transpose makes of a row to dst.
func (s selection) addBack(dst, row []float64) {
	for at, c := range s {
		dst[c.index] += c.scale * row[at]
	}
}

// columnsHost is a Host with a selection before it.
type columnsHost struct {
	inner  Host
	chosen selection
}

func (h columnsHost) Against(y *mat.Dense) func(x *mat.Dense) *mat.Dense {
	gram := h.inner.Against(h.chosen.apply(y))
	return func(x *mat.Dense) *mat.Dense { return gram(h.chosen.apply(x)) }
}

func (h columnsHost) Diagonal(dst []float64, x *mat.Dense) { h.inner.Diagonal(dst, h.chosen.apply(x)) }

func (h columnsHost) Backward(sum Gradient, g, x, y *mat.Dense) {
	x, y = h.chosen.apply(x), h.chosen.apply(y)
	inner := Gradient{Weights: sum.Weights}
	if sum.X != nil {
		inner.X = zerosLike(x)
	}
	if sum.Y != nil {
		inner.Y = zerosLike(y)
	}
	h.inner.Backward(inner, g, x, y)
	h.addBack(sum.X, inner.X)
	h.addBack(sum.Y, inner.Y)
}

func (h columnsHost) addBack(dst, grad *mat.Dense) {
	for i := 0; dst != nil && i < dst.RawMatrix().Rows; i++ {
		h.chosen.addBack(dst.RawRowView(i), grad.RawRowView(i))
	}
}

// columnsOp is an Op with a selection before it, as a product.
type columnsOp struct {
	d      compute.Device
	inner  Op
	choice compute.Matrix // a row for each input, and a column for each that is chosen
	x, l   compute.Matrix // both sides, as the kernel within sees them
	sides                 // their gradients
}

func (o *columnsOp) SetLandmarks(l compute.Matrix) {
	o.d.Product(compute.Product{C: o.l, A: l, B: o.choice})
	o.inner.SetLandmarks(o.l)
}

func (o *columnsOp) Forward(x compute.Matrix) compute.Matrix {
	o.d.Product(compute.Product{C: o.x.Top(x.Rows), A: x, B: o.choice})
	return o.inner.Forward(o.x.Top(x.Rows))
}

func (o *columnsOp) Backward(dx, dl, dk compute.Matrix) {
	o.inner.Backward(o.dx.Top(dk.Rows), o.dl, dk)
	if dx.Present() {
		o.d.Product(compute.Product{C: dx, A: o.dx.Top(dk.Rows), B: o.choice, TransB: true})
	}
	if dl.Present() {
		o.d.Product(compute.Product{C: dl, A: o.dl, B: o.choice, TransB: true})
	}
}
