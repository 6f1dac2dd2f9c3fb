package hybridnet

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Layer is one of [Dense], [Dropout], [RFF], [Fastfood], [Nystrom], [Parallel], [Conv], [Pool],
// [BatchNorm], [LayerNorm], [L2Norm], [Activation], [Residual], [Net], [Formula] and [Custom].
type Layer interface {
	// resolve checks the settings and fills in the fixed defaults.
	resolve() (Layer, error)
	// build makes a resolved layer for inputs of the given shape. It takes no memory.
	build(in compute.Image, scope random.Scope) nn.Layer
	// traits describes a resolved layer, leaving out any layers that it holds.
	traits() layerTraits
	// narrow returns a resolved layer as small as a short trial can use it.
	narrow(n *narrowing) Layer
}

// layerTypes has a value of each layer's type. That lets the store hash it and the model file name it.
var layerTypes = []any{
	Dense{}, Dropout{}, RFF{}, Fastfood{}, Nystrom{}, Parallel{}, Custom{},
	Conv{}, Pool{}, BatchNorm{}, L2Norm{}, ReLU,
	Formula{}, LayerNorm{}, Residual{}, Net{}, headKernel{},
}

// layerTraits are what a stage must know of a layer's settings. What the layer computes is told by [nn.Traits].
type layerTraits struct {
	learnSet      bool // its own field Learn is set
	mixes         bool // without Learn, it learns only a linear mixture of fixed features
	heldLandmarks int  // how many training rows a model keeps for it
	perChannel    bool // its kernel sees one channel of an image at a time
	perColumn     bool // its kernel sees one input at a time
	featureWide   bool // narrowing leaves it with the lesser of its outputs and trialFeatures

	// fingerprint runs the user's code, other than a kernel, on probe inputs. It is nil if there is none.
	fingerprint func(inputs int) []canon.Number
}

// container is a layer that holds other layers.
type container interface {
	Layer
	layers() Net
	withLayers(Net) Layer
	// lowest returns those of its layers that take its own inputs.
	lowest() Net
	// adaptLayers takes an adapter to each of its layers, with that layer's own inputs.
	adaptLayers(adapter) (Net, error)
}

// sharing is a layer that holds pointers to something other than layers and kernels.
type sharing interface {
	// detach returns the layer with copies of what they point to.
	detach() Layer
}

// rewrite returns what f makes of l and of every layer within it, the innermost first. It leaves l as it is.
func rewrite(l Layer, f func(Layer) Layer) Layer {
	if c, ok := l.(container); ok {
		l = c.withLayers(c.layers().rewrite(f))
	}
	return f(l)
}

func (n Net) rewrite(f func(Layer) Layer) Net {
	rewritten := make(Net, len(n))
	for i, l := range n {
		rewritten[i] = rewrite(l, f)
	}
	return rewritten
}

// within returns the given layers and every layer that they hold.
func within(layers ...Layer) (all Net) {
	for _, l := range layers {
		all = append(all, l)
		if c, ok := l.(container); ok {
			all = append(all, within(c.layers()...)...)
		}
	}
	return all
}

// learns reports whether a resolved layer has weights to learn.
func learns(l Layer) bool { return nn.Learns(l.build(nn.Flat(0), random.Scope{})) }

// asksToLearn reports whether Learn is set anywhere within a resolved layer or its kernels.
func asksToLearn(l Layer) bool {
	for _, part := range within(l) {
		if part.traits().learnSet || kernelOf(part).LearnSet() {
			return true
		}
	}
	return false
}

// onlyMixes reports whether all that a resolved layer learns is a linear mixture of features that hardly move.
// A built-in kernel's weights start from the data, and so need not. A formula's start from a guess.
func onlyMixes(l Layer) bool {
	return l.traits().mixes && !asksToLearn(l) && !kernelOf(l).LearnsFormula()
}

// heldLandmarks returns how many training rows a model keeps for a resolved layer.
func heldLandmarks(l Layer) (count int) {
	for _, part := range within(l) {
		count += part.traits().heldLandmarks
	}
	return count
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
	if k, ok := l.(kernelLayer); ok {
		l = k.withKernel(copyKernel(k.kernel()))
	}
	if c, ok := l.(container); ok {
		l = c.withLayers(c.layers().clone())
	}
	if s, ok := l.(sharing); ok {
		l = s.detach()
	}
	return l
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
	value, ok := reflect.TypeAssert[T](p.Elem())
	if ok && p.Elem().NumMethod() == p.NumMethod() {
		return value
	}
	return v
}
