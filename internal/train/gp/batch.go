package gp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Batches is the evidence of one batch at a time, by which the layers below a process learn. They overfit it far less
// than they do the evidence of all the rows (Ober et al., 2021). It moves log λ and the kernel's weights by Adam.
type Batches struct {
	// State has those parameters, their two moments, and the number of steps. It is nil until the first step.
	State []float64

	kernel     kernel.Kernel
	covariance covariance
	rates      []float64 // of the parameters
	classes    bool
	blocks     map[int]*block // by their rows
}

// weightRate is Adam's for a kernel's weight whose pace is 1.
const weightRate = 0.003

// NewBatches prepares for an adapted kernel on so many inputs. If that is absent it is Matérn's 5⁄2.
func NewBatches(k kernel.Kernel, inputs int, classes bool) *Batches {
	const logRate = weightRate * kernel.LogPace
	b := &Batches{kernel: k, rates: []float64{logRate}, classes: classes, blocks: map[int]*block{}}
	switch shapes := shapesOf(k); {
	case IsLinear(k):
		b.covariance = affine{}
	case shapes == nil:
		b.covariance = newGeneral(k, inputs)
		for _, w := range k.LearningAll().Weights(inputs) {
			b.rates = append(b.rates, slices.Repeat([]float64{weightRate * float64(cmp.Or(w.Pace, 1))}, len(w.Start))...)
		}
	default: // the layers can give each input its own length
		shape := compute.Matern52
		if k.Present() {
			shape = shapes[0]
		}
		b.covariance = radial{shape, slices.Repeat([]float64{1}, inputs)}
		b.rates = append(b.rates, logRate)
	}
	return b
}

// StateSize returns the length of a State.
func (b *Batches) StateSize() int { return 3*len(b.rates) + 1 }

// Parameters returns a copy of the present ones, or nil before the first step.
func (b *Batches) Parameters() []float64 {
	return slices.Clone(b.State[:min(len(b.State), len(b.rates))])
}

// start returns the first parameters, given some rows of inputs.
func (b *Batches) start(x cpu.Dense) []float64 {
	switch {
	case IsLinear(b.kernel):
		return []float64{math.Log(firstNoise * floats.Sum(b.covariance.diagonal(x, nil)) / float64(x.Rows))}
	case Adapts(b.kernel):
		return candidates(b.kernel, x)[0].x
	}
	return []float64{math.Log(firstNoise), -math.Log(spreadLengths(x, true)[0])}
}

// Step is a batch's results.
type Step struct {
	// Mean and Variance are of each row's targets, given the other rows. For classes Mean has logits.
	Mean     cpu.Dense
	Variance []float64
	// ByInputs is the gradient of −log p(y), for an observed value.
	ByInputs cpu.Dense
}

// Step takes a batch, whose rows have the given weights. Its means are NaN if the inputs are not finite.
func (b *Batches) Step(d cpu.Double, x, y cpu.Dense, weights []float64) Step {
	s := Step{y.Clone(), slices.Repeat([]float64{1}, x.Rows), cpu.NewDense(x.Rows, x.Cols)}
	var rows []int32
	for i, weight := range weights {
		if weight > 0 {
			rows = append(rows, int32(i))
		}
	}
	if b.State == nil {
		b.State = append(b.start(x), make([]float64, b.StateSize()-len(b.rates))...)
	}
	o := plainObservations(x, y)
	o.weights = weights
	own := b.blockOf(o.pick(rows))
	if own == nil {
		s.Mean.Clear()
		return s
	}
	parameters, gradient := b.Parameters(), make([]float64, len(b.rates))
	logEvidence, values := evidence{own}.at(threadsFor(d, b.kernel), b.covariance, parameters, gradient)
	if math.IsInf(logEvidence, -1) {
		floats.AddConst(math.NaN(), s.Mean.Data)
		return s
	}
	amplitude := own.sums.amplitude(noiseAt(parameters))
	for i, at := range rows {
		floats.AddScaled(s.Mean.Row(int(at)), -1/own.precisions[i], own.solved.Row(i))
		s.Variance[at] = amplitude / own.precisions[i]
		copy(s.ByInputs.Row(int(at)), own.dx.Row(i))
	}
	for i := 0; b.classes && i < x.Rows; i++ {
		score.UsualLink.Apply(s.Mean.Row(i))
	}
	_, slopes := penalty(b.covariance, parameters)
	floats.AddScaled(gradient, 1/values, slopes)
	b.move(gradient)
	return s
}

