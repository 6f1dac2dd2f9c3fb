package gp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
)

// varyingRows is the most rows whose errors show how the noise varies.
const varyingRows = 3000

// variationKernel has one length, since squared errors say too little for more.
var variationKernel = kernel.Kernel{Family: kernel.RBF{}, Learn: kernel.Shared}

// fitVariation returns a process for the logarithm of a factor on a part's variances. Its inputs are the part's
// and the part's mean, since noise often grows with the signal. It is fitted to the squares of the errors that the
// part makes on each row when that is left out, over the variances that it gives them.
func (f *fit) fitVariation(p *part, o observations) (*part, error) {
	means, variances, err := p.leaveOneOut(f.d, o)
	if err != nil {
		return nil, err
	}
	rows := f.Scope.Stream("variation").Perm(o.x.Rows)
	rows = rows[:min(len(rows), varyingRows)]
	n := len(rows)
	squares := make([]float64, n)
	for i, at := range rows {
		miss := o.y.Data[at] - means.Data[at]
		squares[i] = (miss*miss/variances[at] + o.spreads[at]/p.noise) / (p.amplitude * (1 + o.repeats[at]))
	}
	// The offset keeps a row that was predicted exactly, by luck, from counting for too much.
	offset := 0.1*slices.Sorted(slices.Values(squares))[n/2] + jitter
	logs := make([]float64, n)
	for i, square := range squares {
		logs[i] = math.Log(square + offset)
	}
	x := besides(pickRows(o.x, rows), pickRows(means, rows))
	units := p.variationUnits(x)
	errs := plainObservations(inLengths(x, make([]float64, x.Cols), units), column(logs))
	v := &part{}
	v.means, v.scales = moments(errs.y)
	v.scales[0] = cmp.Or(v.scales[0], 1)
	v.standardise(errs.y)
	if err := f.learnInto(v, variationKernel, errs, true); err != nil {
		return nil, err
	}
	if err := v.solveExactly(f.d, errs); err != nil {
		return nil, err
	}
	heldOut, _, err := v.leaveOneOut(f.d, errs)
	if err != nil {
		return nil, err
	}
	v.scales[0], v.means[0] = bestLine(heldOut.Data, squares, 1.3*v.scales[0])
	v.points = x
	floats.Mul(v.covariance.(radial).lengths, units)
	v.outer.Dense = cpu.Dense{} // only its means are needed
	return v, nil
}

// variationUnits returns lengths under which a part's inputs, as it weighs them, count a little more than its mean.
func (p *part) variationUnits(x cpu.Dense) []float64 {
	_, deviations := moments(x)
	inputs := x.Cols - 1
	units := spreadLengths(x.Columns(0, inputs), false)
	if r, ok := p.covariance.(radial); ok {
		units = slices.Clone(r.lengths)
	}
	floats.Div(deviations[:inputs], units)
	floats.Scale(cmp.Or(floats.Norm(deviations[:inputs], 2), 1)/1.5, units)
	return append(units, cmp.Or(deviations[inputs], 1))
}

// bestLine returns the slope, from 0 to the steepest, and the intercept under
// which errors with the given squares are likeliest, if their variances are exp(slope·x + intercept).
func bestLine(x, squares []float64, steepest float64) (slope, intercept float64) {
	const steps = 26
	least, n := math.Inf(1), float64(len(x))
	for step := range steps + 1 {
		s, sum := steepest*float64(step)/steps, 0.0
		for i, square := range squares {
			sum += square * math.Exp(-s*x[i])
		}
		level := math.Log(sum/n + jitter)
		loss := level + s*floats.Sum(x)/n
		if loss < least {
			least, slope, intercept = loss, s, level
		}
	}
	return slope, intercept
}

// factors returns what the variances are multiplied by at each row of x, given the standardised means there.
func (p *part) factors(d cpu.Double, x, means cpu.Dense) ([]float64, error) {
	logs := cpu.NewDense(x.Rows, 1)
	if p.variation != nil {
		if err := p.variation.predict(d, logs, nil, besides(x, means)); err != nil {
			return nil, err
		}
		p.variation.restore(logs)
	}
	for i, v := range logs.Data {
		logs.Data[i] = math.Exp(v)
	}
	return logs.Data, nil
}

// besides returns [a, b].
func besides(a, b cpu.Dense) cpu.Dense {
	both := cpu.NewDense(a.Rows, a.Cols+b.Cols)
	both.Columns(0, a.Cols).Copy(a)
	both.Columns(a.Cols, both.Cols).Copy(b)
	return both
}
