// Package kernels has kernel functions and the feature maps that approximate them.
//
// The kernels serve package hybridnet's layers. The rest is useful alone, on
// gonum matrices: [Gram] computes a kernel exactly; [RFF], [Fastfood] and
// [Nystrom] each fit a [Map] that transforms rows into features; and [Mul] is the
// fast product that the layers use.
//
// # Conventions
//
// A row is an example. [Gram] works in float64. A map's features have about six
// digits, however far from the origin its rows lie, and so has [Mul], which works
// in float32. Work is spread over all the cores.
//
// Zero values work. A bandwidth is always γ, never σ: for the Gaussian kernel
// the thesis's γ is 1/(2σ²), and Giffon et al.'s is 1/σ². Each kernel that has
// one has three fields for it:
//
//   - Gamma is γ. Zero takes it from the data, as 1 over the median, among up to
//     256 rows, of the non-zero values of what γ multiplies. Eval has no data, and takes it for 1.
//   - Scale, if not 0, multiplies γ. It lets a sweep be centred on the data's own γ.
//   - Learn makes γ the start of one that a network learns. It means nothing outside one.
//
// A seed repeats a map bit for bit on one machine. Errors name the field or the row.
package kernels
