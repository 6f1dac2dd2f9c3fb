//go:build linux && (amd64 || arm64)

package main

import (
	"testing"

	"github.com/hybridnet-go/lab/internal/compute/cuda/standin"
)

func TestVerdictSaysWhatPrecisionWasUsed(t *testing.T) {
	all := []*contestant{
		{seconds: []float64{0.02, 0.04, 0.03}, last: lap{Accuracy: 0.5}},
		{mode: "eager", seconds: []float64{0.12, 0.24, 0.3}, last: lap{Accuracy: 0.25}},
		{mode: "graphs", seconds: []float64{0.02, 0.05, 0.06}, last: lap{Accuracy: 0.75}},
	}
	const ratios = ": 30 ms, accuracy 0.5000; 6.00 times eager (0.2500), goal 5 met; 1.25 times graphs (0.7500), goal 1.5 MISSED"
	for leastBits, want := range map[int64]string{0: "bf16", 11: "bf16 (but our products keep 11 bits, as in tf32)"} {
		standin.Set(t, "least bits", leastBits)
		got, err := race{name: "fashion-rff", precision: "bf16"}.verdict(all)
		if err != nil || got != "result: fashion-rff in "+want+ratios {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
