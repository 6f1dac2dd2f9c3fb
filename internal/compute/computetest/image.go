package computetest

import (
	"math"
	"sync"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

func (c *trial) someMap() compute.Map {
	return []compute.Map{compute.Identity, compute.ReLU, compute.Tanh, compute.Sigmoid}[c.rng.IntN(4)]
}

// mapped says that y, and perhaps slope, are a map of something that is known to a tolerance.
func mapped(f compute.Map, y, slope *operand, argument formula) {
	y.want = func(i, j int) (float64, float64) {
		x, tolerance := argument(i, j)
		value, _ := elementMaps[f](x)
		return value, tolerance
	}
	slope.want = func(i, j int) (float64, float64) {
		x, tolerance := argument(i, j)
		if f == compute.ReLU && (math.IsNaN(x) || math.Abs(x) <= tolerance) {
			return 0, unspecified
		}
		_, value := elementMaps[f](x)
		return value, tolerance
	}
}

// slopeFor returns a result that may be absent, and is if the map is the identity.
func (c *trial) slopeFor(f compute.Map, rows, cols int) *operand {
	if f == compute.Identity {
		return &operand{}
	}
	return c.perhaps(rows, cols)
}

func activate(c *trial) {
	f, src := c.someMap(), c.matrix(c.m, c.n)
	dst, slope := c.oneOf(c.matrix(c.m, c.n), src), c.perhaps(c.m, c.n)
	if f != compute.Identity {
		c.d.Activate(dst.Matrix, slope.Matrix, src.Matrix, f)
		mapped(f, dst, slope, nearly(src.at))
		return
	}
	src = c.filled(c.m, c.n, func(_, j int) float64 { return float64(j%3) * (0.5 + c.rng.Float64()) })
	c.d.Activate(dst.Matrix, slope.Matrix, src.Matrix, compute.InverseRoot)
	power := func(factor, p float64) formula {
		return roughly(func(i, j int) float64 {
			if src.at(i, j) == 0 {
				return 0
			}
			return factor * math.Pow(src.at(i, j), p)
		})
	}
	dst.want, slope.want = power(1, -0.5), power(-0.5, -1.5)
}

func transpose(c *trial) {
	rows, cols := 1+c.n%9, 1+c.k%40
	dst, src := c.matrix(c.m, rows*cols), c.matrix(c.m, rows*cols)
	c.d.Transpose(dst.Matrix, src.Matrix, cols)
	dst.want = exactly(func(i, j int) float64 { return src.at(i, j%rows*cols+j/rows) })
}

// someWindow returns one with a number of images and of filters. The first few trials are each large in one way.
func (c *trial) someWindow() (w compute.Window, n, filters int) {
	image := func(h, w, c int) compute.Image { return compute.Image{Height: h, Width: w, Channels: c} }
	switch c.seed {
	case 1:
		return compute.Window{In: image(12, 11, 3), Size: 3, Stride: 1, Padding: 1}, 7, 70
	case 2:
		return compute.Window{In: image(2, 3, 300), Size: 3, Stride: 1, Padding: 1}, 2, 53
	case 3:
		return compute.Window{In: image(3, 3, 2), Size: 3, Stride: 2, Padding: 1}, 150, 5
	case 4:
		return compute.Window{In: image(13, 14, 1), Size: 5, Stride: 1}, 19, 6
	case 5:
		return compute.Window{In: image(4, 6, 2), Size: 3, Stride: 1, Padding: 1}, 7, 2
	case 6:
		return compute.Window{In: image(2, 2, 3), Size: 3, Stride: 1, Padding: 1}, 3, 300
	}
	w = compute.Window{Size: 1 + c.rng.IntN(4), Stride: 1 + c.rng.IntN(3), Padding: c.rng.IntN(3)}
	least := max(1, w.Size-2*w.Padding)
	w.In = image(least+c.rng.IntN(6), least+c.rng.IntN(6), 1+c.k%5)
	return w, 1 + c.m%14, 1 + c.n%20
}

// under returns the column of the input that the p-th value under the window is, at an output pixel; or −1 on
// the padding.
func under(w compute.Window, pixel, p int) int {
	tap, across := p/w.In.Channels, w.Out(0).Width
	y, x := pixel/across*w.Stride+tap/w.Size-w.Padding, pixel%across*w.Stride+tap%w.Size-w.Padding
	if y < 0 || y >= w.In.Height || x < 0 || x >= w.In.Width {
		return -1
	}
	return (y*w.In.Width+x)*w.In.Channels + p%w.In.Channels
}

// tally is sums that are worked out all at once, with the sums of their terms' sizes.
type tally struct {
	cols         int
	total, sizes []float64
}

func newTally(rows, cols int) tally {
	return tally{cols, make([]float64, rows*cols), make([]float64, rows*cols)}
}

func (t tally) add(i, j int, term float64) {
	t.total[i*t.cols+j] += term
	t.sizes[i*t.cols+j] += math.Abs(term)
}

func (t tally) formula(work func()) formula {
	return func(i, j int) (float64, float64) {
		work()
		return t.total[i*t.cols+j], epsilon * (1 + t.sizes[i*t.cols+j])
	}
}

// eachTerm visits every product of a convolution of n images: a column of an input with a row of the weights,
// at an output pixel.
func eachTerm(w compute.Window, n int, visit func(i, pixel, p, input int)) func() {
	return sync.OnceFunc(func() {
		for pixel := range w.Out(0).Pixels() {
			for p := range w.Depth() {
				for i, input := 0, under(w, pixel, p); i < n && input >= 0; i++ {
					visit(i, pixel, p, input)
				}
			}
		}
	})
}

func convolve(c *trial) {
	w, n, filters := c.someWindow()
	f, values := c.someMap(), w.Out(filters).Values()
	x, y, slope := c.matrix(n, w.In.Values()), c.matrix(n, values), c.slopeFor(f, n, values)
	c.nan = false // a device may multiply the padding by the weights, or leave it out
	weights, bias, sums := c.matrix(w.Depth(), filters), c.matrix(1, filters), newTally(n, values)
	c.d.Convolve(compute.Convolve{
		Window: w, Y: y.Matrix, X: x.Matrix, W: weights.Matrix, Bias: bias.Matrix, Map: f, Slope: slope.Matrix,
	})
	sum := sums.formula(eachTerm(w, n, func(i, pixel, p, input int) {
		for k := range filters {
			sums.add(i, pixel*filters+k, x.at(i, input)*weights.at(p, k))
		}
	}))
	spoilt := make([]bool, n)
	for at := range n * x.Cols {
		spoilt[at/x.Cols] = spoilt[at/x.Cols] || math.IsNaN(x.at(at/x.Cols, at%x.Cols))
	}
	mapped(f, y, slope, func(i, j int) (float64, float64) {
		total, tolerance := sum(i, j)
		if spoilt[i] && !math.IsNaN(total) {
			return 0, unspecified
		}
		return total + bias.at(0, j%filters), tolerance
	})
}

func convolveGrad(c *trial) {
	w, n, filters := c.someWindow()
	c.nan = false
	x, weights, dy := c.matrix(n, w.In.Values()), c.matrix(w.Depth(), filters), c.matrix(n, w.Out(filters).Values())
	dx, dw := c.matrix(n, x.Cols), c.matrix(w.Depth(), filters)
	if c.seed > 6 {
		dx, dw = c.oneOf(dx, dx, &operand{}), c.oneOf(dw, dw, &operand{})
	}
	c.d.ConvolveGrad(compute.ConvolveGrad{
		Window: w, X: x.Matrix, W: weights.Matrix, DY: dy.Matrix, DX: dx.Matrix, DW: dw.Matrix,
	})
	byX, byW := newTally(n, x.Cols), newTally(w.Depth(), filters)
	work := eachTerm(w, n, func(i, pixel, p, input int) {
		for k := range filters {
			byX.add(i, input, dy.at(i, pixel*filters+k)*weights.at(p, k))
			byW.add(p, k, dy.at(i, pixel*filters+k)*x.at(i, input))
		}
	})
	dx.want, dw.want = byX.formula(work), byW.formula(work)
}

// somePool returns a window, images with many ties, and the pixel that each output must choose.
func (c *trial) somePool() (w compute.Window, x *operand, choose func(i, j int) float64) {
	w, n, _ := c.someWindow()
	w.Padding, w.Size = 0, min(w.Size, w.In.Height, w.In.Width)
	x = c.filled(n, w.In.Values(), func(int, int) float64 {
		if c.nan && c.rng.IntN(20) == 0 {
			return math.Copysign(math.NaN(), c.rng.NormFloat64())
		}
		return float64(c.rng.IntN(3)) * float64(c.rng.IntN(5)-2) / 4
	})
	return w, x, func(i, j int) float64 {
		best := under(w, j/w.In.Channels, j%w.In.Channels)
		for p := j % w.In.Channels; p < w.Depth(); p += w.In.Channels {
			if at := under(w, j/w.In.Channels, p); !math.IsNaN(x.at(i, best)) && !(x.at(i, at) <= x.at(i, best)) {
				best = at
			}
		}
		return float64(best / w.In.Channels)
	}
}

func pool(c *trial) {
	w, x, choose := c.somePool()
	channels, average := w.In.Channels, c.rng.IntN(3) == 0
	y, choice := c.matrix(x.Rows, w.Out(channels).Values()), &operand{}
	if !average {
		choice = c.perhaps(y.Rows, y.Cols)
	}
	c.d.Pool(compute.Pool{Window: w, Average: average, Y: y.Matrix, X: x.Matrix, Choice: choice.Matrix})
	choice.want, y.want = exactly(choose), func(i, j int) (float64, float64) {
		if !average {
			return x.at(i, int(choose(i, j))*channels+j%channels), 0
		}
		return sum(w.Size*w.Size, func(tap int) float64 {
			return x.at(i, under(w, j/channels, tap*channels+j%channels)) / float64(w.Size*w.Size)
		})
	}
}

func poolGrad(c *trial) {
	w, x, choose := c.somePool()
	channels, average := w.In.Channels, c.rng.IntN(3) == 0
	dx, dy, choice := c.matrix(x.Rows, x.Cols), c.matrix(x.Rows, w.Out(channels).Values()), &operand{}
	if !average {
		choice = c.filled(dy.Rows, dy.Cols, choose)
	}
	c.d.PoolGrad(compute.PoolGrad{Window: w, Average: average, DX: dx.Matrix, DY: dy.Matrix, Choice: choice.Matrix})
	sums := newTally(x.Rows, x.Cols)
	dx.want = sums.formula(eachTerm(w, x.Rows, func(i, pixel, p, input int) {
		if j := pixel*channels + p%channels; average {
			sums.add(i, input, dy.at(i, j)/float64(w.Size*w.Size))
		} else if int(choice.at(i, j)) == input/channels {
			sums.add(i, input, dy.at(i, j))
		}
	}))
}

func jitter(c *trial) {
	w, n, _ := c.someWindow()
	p := compute.Jitter{Image: w.In, Shift: c.rng.IntN(5), Flip: c.coin(), Key: random.NewKey(c.seed, "jitter")}
	dst, src := c.matrix(n, p.Values()), c.matrix(n, p.Values())
	p.Dst, p.Src = dst.Matrix, src.Matrix
	c.d.Schedule(nil, []compute.Step{{Number: c.k}})
	c.d.Jitter(p)
	dst.want = exactly(func(i, j int) float64 {
		r, y, x := p.Key.Block(uint64(i), uint64(c.k)), j/p.Channels/p.Width, j/p.Channels%p.Width
		if p.Flip && r[2]%2 == 1 {
			x = p.Width - 1 - x
		}
		y, x = y+int(r[0]%uint32(2*p.Shift+1))-p.Shift, x+int(r[1]%uint32(2*p.Shift+1))-p.Shift
		if y < 0 || y >= p.Height || x < 0 || x >= p.Width {
			return 0
		}
		return src.at(i, (y*p.Width+x)*p.Channels+j%p.Channels)
	})
}
