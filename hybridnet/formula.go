package hybridnet

import (
	"fmt"
	"maps"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Formula is a layer of your own, written in Go's syntax as a formula in its inputs x.
// It is differentiated for you, runs at full speed on every device, and is stored like any other layer.
//
//	Formula{Expr: "x + pow(sin(a*x), 2)/a", Weights: map[string]float64{"a": 1}}
//	Formula{Expr: "linear(x, 256) * sigmoid(linear(x, 256))"}
//	Formula{Expr: "c := x - mean(x); c/sqrt(mean(c*c) + 1e-5)"}
//
// A formula has + - * /, numbers, pi, names given with :=, and these functions:
//
//	exp log sqrt pow abs sign min max
//	sin cos tan asin acos atan sinh cosh tanh
//	sigmoid softplus erf relu gelu silu
//	where(x > 0, this, that)    a choice, element by element
//	sum(u), mean(u)             over a row
//	linear(u), linear(u, units) a learned map u·W + b; a third argument bounds W's first values
//	positive(a), fixed(a), shared(a)
//
// Each weight is learned, and has a value for each column that it meets, or for each channel of an image. The last three
// functions hold it positive, hold it at its start, or give it one value for all the columns. Its tensor has its name,
// or is "log a" if it is positive. The tensors of the maps are "weights1" and "bias1", "weights2" and "bias2", and so on.
//
// Images stay images, unless the formula has a linear map or sums each row to one output.
type Formula struct {
	Expr    string
	Weights map[string]float64 // the starts
}

func (l Formula) resolve() (Layer, error) {
	if len(l.Weights) == 0 {
		l.Weights = nil
	}
	if _, err := nn.Formula(l).Check(); err != nil {
		return nil, fmt.Errorf("in %.80q, %w", l.Expr, err)
	}
	return l, nil
}

func (l Formula) build(in compute.Image, _ random.Scope) nn.Layer { return nn.Formula(l).BuildOwn(in) }

func (Formula) traits() layerTraits { return layerTraits{} }

func (l Formula) narrow(n *narrowing) Layer {
	hasMaps, _ := nn.Formula(l).Check()
	n.stuck = n.stuck || hasMaps // their widths are in the text
	return l
}

func (l Formula) detach() Layer {
	l.Weights = maps.Clone(l.Weights)
	return l
}
