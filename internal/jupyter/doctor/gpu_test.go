//go:build linux && (amd64 || arm64)

package doctor

import (
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute/cuda/standin"
)

func TestGPU(t *testing.T) {
	standin.Set(t, "cards", 1)
	for _, c := range []struct {
		setting string
		value   int64
		state   State
		words   string
	}{
		{"cards", 1, OK, "cuda:0 (stand-in|capability 9.0|CUDA 13.0|cuBLAS 13|self-test: the losses"},
		{"cards", 0, Absent, "no NVIDIA GPU"},
		{"version", 11080, Problem, "too old"},
		{"product error", 5, Problem, "the self-test failed: with RFF"},
	} {
		t.Run(c.setting, func(t *testing.T) {
			standin.Set(t, c.setting, c.value)
			want(t, gpuChecks(t.Context(), false)[0](), c.state, strings.Split(c.words, "|")...)
		})
	}
}
