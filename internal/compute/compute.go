// Package compute is the interface between the layers and the hardware.
//
// A [Device] owns its memory and runs operations in the order they are issued,
// possibly after the call has returned. The host sees results only through
// Read, which is also where any earlier failure is reported. Whatever changes
// from one training step to the next (the batch, the rate, the step's number)
// comes from the device's schedule and not from an argument, so a step can be
// recorded once and replayed.
//
// Operands of the wrong shape are bugs of the caller's, and panic. Operands
// must not overlap, except that an element-wise operation may work in place.
// The same operations give the same bits, whatever the number of threads.
package compute

import (
	"errors"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Device is a place to keep matrices and compute with them. It serves one
// goroutine at a time.
type Device interface {
	// Name describes the device to a user.
	Name() string
	// Capacity is how many bytes of memory the device has.
	Capacity() int64
	Traits() Traits
	// Close frees everything on the device.
	Close()

	// Alloc returns a matrix of zeros.
	Alloc(rows, cols int) Matrix
	// Table returns a matrix that only Copy and Gather may read, and nothing may write.
	Table(Table) Matrix
	// Free releases a matrix from Alloc or Table, and every view of it.
	Free(Matrix)
	// Write sets dst from values in row order, which it does not keep.
	Write(dst Matrix, values []float32)
	// Read waits for all earlier work and copies src to values, in row order.
	Read(values []float32, src Matrix) error

	// Schedule lays out the coming steps and makes the first one current.
	Schedule(order []int32, steps []Step)
	// Tick makes the next step current.
	Tick()
	// Record returns a function that does what step does. Each call of step
	// must issue the same operations, and none of those above but Tick.
	Record(step func()) func()

	// Fill sets every element of dst.
	Fill(dst Matrix, value float32)
	// Copy sets dst = src.
	Copy(dst, src Matrix)
	// Gather sets row i of dst to row order[First+i] of src, for the current step.
	Gather(dst, src Matrix)
	// Add sets dst = scale·a + b, where b may be one row, which is repeated, or absent.
	Add(dst Matrix, scale float32, a, b Matrix)
	// Multiply sets dst = a ⊙ b, where b may be one row, which is repeated.
	Multiply(dst, a, b Matrix)
	// ScaleRows multiplies row i of src by element i of the one-row matrix scales.
	ScaleRows(dst, src, scales Matrix)
	// SumColumns sets the one-row matrix dst to scale times the sum of each column of src.
	SumColumns(dst, src Matrix, scale float32)
	// DotRows sets element i of the one-row matrix dst to aᵢ·bᵢ, or to the sum of aᵢ if b is absent.
	DotRows(dst, a, b Matrix)
	// Mask draws a dropout mask. Element (i, j) is 0 if word j%4 of
	// key.Block(i<<32 + j/4, the current step's Number) is under rate·2³², else 1/(1−rate).
	Mask(dst Matrix, rate float32, key random.Key)

	// Activate sets dst = f(src) and, if it is present, slope to the derivative. f is neither Identity nor Cosine.
	Activate(dst, slope, src Matrix, f Map)
	// Transpose takes each row of src for a matrix of so many columns, and sets dst's to its transpose.
	Transpose(dst, src Matrix, cols int)

	Product(Product)
	Chain(Chain)

	Convolve(Convolve)
	ConvolveGrad(ConvolveGrad)
	Pool(Pool)
	PoolGrad(PoolGrad)
	Normalize(Normalize)
	NormalizeGrad(NormalizeGrad)
	Jitter(Jitter)

	Radial(Radial)
	NearGrad(NearGrad)
	Zonal(Zonal)
	Pairwise(Pairwise)
	PairwiseGrad(PairwiseGrad)
	Fastfood(Fastfood)
	FastfoodGrad(FastfoodGrad)

	Loss(Loss)
	Update(Update)
	Perturb(Perturb)
	Estimate(Estimate)
}

// Traits are the ways in which devices differ.
type Traits struct {
	// Precision is that of LowPrecision products.
	Precision Precision
	// Remote is whether the host's own code must wait for a copy of what it reads.
	Remote bool
	// RowsAlone is whether a row of a product has the same bits whatever other rows are in it.
	RowsAlone bool
	// Notes say what has made the device slower than it might be, so far.
	Notes []string
}

// Precision is what a product's factors may be rounded to. Its sums are float32.
type Precision string

// The precisions.
const (
	Float32 Precision = ""
	TF32    Precision = "tf32" // 11 significant bits
	BF16    Precision = "bf16" // 8
)

// ErrMemory is wrapped by the error of a device that ran out.
var ErrMemory = errors.New("out of memory")

// Step is what distinguishes one training step from another.
type Step struct {
	First  int     // where the batch starts in the order
	Number int     // from 1, through all epochs
	Rate   float32 // the learning rate
	Size   float32 // of a perturbation
}

// Map is a function applied to each element.
type Map int

// The maps that an operation can apply.
const (
	Identity Map = iota
	ReLU
	Tanh
	Sigmoid
	Cosine // Gain·cos x, accurate however large x is
	Exp    // of x up to 60; a result under 2⁻⁵⁴ may be 0

	// InverseRoot is 1/√x, for x of 10⁻²⁴ or more, and else 0. Only Activate takes it.
	InverseRoot
)

// Product sets C = Map(Scale·A·B + Bias). It may take 0·B for 0 where B is not finite.
type Product struct {
	C, A, B        Matrix
	TransA, TransB bool
	Scale          float32 // 0 means 1
	Bias           Matrix  // absent, one row, or C's shape; it may be C itself

	Map   Map
	Gain  float32 // of Cosine
	Slope Matrix  // if present, receives the derivative of a Map other than Identity

	// Reused promises that B will be used many times before it next changes,
	// so that rearranging it is worth while. It does not affect the result.
	Reused bool
	// LowPrecision allows the device's lower precision, if it has one, or a way of
	// summing whose error is bounded by the factors' norms and not term by term.
	LowPrecision bool

	// Then, if set, follows, with C as its Grad. The product must be plain A·B, and
	// C's values are left unspecified, so that they need never reach memory.
	Then *Update
}

// Dims returns C's shape, and the number of terms in each of its sums.
func (p *Product) Dims() (m, n, k int) {
	if p.TransA {
		return p.C.Rows, p.C.Cols, p.A.Rows
	}
	return p.C.Rows, p.C.Cols, p.A.Cols
}
