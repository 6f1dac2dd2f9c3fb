package kernel

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Sum is k₀ + k₁ + ….
type Sum []Kernel

func (k Sum) parts() []Kernel               { return k }
func (Sum) withParts(parts []Kernel) Family { return Sum(parts) }
func (k Sum) resolve() (Family, error)      { return k, checkParts(k) }
func (k Sum) traits() Traits                { return traitsOf(k) }
func (k Sum) weights(inputs int) []Weight   { return weightsOf(k, inputs) }
func (k Sum) onHost(s hostSetting) Host     { return newCombinedHost(k, s, false) }

func (k Sum) onDevice(d compute.Device, s deviceSetting) Op { return newCombinedOp(d, k, s, false) }

// spectrum is a mixture of the terms', each in proportion to its variance.
func (k Sum) spectrum(float64) (Spectrum, error) {
	spectra, err := spectraOf(k)
	var total float64
	for _, s := range spectra {
		total += s.Variance
	}
	draw := func(w []float64, rng *random.Stream) {
		term, left := 0, total*rng.Float64()
		for ; term < len(spectra)-1 && left >= spectra[term].Variance; term++ {
			left -= spectra[term].Variance
		}
		spectra[term].add(w, rng)
	}
	return Spectrum{Variance: total, Draw: draw}, err
}

// learningAll multiplies each term that has no amplitude by one. They start at equal shares of 1.
func (k Sum) learningAll() Family {
	terms := slices.Clone(k)
	for i, term := range terms {
		if !term.Traits().hasAmplitude {
			amplitude := Kernel{Family: Amplitude{Value: 1 / float64(len(k))}}
			terms[i] = Kernel{Family: Product{term, amplitude}, Name: term.Name, verbatim: term.Public()}
		}
	}
	return terms
}

// Product is k₀·k₁·….
type Product []Kernel

func (k Product) parts() []Kernel               { return k }
func (Product) withParts(parts []Kernel) Family { return Product(parts) }
func (k Product) resolve() (Family, error)      { return k, checkParts(k) }
func (k Product) traits() Traits                { return traitsOf(k) }
func (k Product) weights(inputs int) []Weight   { return weightsOf(k, inputs) }
func (k Product) onHost(s hostSetting) Host     { return newCombinedHost(k, s, true) }

func (k Product) onDevice(d compute.Device, s deviceSetting) Op { return newCombinedOp(d, k, s, true) }

// spectrum is the convolution of the factors', so a frequency is the sum of one of each.
func (k Product) spectrum(float64) (Spectrum, error) {
	spectra, err := spectraOf(k)
	variance := 1.0
	for _, s := range spectra {
		variance *= s.Variance
	}
	draw := func(w []float64, rng *random.Stream) {
		for _, s := range spectra {
			s.add(w, rng)
		}
	}
	return Spectrum{Variance: variance, Draw: draw}, err
}

// mostParts bounds the kernels of one sum or product.
const mostParts = 1024

func checkParts(parts []Kernel) error {
	if len(parts) == 0 {
		return errors.New("it is empty; give it some kernels")
	}
	if len(parts) > mostParts {
		return fmt.Errorf("it has %d kernels, and the most is %d", len(parts), mostParts)
	}
	return nil
}

// traitsOf returns those of a kernel that is made of others.
func traitsOf(parts []Kernel) Traits {
	t := Traits{Far: alwaysFar, Parts: 1}
	for _, part := range parts {
		p := part.Traits()
		t.NeedsNonNegative = t.NeedsNonNegative || p.NeedsNonNegative
		t.Indefinite = t.Indefinite || p.Indefinite
		t.UserCode = t.UserCode || p.UserCode
		t.NoGradient = t.NoGradient || p.NoGradient
		t.hasAmplitude = t.hasAmplitude || p.hasAmplitude
		t.Parts += max(p.Parts, 1)
	}
	return t
}

// weightsOf returns the weights of some kernels, each with its kernel's number before its name.
func weightsOf(parts []Kernel, inputs int) (all []Weight) {
	for i, part := range parts {
		for _, w := range part.Weights(inputs) {
			w.Name = fmt.Sprintf("%d.%s", i, w.Name)
			all = append(all, w)
		}
	}
	return all
}

func spectraOf(parts []Kernel) ([]Spectrum, error) {
	spectra := make([]Spectrum, len(parts))
	for i, part := range parts {
		var err error
		spectra[i], err = part.Spectrum()
		if err != nil {
			return nil, fmt.Errorf("has no Fourier features, since within it %w", err)
		}
	}
	return spectra, nil
}

