// Package kernels has the kernel functions that a network's feature maps approximate.
//
// A kernel is a small value whose zero works. Bandwidths are given as γ, never
// as σ: the thesis's γ is 1/(2σ²), and Giffon et al.'s is 1/σ².
package kernels

// Kernel is a similarity between two rows of the same length.
type Kernel interface {
	Eval(x, y []float64) float64
}
