package cpu

import (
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
		{"features", 128, 1024, 2048, compute.Product{Steady: true, Map: compute.Cosine, Gain: 1}},
		{"features-back", 128, 2048, 1024, compute.Product{Steady: true, TransB: true}},
		{"dense-back", 128, 1024, 2048, compute.Product{TransB: true}},
		{"gradient", 784, 128, 1024, compute.Product{TransA: true}},
		{"output", 128, 2048, 10, compute.Product{}},
		{"output-back", 128, 10, 2048, compute.Product{TransB: true}},
		{"output-gradient", 2048, 128, 10, compute.Product{TransA: true}},
	} {
		b.Run(c.name, func(b *testing.B) {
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
		})
	}
}
