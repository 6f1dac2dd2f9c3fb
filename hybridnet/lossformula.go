package hybridnet

import (
	"fmt"

	"github.com/hybridnet-go/lab/internal/train"
)

// LossFormula is the head whose loss is your own, written as a [Formula] is, in a row's outputs z and its
// targets y. A formula that varies with the column stands for its mean over the row.
//
// In a regression z and y are standardised, and Z and Y are the same in the targets' own units.
// For classes z has the logits, p their softmax and logp its logarithm, and y is 1 for the true class and else 0.
//
//	LossFormula{Expr: "log(cosh(z - y))"}
//	LossFormula{Expr: "abs(Z - Y)/Y"}
//	LossFormula{Expr: "-sum(y*pow(1 - p, 2)*logp)"}
//
// The model predicts Z, or p, whatever its loss.
type LossFormula struct{ Expr string }

func (h LossFormula) resolve(regression bool) (Head, error) {
	if err := train.CheckFormula(h.Expr, regression); err != nil {
		return nil, fmt.Errorf("in %.80q, %w", h.Expr, err)
	}
	return h, nil
}

func (h LossFormula) build(t task) train.Head {
	if len(t.scales) == 0 {
		return train.NewClassFormula(h.Expr, t.softmax)
	}
	return train.NewFormula(h.Expr, t.scales)
}

func (LossFormula) traits() headTraits { return headTraits{} }
