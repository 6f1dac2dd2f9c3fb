package hybridnet

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/random"
	"github.com/hybridnet-go/lab/kernels"
)

// Layer is one of [Dense], [Dropout], [RFF] and [Nystrom].
type Layer interface {
	// resolve checks the settings and fills in the fixed defaults.
	resolve() (Layer, error)
	// build makes a resolved layer for inputs of the given width. It takes no memory.
	build(inputs int, scope random.Scope) nn.Layer
}

// Net is hidden layers, the lowest first.
type Net []Layer

// kernelLayer is a layer with a bandwidth, which may come from its inputs.
type kernelLayer interface {
	Layer
	kernel() kernels.Kernel
	withKernel(kernels.Kernel) Layer
}

func learns(l Layer) bool { return nn.Learns(l.build(1, random.Scope{})) }

// kindOf names a layer's or trainer's type.
func kindOf(v any) string { return reflect.TypeOf(v).Name() }

// resolveKernel gives a kernel its one canonical form: γ itself, or else the multiple of the data's.
func resolveKernel(k kernels.Kernel) (kernels.Kernel, error) {
	k = byValue(k)
	rbf, ok := k.(kernels.RBF)
	if k != nil && !ok {
		return nil, fmt.Errorf("the Kernel is a %T; use kernels.RBF", k)
	}
	rbf.Scale = cmp.Or(rbf.Scale, 1)
	if err := cmp.Or(checkPositive("Gamma", rbf.Gamma), checkPositive("Scale", rbf.Scale)); err != nil || rbf.Gamma == 0 {
		return rbf, err
	}
	rbf = kernels.RBF{Gamma: rbf.Gamma * rbf.Scale}
	return rbf, checkPositive("Gamma times Scale", rbf.Gamma)
}

func gammaOf(k kernels.Kernel) float64 { return k.(kernels.RBF).Gamma }

// adapt returns a resolved kernel with its γ, given the median squared distance between its inputs.
func adapt(k kernels.Kernel, median float64) kernels.Kernel {
	if rbf := k.(kernels.RBF); rbf.Gamma == 0 {
		return kernels.RBF{Gamma: rbf.Scale / cmp.Or(median, 1)}
	}
	return k
}
