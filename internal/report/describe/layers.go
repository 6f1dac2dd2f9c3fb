package describe

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
)

// Layers names the kinds of hidden layer in all of r's stages, and any head: "Dense → RFF → Huber".
func Layers(r hybridnet.Run) string {
	if len(r.Members) > 0 {
		return fmt.Sprint("ensemble of ", len(r.Members))
	}
	hidden, _ := r.Layers()
	return chain(withHead(kindsOf(hidden), headOf(r)))
}

// chain counts a stack of convolutions, whose layers would fill several lines.
func chain(kinds []string) string {
	if len(kinds) == 0 {
		return "no hidden layer"
	}
	convolutions, end := 0, 0
	for ; end < len(kinds) && slices.Contains([]string{"Conv", "Pool", "BatchNorm", "ReLU", "Tanh", "Sigmoid"},
		kinds[end]); end++ {
		if kinds[end] == "Conv" {
			convolutions++
		}
	}
	if convolutions > 1 {
		kinds = append([]string{Plural(convolutions, "convolution")}, kinds[end:]...)
	}
	return strings.Join(kinds, " → ")
}

func kindsOf(net hybridnet.Net) []string {
	kinds := make([]string, len(net))
	for i, l := range net {
		kinds[i] = kindOf(l)
	}
	return kinds
}

// kindOf is the name of a layer's type, or of the user's own that it holds. A net is called by its layers.
func kindOf(l hybridnet.Layer) string {
	v, text, _ := leaf(reflect.ValueOf(l), 0)
	if v.Kind() != reflect.Struct && v.Kind() != reflect.Slice {
		return text
	}
	switch l := v.Interface().(type) {
	case hybridnet.Net:
		return "(" + chain(kindsOf(l)) + ")"
	case hybridnet.Custom:
		own := reflect.Indirect(reflect.ValueOf(l.Function))
		if own.IsValid() && own.Type().Name() != "" {
			return own.Type().Name()
		}
	}
	return v.Type().Name()
}

// blockOf returns the layers of one that applies them in turn.
func blockOf(l hybridnet.Layer) (layers hybridnet.Net, ok bool) {
	v := reflect.Indirect(reflect.ValueOf(l))
	net := reflect.TypeFor[hybridnet.Net]()
	if !v.IsValid() || !v.CanConvert(net) {
		return nil, false
	}
	return v.Convert(net).Interface().(hybridnet.Net), true
}

// Layer writes l as [Value] does, but the layers within it on lines of their own. Those are numbered as
// their tensors are, so that "branch 1.0" is the first layer of the second branch.
func Layer(l hybridnet.Layer) (own string, within []string) { return layerAt(l, "") }

func layerAt(l hybridnet.Layer, prefix string) (own string, within []string) {
	parts, isBlock := blockOf(l)
	parallel, isParallel := l.(hybridnet.Parallel)
	noun := "layer "
	switch {
	case isParallel:
		noun, parts = "branch ", parallel.Branches
		parallel.Branches = nil
		own = Value(parallel)
	case isBlock:
		own = reflect.Indirect(reflect.ValueOf(l)).Type().Name()
	default:
		return Value(l), nil
	}
	for i, part := range parts {
		number := fmt.Sprint(cmp.Or(prefix, noun), i)
		text, deeper := layerAt(part, number+".")
		within = append(append(within, number+": "+text), deeper...)
	}
	return own, within
}
