package gp

import "github.com/hybridnet-go/lab/internal/compute/cpu"

// covariance is a kernel k whose weights w can be learned. The weights may take any real values.
type covariance interface {
	// gram sets k to the values between each row of x and each of y.
	gram(d cpu.Double, k, x, y cpu.Dense, w []float64)
	// diagonal returns k(xᵢ, xᵢ).
	diagonal(x cpu.Dense, w []float64) []float64
	// square sets the upper triangle of k to the Gram matrix of x. If there is a
	// memo, of the same size, it may write there what backward will need.
	square(d cpu.Double, k, memo, x cpu.Dense, w []float64)
	// backward adds the gradient of Σ gᵢⱼ·k(xᵢ, xⱼ) to dw, and to dx unless that
	// is empty. It is given the upper triangle of a symmetric g, and may overwrite g.
	backward(d cpu.Double, dw []float64, dx, g, memo, x cpu.Dense, w []float64)
	// penalty returns −log of the weights' prior, but for a constant, and adds its gradient to dw.
	penalty(dw, w []float64) float64
}

// stripRows is how many rows of a Gram matrix are worked on while they are in the cache.
const stripRows = 4 * cpu.Grain

// normalPenalty is a prior's part for one weight, which is x from its centre.
func normalPenalty(slope *float64, x, deviation float64) float64 {
	*slope += x / (deviation * deviation)
	return x * x / (2 * deviation * deviation)
}
