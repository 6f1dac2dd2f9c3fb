//go:build linux && (amd64 || arm64)

package cuda

import (
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/computetest"
	"github.com/hybridnet-go/lab/internal/compute/cuda/standin"
)

func open(t *testing.T, precision compute.Precision) *Device {
	t.Helper()
	standin.Use(t)
	d, err := Open(0, precision)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	return d
}

// At bf16, to show that only a LowPrecision product loses precision.
func TestConformance(t *testing.T) {
	d := open(t, compute.BF16)
	t.Log(d.Name(), "with", d.Libraries())
	computetest.Run(t, func() compute.Device { return open(t, compute.BF16) })
}
