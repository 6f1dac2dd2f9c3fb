// Package machine fits kernel ridge regressions, and predicts with them.
//
// A machine is f(x) = b + Σⱼ aⱼ·k(z(x), cⱼ), where z is a [Map] of the inputs and the centres c are mapped
// training rows. The coefficients a minimise Σᵢ wᵢ·‖f(xᵢ) − yᵢ‖² + α·‖f‖².
//
// A fit has three parts. A search on a sample of the rows chooses the kernel, α and the map, which may be the metric
// of a recursive feature machine. A solver then finds the coefficients for the training rows, whose predictions
// of the validation rows are kept. Last, the solver takes the validation rows in as well.
//
// There are three solvers. Few rows are factored, more are swept a block at a time, and the most are regressed
// on landmarks by conjugate gradients. Kernel values are the device's float32, and factors the host's float64.
package machine
