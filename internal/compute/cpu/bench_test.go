package cpu

import (
	"fmt"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
)

// BenchmarkProduct times the products of the thesis's net as shares of the peak.
func BenchmarkProduct(b *testing.B) {
	for _, c := range []struct {
		name    string
		m, k, n int
		p       compute.Product
	}{
		{"dense", 128, 784, 1024, compute.Product{}},
		{"features", 128, 1024, 2048, compute.Product{Reused: true, Map: compute.Cosine, Gain: 1}},
		{"features-back", 128, 2048, 1024, compute.Product{Reused: true, TransB: true}},
		{"dense-back", 128, 1024, 2048, compute.Product{TransB: true}},
		{"gradient", 784, 128, 1024, compute.Product{TransA: true}},
		{"folding", 58, 1024, 2048, compute.Product{Reused: true}},
		{"wide", 128, 2048, 1024, compute.Product{}},
		{"output", 128, 2048, 10, compute.Product{}},
		{"output-back", 128, 10, 2048, compute.Product{TransB: true}},
		{"output-gradient", 2048, 128, 10, compute.Product{TransA: true}},
	} {
		timeIt := func(b *testing.B) {
			d := New(0)
			matrix := func(rows, cols int, trans bool) compute.Matrix {
				if trans {
					rows, cols = cols, rows
				}
				return compute.Upload(d, rows, cols, wave(rows*cols, 1, 0))
			}
			p := c.p
			p.A, p.B, p.C = matrix(c.m, c.k, p.TransA), matrix(c.k, c.n, p.TransB), d.Alloc(c.m, c.n)
			for b.Loop() {
				d.Product(p)
			}
			rate := 2 * float64(c.m*c.k*c.n) * float64(b.N) / b.Elapsed().Seconds()
			b.ReportMetric(rate/1e9, "GFLOP/s")
			b.ReportMetric(100*rate/d.Peak(), "%peak")
		}
		b.Run(c.name, timeIt)
		c.p.LowPrecision = true
		b.Run(c.name+", in training", timeIt)
	}
}

// BenchmarkConvolve times layers of LeNet and VGG19. The rates count the taps on the padding, which are left out.
func BenchmarkConvolve(b *testing.B) {
	for _, c := range []struct{ side, channels, filters, size, padding int }{
		{28, 1, 6, 5, 0}, {12, 6, 16, 5, 0}, {32, 8, 8, 3, 1}, {32, 3, 64, 3, 1}, {32, 64, 64, 3, 1}, {16, 128, 128, 3, 1},
		{8, 256, 256, 3, 1}, {4, 512, 512, 3, 1}, {2, 512, 512, 3, 1},
	} {
		const n = 128
		d, w := New(0), compute.Window{
			In: compute.Image{Height: c.side, Width: c.side, Channels: c.channels}, Size: c.size, Stride: 1, Padding: c.padding,
		}
		matrix := func(rows, cols int) compute.Matrix { return compute.Upload(d, rows, cols, wave(rows*cols, 1, 0)) }
		x, y, weights, bias := matrix(n, w.In.Values()), matrix(n, w.Out(c.filters).Values()), matrix(w.Depth(),
			c.filters), matrix(1, c.filters)
		dx, dw := d.Alloc(n, x.Cols), d.Alloc(weights.Rows, c.filters)
		for i, op := range []func(){
			func() { d.Convolve(compute.Convolve{Window: w, Y: y, X: x, W: weights, Bias: bias}) },
			func() { d.ConvolveGrad(compute.ConvolveGrad{Window: w, X: x, W: weights, DY: y, DX: dx}) },
			func() { d.ConvolveGrad(compute.ConvolveGrad{Window: w, X: x, W: weights, DY: y, DW: dw}) },
		} {
			b.Run(fmt.Sprint(w.In, "→", c.filters, "/", []string{"forward", "inputs", "weights"}[i]), func(b *testing.B) {
				for b.Loop() {
					op()
				}
				b.ReportMetric(2*float64(n*y.Cols*w.Depth())*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
	}
}
