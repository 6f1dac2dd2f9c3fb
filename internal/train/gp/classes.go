package gp

import (
	"math"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// link turns the mean m of a regression on one-hot labels into a class's logit,
//
//	power·log(m + √(m² + softness²)) + slope·m.
//
// The first term alone makes m itself the probability, as it is where classes overlap. The second sharpens it.
// All the classes thus share one factorisation. The values are the logarithms of power, slope and softness.
type link [3]float64

var usualLink = link{0, 0, math.Log(0.05)}

const (
	linkDeviation = 2    // of the prior of each value
	enoughRows    = 200  // validation rows, to calibrate on those alone
	mostRows      = 8000 // that calibrate
)

// FewestValidating is how many validation rows calibrate alone where no training row is new: if it is Deep or Tied.
const FewestValidating = 20

// apply replaces a row of means by logits.
func (l link) apply(means []float64) {
	power, slope, softness := math.Exp(l[0]), math.Exp(l[1]), math.Exp(l[2])
	for j, m := range means {
		means[j] = power*math.Asinh(m/softness) + slope*m // the logarithm, but for a constant
	}
}

// Logits returns the logarithms of the classes' probabilities at each row of x, but for a constant in each row.
func (p *Process) Logits(d cpu.Double, x cpu.Dense) (cpu.Dense, error) {
	means, err := p.Mean(d, x)
	for i := range means.Rows {
		p.link.apply(means.Row(i))
	}
	return means, err
}

// calibrate returns the link with the least cross-entropy on the validation rows.
// If those are few it also predicts each training row from the others.
func (f *fit) calibrate(p *Process, o observations) (link, error) {
	if f.Pilot != nil {
		return f.Pilot.link, nil
	}
	classes := p.Outputs()
	means, labels := cpu.Dense{Cols: classes, Stride: classes}, cpu.Dense{Cols: classes, Stride: classes}
	err := f.Validation.each(f.d, 0, func(x, y cpu.Dense, first int) (bool, error) {
		predicted, err := p.Mean(f.d, x)
		for i := range predicted.Rows {
			floats.Scale(f.Validation.weight(first+i), y.Row(i))
			appendRow(&means, predicted.Row(i))
			appendRow(&labels, y.Row(i))
		}
		return means.Rows < mostRows, err
	})
	if err != nil {
		return link{}, err
	}
	if means.Rows < enoughRows && (!f.Deep && !f.Tied || means.Rows < FewestValidating) {
		if err := p.parts[0].addHeldOut(f.d, o, &means, &labels); err != nil {
			return link{}, err
		}
	}
	logits := make([]float64, classes)
	loss := func(values []float64) (sum float64) {
		for i := range means.Rows {
			copy(logits, means.Row(i))
			link(values).apply(logits)
			sum += floats.LogSumExp(logits)*floats.Sum(labels.Row(i)) - floats.Dot(logits, labels.Row(i))
		}
		for k, v := range values {
			sum += normalPenalty(new(float64), v-usualLink[k], linkDeviation)
		}
		return sum / floats.Sum(labels.Data)
	}
	objective := func(x, gradient []float64) (float64, error) {
		value := loss(x)
		fd.Gradient(gradient, loss, x, &fd.Settings{OriginKnown: true, OriginValue: value, Step: 1e-6})
		return value, f.d.Err()
	}
	start := usualLink
	s := descent{x: start[:]}
	if err := s.begin(objective); err != nil {
		return link{}, err
	}
	err = s.run(objective, mostSteps, 1e-5)
	return link(s.x), err
}

// addHeldOut adds each training row's means, as they would be without one of its examples, and its classes' counts.
func (p *part) addHeldOut(d cpu.Double, o observations, means, labels *cpu.Dense) error {
	heldOut, _, err := p.leaveOneOut(d, o)
	if err != nil {
		return err
	}
	fitted, y := heldOut.Clone(), o.y.Clone()
	if err := p.predict(d, fitted, nil, o.x); err != nil {
		return err
	}
	for i, repeats := range o.repeats {
		if repeats > 0 { // one of several examples hardly moves the mean
			copy(heldOut.Row(i), fitted.Row(i))
		}
	}
	p.restore(heldOut)
	p.restore(y)
	for i := range min(y.Rows, mostRows) {
		floats.Scale(o.weights[i], y.Row(i))
		appendRow(means, heldOut.Row(i))
		appendRow(labels, y.Row(i))
	}
	return nil
}
