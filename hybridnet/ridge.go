package hybridnet

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Ridge fits the output layer in closed form, to the least
//
//	Σᵢ ‖zᵢ·W + b − tᵢ‖² + α‖W‖²,
//
// where z are the last hidden layer's outputs and t the targets, or the classes
// one-hot. On one fixed kernel layer it is classical kernel ridge regression. It
// takes one pass and memory for a square matrix as wide as z, however many rows there are.
//
// All the hidden layers stay as they are, so a run may not end with Ridge on a new layer
// whose Learn is set. Epochs, Schedule, L2, Patience, Crop and Flip do not apply. A classifier's outputs are
// then multiplied by the one number that makes them the best logits for the validation rows, which changes no
// answer.
//
// For a quick start, follow it with Retrain and another trainer; for a finish, give
// it to a run's Retrain(Output).
type Ridge struct {
	Alpha float64 // α, as in scikit-learn; default 0.1
}

func (t Ridge) resolve() (Trainer, error) {
	t.Alpha = cmp.Or(t.Alpha, 0.1)
	return t, nn.CheckPositive("Alpha", t.Alpha)
}

func (Ridge) gains(int) (rate, size float64) { return 0, 0 }

// begin does all the fitting, and leaves the steps to score the training rows.
func (t Ridge) begin(ctx context.Context, l *lesson) (func(int), error) {
	width := float64(l.feed.width())
	if need := 32 * width * width; need > float64(l.d.Capacity()) {
		return nil, fmt.Errorf("a ridge fit on %.0f features needs about %.3g GB, and %s has %.3g GB; "+
			"use fewer, or another trainer", width, need/1e9, l.d.Name(), float64(l.d.Capacity())/1e9)
	}
	sums := nn.NewMoments(l.d, l.feed.width(), l.feed.targets.Cols, !l.feed.squared)
	err := l.feed.chunks(ctx, 0, l.feed.targets.Rows,
		func(at int, z compute.Matrix) { sums.Add(z, l.feed.targets.Slice(at, at+z.Rows)) })
	if err != nil {
		return nil, err
	}
	w, b, err := sums.Solve(t.Alpha)
	if err != nil {
		return nil, err
	}
	tensors := l.stack[0].Tensors()
	set := func(scale float64) {
		for i, m := range []*mat.Dense{w, b} {
			m.Scale(scale, m)
			l.d.Write(tensors[i].Value, linalg.Narrow(m))
		}
	}
	set(1)
	net := l.stack.Inference(l.d, l.feed.width(), l.batch)
	if !l.feed.squared {
		outputs, err := l.feed.apply(ctx, net, len(l.set.Train), len(l.set.Validation))
		if err != nil {
			return nil, err
		}
		set(score.Sharpness(outputs, pick(l.set.Labels, l.set.Validation), l.feed.classWeights))
	}
	z := l.d.Alloc(l.batch, l.feed.width())
	return func(n int) {
		l.feed.gather(z.Top(n))
		l.feed.loss(net.Forward(z.Top(n)))
	}, nil
}

// checkLearning refuses a resolved run that ends with a ridge fit on a new layer whose Learn is set.
// An earlier stage may have one, since a later stage can train it.
func (r Run) checkLearning() error {
	if !closedForm(r.Trainer) {
		return nil
	}
	first := len(r.hidden()) - len(r.Net)
	for i, l := range r.Net {
		if asksToLearn(l) {
			return fmt.Errorf("%s has Learn set, but Ridge fits only the output layer; "+
				"leave out Learn, or train with another "+
				"trainer and then give Ridge to Retrain(hybridnet.Output)", nameOf("layer", first+i, l))
		}
	}
	return nil
}
