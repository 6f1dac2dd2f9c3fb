package compute

import "github.com/hybridnet-go/lab/internal/compute/random"

// Loss is, for each row of the current step's batch, the cross-entropy
// −Σⱼ tⱼ·log softmax(z)ⱼ, or the mean of (zⱼ − tⱼ)². Any of its results may be absent.
type Loss struct {
	Squared bool
	Outputs Matrix // z, a row an example
	Targets Matrix // t, the same shape

	Each    Matrix // one row: receives each example's loss
	Grad    Matrix // receives the gradient of the batch's mean loss
	History Matrix // its rows from the step's First on receive the outputs
	Totals  Matrix // 1×2: the batch's summed loss and its count of right classes are added
}

// Rule is a way to move weights w along a gradient g, at the current step's rate η.
type Rule int

// The rules are PyTorch's, with t the step's number.
const (
	Momentum Rule = iota // m = β₁m + g;  w −= ηm
	RMSprop              // v = β₂v + (1−β₂)g²;  w −= ηg/(√v + ε)
	Adam                 // m = β₁m + (1−β₁)g;  v as above;  w −= η(m/(1−β₁ᵗ))/(√(v/(1−β₂ᵗ)) + ε)
)

// Update applies a Rule to W, with g = Grad + Decay·W.
type Update struct {
	Rule                  Rule
	W, Grad               Matrix
	M, V                  Matrix // the rule's state; absent if it has no use for one
	Beta1, Beta2, Epsilon float32
	Decay                 float32
	Pace                  float32 // multiplies the rate; 0 means 1
}

// Dims returns W's shape, and panics unless the state suits the rule.
func (u *Update) Dims() (rows, cols int) {
	if u.M.Present() == (u.Rule == RMSprop) || u.V.Present() == (u.Rule == Momentum) {
		panic("compute: an update's state does not suit its rule")
	}
	return u.W.Rows, u.W.Cols
}

// Perturb sets Dst = Src + Sign·c·Δ, with c the current step's Size.
//
// Element (i, j) of Δ is −1 if bit j%32 of word j/32%4 of
// Key.Block(i<<32 + j/128, the current step's Number) is set, and else 1.
type Perturb struct {
	Dst, Src Matrix
	Sign     float32
	Key      random.Key
}

// Estimate adds Scale·(Plus − Minus)/(2c)·Δ to Grad, with c and Δ as in Perturb.
// Plus and Minus are one row of losses: either one for each row of Grad, or just one.
type Estimate struct {
	Grad        Matrix
	Plus, Minus Matrix
	Scale       float32
	Key         random.Key
}

// Losses returns how many Plus and Minus must each have.
func (e *Estimate) Losses() int {
	if e.Plus.Cols == 1 {
		return 1
	}
	return e.Grad.Rows
}
