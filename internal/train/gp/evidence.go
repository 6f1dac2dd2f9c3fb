package gp

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/linalg"
)

const (
	// jitter is the share by which a Gram matrix's diagonal is raised. It is far above
	// the rounding errors of a factorisation, so that one exists even with no noise.
	jitter = 1e-9

	// leastAmplitude is that of targets that do not vary.
	leastAmplitude = 1e-20

	// The prior of log λ is wide. It keeps a few rows from proving that there is no noise.
	usualNoise     = 0.01
	noiseDeviation = 4
)

// totals are the sums that the evidence is a function of. M is the matrix K + λ/weights.
type totals struct {
	outputs         int
	rows            float64 // the order of M
	repeats, spread float64 // as in observations
	fit             float64 // Σ yᵀM⁻¹y, over the outputs
	logDet          float64 // log |M|
}

func (t *totals) add(other totals) {
	t.outputs = other.outputs
	t.rows += other.rows
	t.repeats += other.repeats
	t.spread += other.spread
	t.fit += other.fit
	t.logDet += other.logDet
}

// values returns how many numbers have been observed.
func (t totals) values() float64 { return float64(t.outputs) * (t.rows + t.repeats) }

// amplitude returns the a that maximises the evidence.
func (t totals) amplitude(noise float64) float64 {
	return max((t.fit+t.spread/noise)/t.values(), leastAmplitude)
}

// logEvidence returns log p(y) at that amplitude: −½·(N·log 2πa + N + log |M|) for N values of one output.
func (t totals) logEvidence(noise float64) float64 {
	logDet := float64(t.outputs) * (t.logDet + t.repeats*math.Log(noise))
	return -(t.values()*(math.Log(2*math.Pi*t.amplitude(noise))+1) + logDet) / 2
}

// block is observations whose evidence is exact, with the memory to compute it.
type block struct {
	observations
	k, memo, room cpu.Dense
	solved        cpu.Dense // M⁻¹y
	sums          totals
	slopes        []float64
	precisions    []float64 // the diagonal of M⁻¹
	err           error

	dx cpu.Dense // if it is not empty, it receives the gradient by the inputs
}

// newSquare returns a square matrix whose rows do not fall on the same few lines of the cache.
func newSquare(n int) cpu.Dense {
	const line = 8
	return cpu.NewDense(n, ((n+line-1)/line|1)*line).Columns(0, n)
}

func newBlock(o observations) *block {
	n := o.x.Rows
	return &block{observations: o, k: newSquare(n), memo: newSquare(n), room: newSquare(n)}
}

// forward factors M and sets the sums.
func (b *block) forward(d cpu.Double, c covariance, w []float64, noise float64) error {
	c.square(d, b.k, b.memo, b.x, w)
	for i, weight := range b.weights {
		b.k.Row(i)[i] += jitter*b.k.Row(i)[i] + noise/weight
	}
	u, err := linalg.FactorBlocked(d, b.k)
	if err != nil {
		return err
	}
	b.solved, b.sums = solve(d, u, b.observations)
	return nil
}

// solve returns M⁻¹y and the sums, given M's factor.
func solve(d cpu.Double, u linalg.Upper, o observations) (cpu.Dense, totals) {
	solved, sums := o.y.Clone(), o.totals()
	u.Whiten(d, solved)
	sums.fit = floats.Dot(solved.Data, solved.Data)
	sums.logDet += u.LogDet()
	u.BackSubstitute(d, solved)
	return solved, sums
}

// backward sets the slopes of −log p(y) by log λ and the weights, over half the number T of outputs.
// That by M is G = M⁻¹ − ααᵀ/aT, where α = M⁻¹y.
func (b *block) backward(d cpu.Double, c covariance, w []float64, noise, amplitude float64) {
	scale := 1 / (amplitude * float64(b.y.Cols))
	linalg.Upper{Dense: b.k}.Invert(d, b.room)
	b.precisions = b.precisions[:0]
	for i := range b.k.Rows {
		b.precisions = append(b.precisions, b.k.Row(i)[i])
	}
	d.Product(cpu.DoubleProduct{C: b.k, A: b.solved, B: b.solved, TransB: true, Scale: -scale, Add: true, Upper: true})
	b.slopes = make([]float64, 1+len(w))
	b.slopes[0] = b.sums.repeats - scale*b.sums.spread/noise
	for i, weight := range b.weights {
		b.slopes[0] += b.k.Row(i)[i] * noise / weight
		b.k.Row(i)[i] *= 1 + jitter
	}
	b.dx.Clear()
	c.backward(d, b.slopes[1:], b.dx, b.k, b.memo, b.x, w)
}

// evidence is that of blocks which are taken to be independent. Its parameters are log λ and then the kernel's weights.
type evidence []*block

// noiseAt returns λ.
func noiseAt(parameters []float64) float64 { return math.Exp(parameters[0]) }

// at returns log p(y) for an observed value, and sets any gradient to that of its negative.
// Where M is not positive definite it returns −∞.
func (e evidence) at(d cpu.Double, c covariance, parameters, gradient []float64) (logEvidence, values float64) {
	noise, w := noiseAt(parameters), parameters[1:]
	d.Each(len(e), func(d cpu.Double, i int) { e[i].err = e[i].forward(d, c, w, noise) })
	var sums totals
	for _, b := range e {
		sums.add(b.sums)
	}
	failed := slices.ContainsFunc(e, func(b *block) bool { return errors.Is(b.err, linalg.ErrNotPositive) })
	logEvidence = sums.logEvidence(noise) / sums.values()
	if failed || d.Err() != nil || math.IsNaN(logEvidence) || math.IsInf(logEvidence, 0) {
		return math.Inf(-1), 1
	}
	if gradient == nil {
		return logEvidence, sums.values()
	}
	d.Each(len(e), func(d cpu.Double, i int) { e[i].backward(d, c, w, noise, sums.amplitude(noise)) })
	if d.Err() != nil {
		return math.Inf(-1), 1
	}
	share := float64(sums.outputs) / (2 * sums.values())
	clear(gradient)
	for _, b := range e {
		floats.AddScaled(gradient, share, b.slopes)
		floats.Scale(share, b.dx.Data)
	}
	return logEvidence, sums.values()
}

// penalty returns −log of the parameters' prior, and its gradient.
func penalty(c covariance, parameters []float64) (float64, []float64) {
	slopes := make([]float64, len(parameters))
	sum := normalPenalty(&slopes[0], parameters[0]-math.Log(usualNoise), noiseDeviation)
	return sum + c.penalty(slopes[1:], parameters[1:]), slopes
}
