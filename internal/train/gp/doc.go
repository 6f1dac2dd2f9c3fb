// Package gp fits Gaussian processes, and predicts with them.
//
// A target is y = f(x) + ε. The function f has the covariance a·k(x, x′), and the noise ε has the variance a·λ.
// The kernel's weights and the ratio λ maximise the evidence p(y), in which the best amplitude a has a closed form.
// The posterior is then found in one of three ways: exactly, on landmarks, or among a linear kernel's weights.
//
// Everything is in float64 on the host, but for the products of a pass over many rows, which are the device's.
// A symmetric matrix is held as its upper triangle.
package gp
