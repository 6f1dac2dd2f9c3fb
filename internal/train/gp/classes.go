package gp

import (
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/train/score"
)

const (
	enoughRows = 200  // validation rows, to calibrate on those alone
	mostRows   = 8000 // that calibrate
)

// FewestValidating is how many validation rows calibrate alone where no training row is new: if it is Deep or Tied.
const FewestValidating = 20

// Logits returns the logarithms of the classes' probabilities at each row of x, but for a constant in each row.
// A link makes them of a regression on one-hot labels, so all the classes share one factorisation.
func (p *Process) Logits(d cpu.Double, x cpu.Dense) (cpu.Dense, error) {
	means, err := p.Mean(d, x)
	for i := range means.Rows {
		p.link.Apply(means.Row(i))
	}
	return means, err
}

// calibrate returns the link with the least cross-entropy on the validation rows.
// If those are few it also predicts each training row from the others.
func (f *fit) calibrate(p *Process, o observations) (score.Link, error) {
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
		return score.Link{}, err
	}
	if means.Rows < enoughRows && (!f.Deep && !f.Tied || means.Rows < FewestValidating) {
		if err := p.parts[0].addHeldOut(f.d, o, &means, &labels); err != nil {
			return score.Link{}, err
		}
	}
	logits := make([]float64, classes)
	loss := func(values []float64) (sum float64) {
		for i := range means.Rows {
			copy(logits, means.Row(i))
			score.Link(values).Apply(logits)
			sum += floats.LogSumExp(logits)*floats.Sum(labels.Row(i)) - floats.Dot(logits, labels.Row(i))
		}
		for k, v := range values {
			sum += normalPenalty(new(float64), v-score.UsualLink[k], score.LinkDeviation)
		}
		return sum / floats.Sum(labels.Data)
	}
	objective := func(x, gradient []float64) (float64, error) {
		value := loss(x)
		fd.Gradient(gradient, loss, x, &fd.Settings{OriginKnown: true, OriginValue: value, Step: 1e-6})
		return value, f.d.Err()
	}
	start := score.UsualLink
	s := descent{x: start[:]}
	if err := s.begin(objective); err != nil {
		return score.Link{}, err
	}
	err = s.run(objective, mostSteps, 1e-5)
	return score.Link(s.x), err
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