// blockOf centres some observations' targets, and returns their block. It is nil if those are all the same.
func (b *Batches) blockOf(o observations) *block {
	n := o.x.Rows
	means, deviations := moments(o.y)
	if n == 0 || floats.Max(deviations) == 0 {
		return nil
	}
	for i := range n {
		floats.Sub(o.y.Row(i), means)
	}
	if b.blocks[n] == nil {
		if len(b.blocks) > 1 { // rows of weight 0 leave batches of many sizes
			clear(b.blocks)
		}
		b.blocks[n] = newBlock(o)
	}
	b.blocks[n].observations, b.blocks[n].dx = o, cpu.NewDense(n, o.x.Cols)
	return b.blocks[n]
}

// move is a step of Adam (Kingma and Ba, 2015).
func (b *Batches) move(gradient []float64) {
	const beta1, beta2, epsilon = 0.9, 0.99, 1e-8
	n := len(gradient)
	b.State[3*n]++
	parameters, first, second, steps := b.State[:n], b.State[n:], b.State[2*n:], b.State[3*n]
	for i, g := range gradient {
		first[i] += (1 - beta1) * (g - first[i])
		second[i] += (1 - beta2) * (g*g - second[i])
		size := math.Sqrt(second[i]/(1-math.Pow(beta2, steps))) + epsilon
		parameters[i] -= b.rates[i] * first[i] / (1 - math.Pow(beta1, steps)) / size
	}
}

// Condition returns the exact process that has the present parameters, on a few rows. It comes after a step.
func (b *Batches) Condition(d cpu.Double, rows, validation Rows) (*Process, error) {
	f := &fit{Problem: Problem{Classes: b.classes, Validation: validation, Deep: true}, d: threadsFor(d, b.kernel)}
	t, _, err := gather(f.d, rows, rows.Len, nil)
	if err != nil {
		return nil, err
	}
	p, parameters := t.newPart(0, rows.Outputs, b.classes), b.Parameters()
	p.covariance, p.weights, p.noise = b.covariance, parameters[1:], noiseAt(parameters)
	o := t.observe(p)
	if err := p.solveExactly(f.d, o); err != nil {
		return nil, err
	}
	process := &Process{kernel: b.kernel, parts: []*part{p}}
	if b.classes {
		process.link, err = f.calibrate(process, o)
	}
	return process, err
}

// Suitability returns the log evidence of a standardised value under the best noise, and with the kernel at its
// start. It is a quick way to compare features, on a few rows.
func (b *Batches) Suitability(d cpu.Double, rows Rows) (float64, error) {
	t, _, err := gather(d, rows, rows.Len, nil)
	if err != nil || !finite(t.x.Data) {
		return math.Inf(-1), err
	}
	o, parameters, most := t.observe(t.newPart(0, rows.Outputs, b.classes)), b.start(t.x), math.Inf(-1)
	k, room := newSquare(t.x.Rows), newSquare(t.x.Rows)
	b.covariance.square(threadsFor(d, b.kernel), k, cpu.Dense{}, o.x, parameters[1:])
	for noise := 50 * noiseAt(parameters); noise > 1e-5*noiseAt(parameters); noise /= 3 {
		room.Copy(k)
		for i, weight := range o.weights {
			room.Row(i)[i] += noise / weight
		}
		u, err := linalg.FactorBlocked(d, room)
		if err != nil {
			break
		}
		_, sums := solve(d, u, o)
		most = max(most, sums.logEvidence(noise)/sums.values())
	}
	return most, d.Err()
}

// affine is the covariance 1 + x·y. The constant stands in for centring the inputs.
type affine struct{}

func (affine) gram(d cpu.Double, k, x, y cpu.Dense, _ []float64) {
	d.Product(cpu.DoubleProduct{C: k, A: x, B: y, TransB: true})
	for i := range k.Rows {
		floats.AddConst(1, k.Row(i))
	}
}

func (affine) diagonal(x cpu.Dense, _ []float64) []float64 {
	values := make([]float64, x.Rows)
	for i := range values {
		values[i] = 1 + floats.Dot(x.Row(i), x.Row(i))
	}
	return values
}

func (a affine) square(d cpu.Double, k, _, x cpu.Dense, _ []float64) { a.gram(d, k, x, x, nil) }

func (affine) backward(d cpu.Double, _ []float64, dx, g, _, x cpu.Dense, _ []float64) {
	if dx.Rows == 0 {
		return
	}
	for i := range g.Rows {
		for j := range i {
			g.Row(i)[j] = g.Row(j)[i]
		}
	}
	d.Product(cpu.DoubleProduct{C: dx, A: g, B: x, Scale: 2, Add: true})
}

func (affine) penalty(_, _ []float64) float64 { return 0 }
