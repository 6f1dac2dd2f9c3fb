//go:build linux && (amd64 || arm64)

package cuda

import (
	"math"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// The conformance suite's operands start anywhere, and so seldom meet the kernels' ways for
// rows that start on 16 bytes. These operations do, and each returns its results.
type packedOperation func(d compute.Device) []compute.Matrix

// signed returns draws from −½ to ½.
func signed(d compute.Device, rows, cols int) compute.Matrix {
	m, half := drawn(d, rows, cols), d.Alloc(1, cols)
	d.Fill(half, -0.5)
	d.Add(m, 1, m, half)
	return m
}

func packedConvolution(w compute.Window, filters int) packedOperation {
	return func(d compute.Device) []compute.Matrix {
		const n = 3
		x, weights, values := signed(d, n, w.In.Values()), signed(d, w.Depth(), filters), w.Out(filters).Values()
		y, slope, dx, dw := d.Alloc(n, values), d.Alloc(n, values), d.Alloc(n, x.Cols), d.Alloc(w.Depth(), filters)
		d.Convolve(compute.Convolve{
			Window: w, Y: y, X: x, W: weights, Bias: signed(d, 1, filters), Map: compute.Tanh, Slope: slope,
		})
		d.Multiply(y, y, slope)
		d.ConvolveGrad(compute.ConvolveGrad{Window: w, X: x, W: weights, DY: y, DX: dx, DW: dw})
		return []compute.Matrix{y, slope, dx, dw}
	}
}

func packedPool(w compute.Window, average bool) packedOperation {
	return func(d compute.Device) []compute.Matrix {
		x, values := signed(d, 3, w.In.Values()), w.Out(w.In.Channels).Values()
		p := compute.Pool{Window: w, Average: average, Y: d.Alloc(3, values), X: x}
		if !average {
			p.Choice = d.Alloc(3, values)
		}
		d.Pool(p)
		d.PoolGrad(compute.PoolGrad{Window: w, Average: average, DX: x, DY: p.Y, Choice: p.Choice})
		return []compute.Matrix{p.Y, x}
	}
}

func packedNormalization(d compute.Device) []compute.Matrix {
	const n, channels, values = 5, 8, 24
	x, y, slope, dy := drawn(d, n, values), d.Alloc(n, values), d.Alloc(n, values), signed(d, n+1, values).Top(n)
	c := compute.Channels{Scale: drawn(d, 1, channels), Mean: d.Alloc(1, channels), Variance: d.Alloc(1, channels), Examples: n - 1}
	d.Normalize(compute.Normalize{Channels: c, Y: y, X: x, Shift: signed(d, 1, channels), Map: compute.Sigmoid, Slope: slope})
	d.NormalizeGrad(compute.NormalizeGrad{
		Channels: c, DY: dy, X: x, Slope: slope, DScale: d.Alloc(1, channels), DShift: d.Alloc(1, channels),
	})
	return []compute.Matrix{y, slope, dy}
}

func packedUpdate(d compute.Device) []compute.Matrix {
	d.Schedule(nil, []compute.Step{{Number: 3, Rate: 0.5}})
	u := compute.Update{
		Rule: compute.Adam, Beta1: 0.5, Beta2: 0.75, Epsilon: 0.01, Decay: 0.25,
		W: signed(d, 70, 20), Grad: signed(d, 71, 20).Top(70), M: signed(d, 72, 20).Top(70), V: drawn(d, 73, 20).Top(70),
	}
	d.Update(u)
	return []compute.Matrix{u.W, u.M, u.V}
}

func TestPackedRowsAgreeWithTheProcessor(t *testing.T) {
	image := compute.Image{Height: 5, Width: 7, Channels: 12}
	operations := map[string]packedOperation{
		"convolution":     packedConvolution(compute.Window{In: image, Size: 3, Stride: 2, Padding: 1}, 72),
		"max pooling":     packedPool(compute.Window{In: image, Size: 3, Stride: 2}, false),
		"average pooling": packedPool(compute.Window{In: image, Size: 3, Stride: 2}, true),
		"normalisation":   packedNormalization,
		"update":          packedUpdate,
	}
	processor, err := cpu.Open(1)
	if err != nil {
		t.Fatal(err)
	}
	d := open(t, compute.Float32)
	for name, operation := range operations {
		got, want := read(t, d, operation(d)...), read(t, processor, operation(processor)...)
		for i := range want {
			if !(math.Abs(float64(got[i]-want[i])) <= 1e-4) {
				t.Errorf("%s: result %d is %v, want %v", name, i, got[i], want[i])
				break
			}
		}
	}
}