// combinedHost adds or multiplies kernels in float64.
type combinedHost struct {
	parts   []Host
	starts  []int // where each part's weights begin, and where the last one's end
	product bool
}

func newCombinedHost(parts []Kernel, s hostSetting, product bool) Host {
	h := combinedHost{starts: []int{0}, product: product}
	for i, part := range parts {
		end := h.starts[i] + len(Starts(part.Weights(s.inputs)))
		h.parts = append(h.parts, part.OnHost(s.cpu, s.inputs, s.weights[h.starts[i]:end]))
		h.starts = append(h.starts, end)
	}
	return h
}

// join adds more to dst, or multiplies dst by it.
func (h combinedHost) join(dst, more []float64) {
	if h.product {
		floats.Mul(dst, more)
	} else {
		floats.Add(dst, more)
	}
}

func (h combinedHost) Against(y *mat.Dense) func(x *mat.Dense) *mat.Dense {
	var grams []func(x *mat.Dense) *mat.Dense
	for _, part := range h.parts {
		grams = append(grams, part.Against(y))
	}
	return func(x *mat.Dense) *mat.Dense {
		k := grams[0](x)
		for _, gram := range grams[1:] {
			h.join(k.RawMatrix().Data, gram(x).RawMatrix().Data)
		}
		return k
	}
}

func (h combinedHost) Diagonal(dst []float64, x *mat.Dense) {
	h.parts[0].Diagonal(dst, x)
	more := make([]float64, len(dst))
	for _, part := range h.parts[1:] {
		part.Diagonal(more, x)
		h.join(dst, more)
	}
}

func (h combinedHost) Backward(sum Gradient, g, x, y *mat.Dense) {
	var factors []*mat.Dense
	for i := 0; h.product && i < len(h.parts); i++ {
		factors = append(factors, h.parts[i].Against(y)(x))
	}
	for i, part := range h.parts {
		own := Gradient{Weights: sum.Weights[h.starts[i]:h.starts[i+1]], X: sum.X, Y: sum.Y}
		if len(own.Weights) == 0 && sum.X == nil && sum.Y == nil {
			continue
		}
		dk := mat.DenseCopyOf(g)
		for j, factor := range factors {
			if j != i {
				dk.MulElem(dk, factor)
			}
		}
		part.Backward(own, dk, x, y)
	}
}

// combinedOp adds or multiplies kernels on a device.
type combinedOp struct {
	d       compute.Device
	parts   []Op
	needed  []bool // whether Backward has anything to do
	product bool
	values  []compute.Matrix // each part's, in the last Forward
	k, dk   compute.Matrix   // the result, and one part's gradient
	sides                    // one part's gradients
}

func newCombinedOp(d compute.Device, parts []Kernel, s deviceSetting, product bool) Op {
	o := &combinedOp{
		d: d, product: product, values: make([]compute.Matrix, len(parts)), k: s.pairs(d), sides: newSides(d, s.Sizes),
	}
	if s.Backward || s.Learn {
		o.dk = s.pairs(d)
	}
	params := s.params
	for _, part := range parts {
		count := len(part.Weights(s.Inputs))
		o.parts = append(o.parts, part.partOnDevice(d, s.Sizes, params[:count]))
		o.needed = append(o.needed, s.Backward || s.Learn && count > 0)
		params = params[count:]
	}
	return o
}

func (o *combinedOp) SetLandmarks(l compute.Matrix) {
	for _, part := range o.parts {
		part.SetLandmarks(l)
	}
}

func (o *combinedOp) Forward(x compute.Matrix) compute.Matrix {
	for i, part := range o.parts {
		o.values[i] = part.Forward(x)
	}
	k, soFar := o.k.Top(x.Rows), o.values[0]
	for _, values := range o.values[1:] {
		if o.product {
			o.d.Multiply(k, soFar, values)
		} else {
			o.d.Add(k, 1, soFar, values)
		}
		soFar = k
	}
	return soFar
}

func (o *combinedOp) Backward(dx, dl, dk compute.Matrix) {
	own, rows := o.dk.Top(dk.Rows), o.dx.Top(dk.Rows)
	zero(o.d, dx)
	zero(o.d, dl)
	for i, part := range o.parts {
		if !o.needed[i] {
			continue
		}
		o.d.Copy(own, dk)
		for j, factor := range o.values {
			if o.product && j != i {
				o.d.Multiply(own, own, factor)
			}
		}
		part.Backward(rows, o.dl, own)
		addTo(o.d, dx, rows)
		addTo(o.d, dl, o.dl)
	}
}
