package onnx

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
)

// channelsFirst returns rows of images as ONNX's operations take them.
func channelsFirst(v value, s compute.Image) value {
	return v.reshape(-1, s.Height, s.Width, s.Channels).transpose(0, 3, 1, 2)
}

func channelsLast(v value, width int) value { return v.transpose(0, 2, 3, 1).reshape(-1, width) }

func window(w compute.Window) attributes {
	return attributes{
		"kernel_shape": []int{w.Size, w.Size}, "strides": []int{w.Stride, w.Stride},
		"pads": []int{w.Padding, w.Padding, w.Padding, w.Padding},
	}
}

func (t *tracer) Convolve(c compute.Convolve) {
	if t.onHost(c.Y, c.X) {
		t.host.Convolve(c)
		return
	}
	filters := t.read(c.W).reshape(c.Size, c.Size, c.In.Channels, c.W.Cols).transpose(3, 2, 0, 1)
	y := t.emit("Conv", float32Type, window(c.Window), channelsFirst(t.read(c.X), c.In), filters, t.read(c.Bias).reshape(-1))
	t.write(c.Y, channelsLast(mapped(y, c.Map), c.Y.Cols))
}

func (t *tracer) Pool(p compute.Pool) {
	if t.onHost(p.Y, p.X) {
		t.host.Pool(p)
		return
	}
	op := "MaxPool"
	if p.Average {
		op = "AveragePool"
	}
	t.write(p.Y, channelsLast(t.emit(op, float32Type, window(p.Window), channelsFirst(t.read(p.X), p.In)), p.Y.Cols))
}

func (t *tracer) Normalize(n compute.Normalize) {
	if t.onHost(n.Y, n.X) {
		t.host.Normalize(n)
		return
	}
	factors := t.numbers(n.Scale)
	for c, variance := range t.numbers(n.Variance) {
		factors[c] /= float32(math.Sqrt(float64(variance) + compute.Fuzz))
	}
	x := t.read(n.X).reshape(-1, len(factors))
	y := x.sub(t.read(n.Mean)).mul(t.constant(float32Type, factors, len(factors))).add(t.read(n.Shift))
	t.write(n.Y, mapped(y, n.Map).reshape(-1, n.Y.Cols))
}
