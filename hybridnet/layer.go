package hybridnet

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/kernels"
)

// Layer is one of [Dense], [Dropout], [RFF], [Fastfood], [Nystrom], [Parallel], [Conv], [Pool],
// [BatchNorm], [L2Norm], [Activation] and [Custom].
type Layer interface {
	// resolve checks the settings and fills in the fixed defaults.
	resolve() (Layer, error)
	// build makes a resolved layer for inputs of the given shape. It takes no memory.
	build(in compute.Image, scope random.Scope) nn.Layer
}

// Net is layers, the lowest first.
type Net []Layer

// kernelLayer is a layer with a kernel, whose γ may come from its inputs.
type kernelLayer interface {
	Layer
	kernel() kernels.Kernel
	withKernel(kernels.Kernel) Layer
}

// sharing is a layer that holds pointers.
type sharing interface {
	// detach returns the layer with copies of what they point to.
	detach() Layer
}

func learns(l Layer) bool { return nn.Learns(l.build(nn.Flat(0), random.Scope{})) }

// inputShape is that of what a net's first layer takes.
func inputShape(s data.Schema, pre *data.Preprocessor) compute.Image {
	if s.Image == (data.Shape{}) {
		return nn.Flat(pre.Width())
	}
	return compute.Image(s.Image)
}

// kindOf names a layer's or trainer's type.
func kindOf(v any) string { return reflect.TypeOf(v).Name() }

// resolveLayer is l.resolve for a layer that may be none of ours.
func resolveLayer(l Layer) (Layer, error) {
	if !codec.Knows(l) {
		return nil, errors.New("use one of this package's layers, such as hybridnet.Dense{}, " +
			"or hybridnet.Custom for your own")
	}
	return l.resolve()
}

// nameOf is how errors refer to a layer.
func nameOf(what string, number int, l Layer) string {
	if !codec.Knows(l) {
		return fmt.Sprintf("%s %d is %#v", what, number, l)
	}
	return fmt.Sprintf("%s %d (%s)", what, number, kindOf(l))
}

// copyLayer returns l by value, sharing nothing with it but a user's own code.
func copyLayer(l Layer) Layer {
	l = byValue(l)
	if !codec.Knows(l) {
		return l
	}
	if k, ok := l.(kernelLayer); ok && codec.Knows(byValue(k.kernel())) {
		l = k.withKernel(byValue(k.kernel()))
	}
	if s, ok := l.(sharing); ok {
		return s.detach()
	}
	return l
}

// rewrite replaces l, or each branch within it, with what f makes of it.
func rewrite(l Layer, f func(Layer) Layer) Layer {
	p, ok := l.(Parallel)
	if !ok {
		return f(l)
	}
	branches := make(Net, len(p.Branches))
	for i, b := range p.Branches {
		branches[i] = rewrite(b, f)
	}
	p.Branches = branches
	return p
}

// resolveKernel checks a kernel and gives it its one canonical form, in which a bandwidth may be left open.
func resolveKernel(k kernels.Kernel) (kernels.Kernel, error) {
	form, err := nn.Describe(byValue(k))
	if err != nil {
		return nil, err
	}
	if form.Open {
		form.Scale = 0
	}
	return form.Public().(kernels.Kernel), nil
}

// formOf takes a resolved kernel apart. Nil is no kernel.
func formOf(k kernels.Kernel) (form nn.Kernel) {
	if k != nil {
		form, _ = nn.Describe(k) // it has been checked
	}
	return form
}

// adapt gives each kernel within a resolved layer its γ, from some of the layer's inputs.
func adapt(l Layer, rows []float32, in compute.Image) Layer {
	return rewrite(l, func(l Layer) Layer {
		k, ok := l.(kernelLayer)
		if !ok || k.kernel() == nil {
			return l
		}
		form := formOf(k.kernel())
		if n, ok := l.(Nystrom); ok && n.PerMap {
			form = form.PerMap(in.Channels)
		}
		return k.withKernel(form.Adapt(rows, in.Values()).Public().(kernels.Kernel))
	})
}

// byValue returns what an interface holds a pointer to, if that is a T with all the same methods.
// Go lets &Dense{} stand for Dense{}, and the two must be one run.
func byValue[T any](v T) T {
	p := reflect.ValueOf(v)
	if p.Kind() != reflect.Pointer {
		return v
	}
	if p.IsNil() {
		var none T
		return none
	}
	if value, ok := reflect.TypeAssert[T](p.Elem()); ok && p.Elem().NumMethod() == p.NumMethod() {
		return value
	}
	return v
}
