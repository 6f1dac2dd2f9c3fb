package kernel

import (
	"cmp"
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// Evaluator is kernels.Kernel, which this package cannot import.
type Evaluator interface {
	Eval(x, y []float64) float64
}

// The optional methods of a user's kernel.
type (
	differentiable interface{ Grad(dx, x, y []float64) }
	spectral       interface {
		Frequency(w []float64, rng *rand.Rand)
	}
)

// Own is the methods of a user's kernel. All but Eval may be nil.
type Own struct {
	Eval      func(x, y []float64) float64
	Grad      func(dx, x, y []float64)
	Frequency func(w []float64, rng *rand.Rand)
}

func ownKernel(name string, value Evaluator) Kernel {
	own := Own{Eval: value.Eval}
	if d, ok := value.(differentiable); ok {
		own.Grad = d.Grad
	}
	if s, ok := value.(spectral); ok {
		own.Frequency = s.Frequency
	}
	return Kernel{Family: own, Name: cmp.Or(name, "the kernel"), verbatim: value}
}

// OwnCode returns the user's kernels that k is, or holds.
func (k Kernel) OwnCode() (all []Own) {
	for _, part := range k.within() {
		if own, ok := part.Family.(Own); ok {
			all = append(all, own)
		}
	}
	return all
}

func (k Own) resolve() (Family, error) { return k, nil }

func (k Own) traits() Traits {
	return Traits{UserCode: true, NoGradient: k.Grad == nil, Far: alwaysFar}
}

func (k Own) onHost(hostSetting) Host { return pairHost{k.Eval, k.Grad} }

func (k Own) onDevice(d compute.Device, s deviceSetting) Op {
	return &ownOp{host: pairHost{k.Eval, k.Grad}, d: d, k: s.pairs(d)}
}

func (k Own) spectrum(float64) (Spectrum, error) {
	if k.Frequency == nil {
		return Spectrum{}, errors.New("has no Frequency method to draw from its spectral density; " +
			"give it one (see kernels.Spectral), or use Nystrom")
	}
	return Spectrum{Draw: func(w []float64, rng *random.Stream) { k.Frequency(w, rand.New(rng)) }}, nil
}

// ownOp brings the rows to the host for a user's kernel, and takes its results back.
type ownOp struct {
	host pairHost
	d    compute.Device
	x, l *mat.Dense
	k    compute.Matrix
}

func (o *ownOp) SetLandmarks(l compute.Matrix) { o.l = linalg.Fetch(o.d, l) }

func (o *ownOp) Forward(x compute.Matrix) compute.Matrix {
	o.x = linalg.Fetch(o.d, x)
	k := o.k.Top(x.Rows)
	o.d.Write(k, linalg.Narrow(o.host.Against(o.l)(o.x)))
	return k
}

func (o *ownOp) Backward(dx, dl, dk compute.Matrix) {
	sum := Gradient{X: zerosLike(o.x)}
	if dl.Present() {
		sum.Y = zerosLike(o.l)
	}
	o.host.Backward(sum, linalg.Fetch(o.d, dk), o.x, o.l)
	o.d.Write(dx, linalg.Narrow(sum.X))
	if dl.Present() {
		o.d.Write(dl, linalg.Narrow(sum.Y))
	}
}
