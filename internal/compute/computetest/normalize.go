package computetest

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/internal/compute"
)

// batch is the inputs of a batch normalisation, whose mean may be far from 0.
type batch struct {
	x                *operand
	channels, pixels int
	examples         int
	offset           float64
}

func (c *trial) someBatch() batch {
	b, rows := batch{channels: 1 + c.n%70, pixels: 1 + c.k%30, offset: float64(20 * c.rng.IntN(2))}, 4+c.m%20
	c.nan, b.examples = false, []int{0, rows, rows - 1}[c.rng.IntN(3)]
	b.x = c.uniform(rows, b.channels*b.pixels, b.offset-2, b.offset+2)
	return b
}

// moments returns each channel's mean and variance over the examples.
func (b batch) moments() (mean, variance []float64) {
	for channel := range b.channels {
		var values []float64
		for at := range b.examples * b.pixels {
			values = append(values, b.x.at(at/b.pixels, at%b.pixels*b.channels+channel))
		}
		m, v := stat.PopMeanVariance(values, nil)
		mean, variance = append(mean, m), append(variance, v)
	}
	return mean, variance
}

func normalize(c *trial) {
	b, f := c.someBatch(), c.someMap()
	scale, shift := c.matrix(1, b.channels), c.matrix(1, b.channels)
	mean, variance := c.uniform(1, b.channels, b.offset-1, b.offset+1), c.uniform(1, b.channels, 0.5, 2)
	y, slope := c.matrix(b.x.Rows, b.x.Cols), c.slopeFor(f, b.x.Rows, b.x.Cols)
	c.d.Normalize(compute.Normalize{
		Channels: compute.Channels{
			Scale: scale.Matrix, Mean: mean.Matrix, Variance: variance.Matrix, Examples: b.examples,
		},
		Y: y.Matrix, X: b.x.Matrix, Shift: shift.Matrix, Map: f, Slope: slope.Matrix,
	})
	meanOf, varianceOf := mean.at, variance.at
	if b.examples > 0 {
		means, variances := b.moments()
		meanOf, varianceOf = func(_, j int) float64 { return means[j] }, func(_, j int) float64 { return variances[j] }
		mean.want, variance.want = roughly(meanOf), roughly(varianceOf)
	}
	mapped(f, y, slope, func(i, j int) (float64, float64) {
		channel := j % b.channels
		inverse := 1 / math.Sqrt(varianceOf(0, channel)+compute.Fuzz)
		unit := (b.x.at(i, j) - meanOf(0, channel)) * inverse
		return scale.at(0, channel)*unit + shift.at(0, channel), epsilon * (8*(1+math.Abs(unit)) + (1+b.offset)*inverse)
	})
}

// The formula is checked against finite differences in package nn, and against PyTorch.
func normalizeGrad(c *trial) {
	b := c.someBatch()
	scale, mean, variance := c.matrix(1, b.channels), c.uniform(1, b.channels, b.offset-1, b.offset+1), c.uniform(1,
		b.channels, 0.5, 2)
	dy, slope, dScale, dShift := c.matrix(b.x.Rows, b.x.Cols), c.perhaps(b.x.Rows, b.x.Cols), c.matrix(1,
		b.channels), c.matrix(1, b.channels)
	c.d.NormalizeGrad(compute.NormalizeGrad{
		Channels: compute.Channels{
			Scale: scale.Matrix, Mean: mean.Matrix, Variance: variance.Matrix, Examples: b.examples,
		},
		DY: dy.Matrix, X: b.x.Matrix, Slope: slope.Matrix, DScale: dScale.Matrix, DShift: dShift.Matrix,
	})
	inverse := func(j int) float64 { return 1 / math.Sqrt(variance.at(0, j%b.channels)+compute.Fuzz) }
	unit := func(i, j int) float64 { return (b.x.at(i, j) - mean.at(0, j%b.channels)) * inverse(j) }
	g := func(i, j int) float64 {
		if slope.Present() {
			return dy.at(i, j) * slope.at(i, j)
		}
		return dy.at(i, j)
	}
	byScale, byShift := newTally(1, b.channels), newTally(1, b.channels)
	for i := range b.x.Rows {
		for j := range b.x.Cols {
			byScale.add(0, j%b.channels, g(i, j)*unit(i, j))
			byShift.add(0, j%b.channels, g(i, j))
		}
	}
	dScale.want, dShift.want = byScale.formula(func() {}), byShift.formula(func() {})
	dy.want = roughly(func(i, j int) float64 {
		own, channel := g(i, j), j%b.channels
		if i < b.examples {
			own -= (byShift.total[channel] + unit(i, j)*byScale.total[channel]) / float64(b.examples*b.pixels)
		}
		return scale.at(0, channel) * inverse(j) * own
	})
}
