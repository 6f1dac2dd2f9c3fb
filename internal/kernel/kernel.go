// Package kernel holds the mathematics of the kernels that package kernels declares.
//
// A family of kernels is one file. Its type has the name and the fields of the public type, apart from
// the bandwidth's, and gives the kernel's values in float64 on the host, its values and slopes on a device,
// and its spectrum. [Of] takes a public value apart into a [Kernel], and [Kernel.Public] puts one together again.
package kernel

import (
	"cmp"
	"reflect"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// Family is a sort of kernel, with its settings. It may also be [scalable], if it has a γ; [weighted],
// if it learns anything else; [adaptive], [sized], [holding] or [composite].
type Family interface {
	// resolve checks the settings and fills in their defaults.
	resolve() (Family, error)
	traits() Traits
	// onHost computes the kernel in float64.
	onHost(s hostSetting) Host
	// onDevice computes it in float32, with buffers of its own.
	onDevice(d compute.Device, s deviceSetting) Op
	// spectrum returns the distribution of its frequencies. An error is worded to follow the kernel's name.
	spectrum(gamma float64) (Spectrum, error)
}

// families has a value of each family, by the name of its public type.
var families = map[string]Family{
	"RBF":                RBF{},
	"Laplacian":          Laplacian{},
	"Matern":             Matern{},
	"Linear":             Linear{},
	"Polynomial":         Polynomial{},
	"ArcCosine":          ArcCosine{},
	"ChiSquared":         ChiSquared{},
	"AdditiveChiSquared": AdditiveChiSquared{},
	"RationalQuadratic":  RationalQuadratic{},
	"Periodic":           Periodic{},
	"SpectralMixture":    SpectralMixture{},
	"Formula":            Formula{},
	"Amplitude":          Amplitude{},
	"Sum":                Sum{},
	"Product":            Product{},
	"Columns":            Columns{},
}

// Traits are the ways in which kernels differ for those who use them.
type Traits struct {
	NeedsNonNegative bool // its inputs must not be negative
	Indefinite       bool // its Gram matrices are known to have negative eigenvalues
	UserCode         bool // it calls a user's Go code, on the host and from one goroutine at a time
	NoGradient       bool // that code has no Grad method

	// Far reports whether rounding a row to float32 would change the kernel's values by more than their own
	// rounding does. It is nil for a kernel whose values grow with the rows.
	Far func(gamma float64, row []float64) bool
	// Parts is about how many Ops it takes on a device, for an estimate of its memory. 0 means 1.
	Parts int

	ownUnits     bool // its settings are in the data's own units, wherever it sees the data
	learnSet     bool // it has a field Learn other than its bandwidth's, which is set
	hasAmplitude bool // it learns its own size
}

// alwaysFar is Traits.Far for a kernel that has no one bandwidth to judge a row by.
func alwaysFar(float64, []float64) bool { return true }

// Kernel is a kernels.Kernel, checked and taken apart. The zero Kernel is no kernel.
type Kernel struct {
	Family Family
	Name   string // for errors

	Gamma float64 // 0 if the family has none, or until Adapt has given it
	Scale float64 // what Adapt multiplies the data's γ by; 0 if there is no need to adapt
	Learn Learning

	open bool // the user gave neither a γ nor a multiple of the data's

	// Public fills in a value of this type or, if there is none, returns this value.
	publicType reflect.Type
	verbatim   Evaluator
}

// Present reports whether k is a kernel at all.
func (k Kernel) Present() bool { return k.Family != nil }

// Traits returns k's. No kernel has none.
func (k Kernel) Traits() Traits {
	if !k.Present() {
		return Traits{}
	}
	return k.Family.traits()
}

// Far reports whether a row needs float64, as [Traits] has it.
func (k Kernel) Far(row []float64) bool {
	far := k.Traits().Far
	return far != nil && far(k.gamma(), row)
}

// gamma is the γ that a family computes with. It is 1 for a family that has none.
func (k Kernel) gamma() float64 { return cmp.Or(k.Gamma, 1) }

// hostSetting is what a family needs to compute in float64.
type hostSetting struct {
	cpu     *cpu.Device
	inputs  int
	gamma   float64
	weights []float64 // the family's own, one after another
}

// deviceSetting is what a family needs to make an Op.
type deviceSetting struct {
	Sizes
	gamma  float32
	params []Param // the family's own
}
