package compute

import (
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Image is the shape of a matrix's row that holds one: its pixels row by row, the channels last.
type Image struct{ Height, Width, Channels int }

// Pixels returns their number.
func (s Image) Pixels() int { return s.Height * s.Width }

// Values returns the length of the matrix's row.
func (s Image) Values() int { return s.Pixels() * s.Channels }

func (s Image) String() string { return fmt.Sprintf("%d×%d×%d", s.Height, s.Width, s.Channels) }

// Window is a square that moves over images with a border of zeros. At output pixel (y, x),
// its tap (u, v) lies on input pixel (y·Stride + u − Padding, x·Stride + v − Padding).
type Window struct {
	In                    Image
	Size, Stride, Padding int
}

// Out returns the shape of the outputs, which must not be empty.
func (w Window) Out(channels int) Image {
	places := func(n int) int { return (n+2*w.Padding-w.Size)/w.Stride + 1 }
	return Image{places(w.In.Height), places(w.In.Width), channels}
}

// Depth returns the number of values under the window.
func (w Window) Depth() int { return w.Size * w.Size * w.In.Channels }

// Convolve sets each pixel of Y to Map(x·W + Bias), where x is the values under the
// window there, tap by tap. W has a column for each of Y's channels. An image with a value
// that is not finite may have NaN at other pixels than those whose window has it.
type Convolve struct {
	Window
	Y, X, W      Matrix
	Bias         Matrix // one row
	Map          Map    // not Cosine
	Slope        Matrix // if present, receives the derivative of a Map other than Identity
	LowPrecision bool   // as in Product
}

// ConvolveGrad takes the gradient DY of Convolve's sums back. Either result may be absent.
type ConvolveGrad struct {
	Window
	X, W, DY     Matrix
	DX, DW       Matrix
	LowPrecision bool
}

// Pool sets each of Y's values to the largest of its channel's under the window, which
// has no padding; or to their mean. A NaN counts as the largest.
type Pool struct {
	Window
	Average bool
	Y, X    Matrix
	Choice  Matrix // if present, receives the number of the first pixel with the largest
}

// PoolGrad takes the gradient DY of Pool's Y back.
type PoolGrad struct {
	Window
	Average        bool
	DX, DY, Choice Matrix
}

// Fuzz is what is added to a variance before its root is taken, as in PyTorch.
const Fuzz = 1e-5

// Channels are batch normalisation's values. Each is one row, with a column a channel.
type Channels struct {
	Scale, Mean, Variance Matrix
	// Examples, if not 0, says that Mean and Variance are those of so many first rows, over all their pixels.
	Examples int
}

// Normalize sets Y = Map(Scale·(X − Mean)/√(Variance + Fuzz) + Shift).
// With Examples it sets Mean and Variance first.
type Normalize struct {
	Channels
	Y, X  Matrix
	Shift Matrix
	Map   Map    // not Cosine
	Slope Matrix // if present, receives the derivative of a Map other than Identity
}

// NormalizeGrad takes the gradient DY of Normalize's Y back, in place.
type NormalizeGrad struct {
	Channels
	DY, X, Slope   Matrix // Slope may be absent
	DScale, DShift Matrix
}

// Jitter moves each image by up to Shift pixels either way, filling with zeros, and may mirror it.
//
// With r = Key.Block(i, the current step's Number) for row i, pixel (y, x) comes from
// (y + r₀%(2·Shift+1) − Shift, x′ + r₁%(2·Shift+1) − Shift), where x′ is Width − 1 − x if Flip is set and r₂
// is odd, and else x.
type Jitter struct {
	Image
	Dst, Src Matrix
	Shift    int
	Flip     bool
	Key      random.Key
}
