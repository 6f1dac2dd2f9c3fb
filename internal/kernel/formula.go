package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/expr"
)

// Formula is a kernel that is written in r2, r and dot, or in x and y under sums over the
// inputs. Other families are written as one, and so need no code of their own for any device.
type Formula struct {
	Expr    string
	Weights map[string]float64

	// perInput are further variables of a built-in formula, each with a learned value for every input.
	perInput []perInputWeight
	// paces are those of the Weights that are not to have the usual one.
	paces map[string]float32
}

// perInputWeight is a Weight, and what a formula calls it.
type perInputWeight struct {
	variable string
	Weight
}

// The places of the first variables of every formula. Those for the squared distance follow, and then the perInput.
const (
	atX = iota
	atY
	atDot
	atDistance
)

// distanceForm is a way to give a formula r2: as variables, and as an expression in them.
type distanceForm struct {
	variables []expr.Variable
	r2        string
}

var (
	// givenDistance is the host's form, and the one in which a user's mistakes are reported.
	givenDistance = distanceForm{variables: []expr.Variable{{Name: "r2", Extent: expr.Full}}}

	// subtractedDistance is exact, and on a device is quick for a few inputs.
	subtractedDistance = distanceForm{r2: "sum((x - y)*(x - y))"}

	// expandedDistance is ‖x‖² + ‖y‖² − 2x·y. Where that is no more than its own rounding error, the rows are equal.
	expandedDistance = distanceForm{
		variables: []expr.Variable{
			{Name: "_cross", Extent: expr.Full}, {Name: "_xx", Extent: expr.PerRow}, {Name: "_yy", Extent: expr.PerColumn},
		},
		r2: "where(_xx + _yy - 2*_cross < 1e-6*(_xx + _yy), 0, _xx + _yy - 2*_cross)",
	}
)

// mostSubtracted is the most inputs for which a device takes distances from differences.
const mostSubtracted = 4

func (k Formula) parse(form distanceForm) (*expr.Formula, error) {
	spec := expr.Spec{Kind: expr.Kernel, Weights: k.Weights, Definitions: map[string]string{"r": "sqrt(r2)"}}
	if form.r2 != "" {
		spec.Definitions = map[string]string{"r2": form.r2, "r": "sqrt(" + form.r2 + ")"}
	}
	spec.Variables = append([]expr.Variable{
		atX: {Name: "x", Extent: expr.RowTerms}, atY: {Name: "y", Extent: expr.ColumnTerms},
		atDot: {Name: "dot", Extent: expr.Full},
	}, form.variables...)
	for _, w := range k.perInput {
		spec.Variables = append(spec.Variables, expr.Variable{Name: w.variable, Extent: expr.PerTerm})
	}
	return expr.Parse(k.Expr, spec)
}

// mustParse is parse for a formula that has been resolved, or is built in.
func (k Formula) mustParse(form distanceForm) *expr.Formula {
	f, err := k.parse(form)
	if err != nil {
		panic(fmt.Sprintf("kernel: %q: %v", k.Expr, err))
	}
	return f
}

// Eval returns k(x, y) with the weights at their starts, or NaN if the formula has a mistake.
func (k Formula) Eval(x, y []float64) float64 {
	mustMatch(x, y)
	f, err := k.parse(givenDistance)
	if err != nil {
		return math.NaN()
	}
	return valueAt(f.Point(len(x)), x, y)
}

func (k Formula) resolve() (Family, error) {
	for _, form := range []distanceForm{givenDistance, subtractedDistance, expandedDistance} {
		if _, err := k.parse(form); err != nil {
			return nil, err
		}
	}
	if len(k.Weights) == 0 {
		k.Weights = nil
	}
	return k, k.try()
}

// try computes the formula on two rows, both ways round and with themselves, with its weights a little away from
// their starts. A formula that is not finite on them passes, since it may be meant for other rows.
func (k Formula) try() error {
	x, y := mat.NewDense(1, 3, []float64{0.31, 0.87, 0.12}), mat.NewDense(1, 3, []float64{0.64, 0.23, 0.45})
	weights := Starts(k.weights(3))
	for i := range weights {
		weights[i] += 0.01
	}
	h := k.onHost(hostSetting{cpu: cpu.New(1), inputs: 3, weights: weights})
	value, mirrored := h.Against(y)(x).At(0, 0), h.Against(x)(y).At(0, 0)
	if math.Abs(value-mirrored) > 1e-9*math.Abs(value)+1e-12 {
		return fmt.Errorf("it is not symmetric: k(x, y) = %.6g, but k(y, x) = %.6g", value, mirrored)
	}
	same := h.Against(x)(x).At(0, 0)
	if math.Abs(value) <= math.MaxFloat64 && !(math.Abs(same) <= math.MaxFloat64) {
		return fmt.Errorf("it is %v where the two rows are equal; give it its limit there, "+
			"as in where(r > 0, sin(r)/r, 1)", same)
	}
	return nil
}

func (Formula) traits() Traits { return Traits{Far: alwaysFar} }

// weights are the perInput ones, and then those of the Weights that are not fixed, in the order of their names.
func (k Formula) weights(int) (all []Weight) {
	for _, w := range k.perInput {
		all = append(all, w.Weight)
	}
	for _, w := range k.mustParse(givenDistance).Weights() {
		weight := Weight{Name: w.Name, Start: []float64{w.Start}, Log: w.Positive, Pace: k.paces[w.Name]}
		if w.Positive {
			weight.Name, weight.Pace = "log "+w.Name, cmp.Or(weight.Pace, LogPace)
		}
		all = append(all, weight)
	}
	return all
}

func (k Formula) onHost(s hostSetting) Host {
	vectors := len(k.perInput) * s.inputs
	h := formulaHost{
		formula: k.mustParse(givenDistance), cpu: s.cpu, inputs: s.inputs,
		vectors: s.weights[:vectors], scalars: s.weights[vectors:],
	}
	for _, w := range k.perInput {
		h.vectorNames = append(h.vectorNames, w.variable)
	}
	return h
}

func (k Formula) onDevice(d compute.Device, s deviceSetting) Op { return newFormulaOp(d, k, s) }

func (Formula) spectrum(float64) (Spectrum, error) {
	return Spectrum{}, errors.New("has no known spectrum, so it has no Fourier features; use Nystrom")
}
