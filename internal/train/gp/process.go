package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Process is a fitted Gaussian process. Its methods are safe for concurrent use.
type Process struct {
	kernel kernel.Kernel
	parts  []*part
	link   score.Link // of classes
	search []Progress // of the fit, if the process was not opened from a file
}

// Prediction has a row for each example and a column for each target.
type Prediction struct {
	Mean cpu.Dense
	// These are the variances of the function and of the noise. That of a new observation is their sum.
	Variance, Noise cpu.Dense
}

// Outputs returns the number of targets or classes.
func (p *Process) Outputs() int {
	last := p.parts[len(p.parts)-1]
	return last.first + last.outputs()
}

// Method returns how the posterior was found.
func (p *Process) Method() Method { return p.parts[0].method }

// LogEvidence returns log p(y), of all the targets in their given units. Copies of a row count once.
func (p *Process) LogEvidence() (sum float64) {
	for _, part := range p.parts {
		sum += part.logEvidence
	}
	return sum
}

// Mean returns the function's mean at each row of x. A row's result does not depend on the other rows.
func (p *Process) Mean(d cpu.Double, x cpu.Dense) (cpu.Dense, error) {
	predicted, err := p.predict(d, x, false)
	return predicted.Mean, err
}

// Predict returns the means and the variances. A variance costs the square of what a mean does.
func (p *Process) Predict(d cpu.Double, x cpu.Dense) (Prediction, error) {
	return p.predict(d, x, true)
}

func (p *Process) predict(d cpu.Double, x cpu.Dense, uncertain bool) (Prediction, error) {
	d = threadsFor(d, p.kernel)
	out := Prediction{Mean: cpu.NewDense(x.Rows, p.Outputs())}
	var variances []float64
	if uncertain {
		out.Variance, out.Noise = out.Mean.Clone(), out.Mean.Clone()
		variances = make([]float64, x.Rows)
	}
	for _, part := range p.parts {
		means := out.Mean.Columns(part.first, part.first+part.outputs())
		if err := part.predict(d, means, variances, x); err != nil {
			return Prediction{}, err
		}
		var factors []float64
		if uncertain {
			var err error
			factors, err = part.factors(d, x, means)
			if err != nil {
				return Prediction{}, err
			}
		}
		part.restore(means)
		for i, v := range variances {
			for j, scale := range part.scales {
				unit := factors[i] * part.amplitude * scale * scale
				out.Variance.Row(i)[part.first+j] = unit * v
				out.Noise.Row(i)[part.first+j] = unit * part.noise
			}
		}
	}
	return out, nil
}

// restore undoes standardise.
func (p *part) restore(y cpu.Dense) {
	for i := range y.Rows {
		floats.Mul(y.Row(i), p.scales)
		floats.Add(y.Row(i), p.means)
	}
}

// Sample draws functions from the posterior. It returns a matrix for each target, with a row for each row of x
// and a column for each function. The cost is the cube of x's rows. The inputs are as for [Process.Excess].
func (p *Process) Sample(d cpu.Double, x, inputs cpu.Dense, functions int, rng *random.Stream) ([]cpu.Dense, error) {
	var samples []cpu.Dense
	for _, part := range p.parts {
		own, err := part.sample(threadsFor(d, p.kernel), x, inputs, functions, rng)
		if err != nil {
			return nil, err
		}
		samples = append(samples, own...)
	}
	return samples, nil
}

func (p *part) sample(d cpu.Double, x, inputs cpu.Dense, functions int, rng *random.Stream) ([]cpu.Dense, error) {
	means := cpu.NewDense(x.Rows, p.outputs())
	if err := p.predict(d, means, nil, x); err != nil {
		return nil, err
	}
	factors, err := p.factors(d, x, means)
	if err != nil {
		return nil, err
	}
	p.restore(means)
	samples := make([]cpu.Dense, p.outputs())
	for j := range samples {
		samples[j] = cpu.NewDense(x.Rows, functions)
		for i := range x.Rows {
			floats.AddConst(means.Row(i)[j], samples[j].Row(i))
		}
	}
	if err := p.addDraws(d, samples, x, factors, rng); err != nil || p.guard == nil {
		return samples, err
	}
	factors, err = p.guard.excessShares(d, inputs)
	if err != nil {
		return nil, err
	}
	return samples, p.guard.addDraws(d, samples, inputs, factors, rng)
}

// addDraws adds to each target's samples draws of mean 0, whose variances are the posterior's times the factors.
func (p *part) addDraws(d cpu.Double, samples []cpu.Dense, x cpu.Dense, factors []float64, rng *random.Stream) error {
	u, err := p.joint(d, x)
	if err != nil {
		return err
	}
	for i := range u.Rows {
		clear(u.Row(i)[:i])
	}
	for j, sample := range samples {
		normal, draws := cpu.NewDense(sample.Cols, x.Rows), cpu.NewDense(x.Rows, sample.Cols)
		for i := range normal.Data {
			normal.Data[i] = rng.Normal()
		}
		d.Product(cpu.DoubleProduct{C: draws, A: u.Dense, TransA: true, B: normal, TransB: true})
		for i, factor := range factors {
			floats.AddScaled(sample.Row(i), p.scales[j]*math.Sqrt(factor*p.amplitude), draws.Row(i))
		}
	}
	return d.Err()
}
