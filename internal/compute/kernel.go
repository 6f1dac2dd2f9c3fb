package compute

import "fmt"

// Shape is a kernel as a function of the squared distance d² = r².
type Shape int

// The shapes. In Matérn's, s = √(2ν)·γr.
const (
	Gaussian Shape = iota // exp(−γd²)
	Matern12              // exp(−s)
	Matern32              // (1 + s)·exp(−s)
	Matern52              // (1 + s + s²/3)·exp(−s)
)

// The sum ‖x‖² + ‖y‖² − 2x·y has a rounding error in proportion to ‖x‖² + ‖y‖², however small
// the distance. Where a kernel would magnify that error, the rows are subtracted instead.
const (
	// Far is the γ‖x‖², or γ²‖x‖² for Matérn's shapes, above which a row lies many bandwidths from the origin.
	Far = 8
	// FarShare is the share of ‖x‖² + ‖y‖² up to which d² makes such a row and another a near pair.
	FarShare = 1.0 / 32
	// CornerShare is that share for the other rows, under Matérn's shapes, which take the root of d².
	// It is also the 1 − |cos θ| under which the arc-cosine kernel of degree 0 goes back to the rows.
	CornerShare = 1.0 / 1024
)

// Resolution is the 1 − |cos θ| under which the arc-cosine kernels have the slopes of parallel rows.
const Resolution = 1e-6

// Radial turns inner products xᵢ·yⱼ into kernel values, in place, by way of
// d² = max(0, ‖xᵢ‖² + ‖yⱼ‖² − 2xᵢ·yⱼ). For a near pair it takes d² = ‖Xᵢ − Yⱼ‖².
type Radial struct {
	K                  Matrix
	RowNorms, ColNorms Matrix // one row each: ‖xᵢ‖² and ‖yⱼ‖²
	X, Y               Matrix // the rows x and y, before any shift that they have in common
	Shape              Shape
	Gamma              float32

	// Both or neither are present. They receive 2·∂K/∂d², so that ∂K/∂x = (Slope + Near)·(x − y).
	// Near has it for the near pairs and Slope for the others. Matérn's is 0 where x = y.
	Slope, Near Matrix
}

// NearGrad adds the near pairs' part of a gradient G of Radial's K, which products would lose:
//
//	DXᵢ += Σⱼ Gᵢⱼ·Nearᵢⱼ·(Xᵢ − Yⱼ),   DYⱼ += Σᵢ Gᵢⱼ·Nearᵢⱼ·(Yⱼ − Xᵢ).
//
// Near is never positive, and where it is 0 there is no term.
type NearGrad struct {
	DX, DY  Matrix // DY may be absent
	X, Y    Matrix
	G, Near Matrix
}

// Zonal turns inner products into the values of the polynomial kernel
// (γx·y + Offset)ⁿ, in place. If Angular is set it gives the arc-cosine kernel
// ‖x‖ⁿ‖y‖ⁿJₙ(θ)/π instead, for n up to 2, with a right angle to any zero row.
type Zonal struct {
	K Matrix
	// If present, these receive what makes ∂K/∂x = Slope·y + RowSlope·x and ∂K/∂y = Slope·x + ColSlope·y.
	Slope, RowSlope, ColSlope Matrix
	RowNorms, ColNorms        Matrix // as in Radial
	X, Y                      Matrix // the rows, for angles that are too small for float32 products

	Angular       bool
	Degree        int // n
	Gamma, Offset float32
}

// Term is a symmetric function of two coordinates. Those of χ² take a negative
// coordinate for 0, and are 0, with their slopes, where both are.
type Term int

// The terms.
const (
	Absolute Term = iota // |x − y|
	Chi                  // (x − y)²/(x + y)
	Harmonic             // 2xy/(x + y)
)

// Pairwise sets Kᵢⱼ = Map(Scale·Σₖ Term(Xᵢₖ, Yⱼₖ)).
type Pairwise struct {
	K, X, Y Matrix
	Term    Term
	Scale   float32
	Map     Map    // not Cosine
	Slope   Matrix // if present, receives the derivative of a Map other than Identity
}

// PairwiseGrad sets DXᵢₖ = Scale·Σⱼ Gᵢⱼ·∂Term/∂x(Xᵢₖ, Yⱼₖ).
type PairwiseGrad struct {
	DX, X, Y Matrix
	G        Matrix
	TransG   bool
	Term     Term
	Scale    float32
}

// MinStack is the least Size of Stacks.
const MinStack = 64

// Stacks are Fastfood's matrix V. Each row of its tensors is one stack,
//
//	Scale·diag(S)·H·diag(G)·Π·H·diag(B),
//
// where H is the Hadamard matrix of ±1 and (Πx)ᵢ = x[Order[i]]. The tensors'
// width is a power of two, at least MinStack. Inputs are padded to it with
// zeros, and the last stack's spare outputs are dropped.
type Stacks struct {
	B, Order, G, S Matrix
	Scale          float32
}

// Dims returns the stacks' number and size, and panics unless those suit so many inputs and outputs.
func (s *Stacks) Dims(inputs, outputs int) (count, size int) {
	count, size = s.B.Rows, s.B.Cols
	if size < max(MinStack, inputs) || size&(size-1) != 0 || count != (outputs+size-1)/size {
		panic(fmt.Sprintf("compute: %d stacks of %d do not take %d inputs to %d outputs", count, size, inputs, outputs))
	}
	return count, size
}

// Fastfood sets each row of Y to Gain·cos(Vx + Phase).
type Fastfood struct {
	Stacks
	Y, X  Matrix
	Phase Matrix // one row
	Gain  float32
	Slope Matrix // if present, receives the derivative by the phase
}

// FastfoodGrad takes the gradient DY of Fastfood's Y back. Its results may be absent.
type FastfoodGrad struct {
	Stacks
	X, DY, Slope Matrix
	DX           Matrix
	DB, DG, DS   Matrix // all or none: a row an example, with its stacks' gradients side by side
}
