package gp

// Layers may take an input that is unlike any training row to features that are like theirs
// (van Amersfoort et al., 2021). The process would have no doubt there, so a guard supplies it.

import (
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
)

const (
	guardRows  = 1000
	usualShare = 0.98 // of the rows, which a guard leaves alone
)

// guard is a plain process on the layers' own inputs. Whatever variance it has beyond the usual is added to a part's.
type guard struct {
	*part
	usual float64
}

// addGuards gives each part a guard, from a sample of the rows.
func (f *fit) addGuards(p *Process) error {
	t, _, err := gather(f.d, f.Inputs, guardRows, f.Scope.Stream("guard"))
	if err != nil {
		return err
	}
	var k kernel.Kernel
	if t.x.Cols > FewInputs {
		k = WithOneLength(k)
	}
	for _, guarded := range p.parts {
		g := t.newPart(guarded.first, guarded.outputs(), false)
		o := t.observe(g)
		if err := f.learnInto(g, k, o, true); err != nil {
			return err
		}
		if err := g.solveExactly(f.d, o); err != nil {
			return err
		}
		_, variances, err := g.leaveOneOut(f.d, o)
		if err != nil {
			return err
		}
		for i, nugget := range g.nugget {
			variances[i] -= nugget
		}
		slices.Sort(variances)
		guarded.guard = &guard{g, max(0, variances[int(usualShare*float64(len(variances)-1))])}
	}
	return nil
}

// excess returns, for each row, the guard's variance over its amplitude, and how far that is above the usual.
func (g *guard) excess(d cpu.Double, inputs cpu.Dense) (variances, excess []float64, err error) {
	variances, excess = make([]float64, inputs.Rows), make([]float64, inputs.Rows)
	err = g.predict(d, cpu.NewDense(inputs.Rows, g.outputs()), variances, inputs)
	for i, v := range variances {
		excess[i] = max(0, v-g.usual)
	}
	return variances, excess, err
}

// Guarded reports whether the function's variance has an [Process.Excess].
func (p *Process) Guarded() bool { return p.parts[0].guard != nil }

// Excess returns what is to be added to the function's variance, for some rows of the layers' inputs.
func (p *Process) Excess(d cpu.Double, inputs cpu.Dense) (cpu.Dense, error) {
	added := cpu.NewDense(inputs.Rows, p.Outputs())
	for _, part := range p.parts {
		g := part.guard
		if g == nil {
			continue
		}
		_, excess, err := g.excess(d, inputs)
		if err != nil {
			return added, err
		}
		for i, v := range excess {
			for j, scale := range g.scales {
				added.Row(i)[part.first+j] = v * g.amplitude * scale * scale
			}
		}
	}
	return added, nil
}

// excessShares returns what turns the guard's variances into their excess.
func (g *guard) excessShares(d cpu.Double, inputs cpu.Dense) ([]float64, error) {
	variances, shares, err := g.excess(d, inputs)
	for i, v := range variances {
		shares[i] /= max(v, math.SmallestNonzeroFloat64)
	}
	return shares, err
}
