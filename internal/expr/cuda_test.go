//go:build linux && (amd64 || arm64)

package expr

import (
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cuda"
	"github.com/hybridnet-go/lab/internal/compute/cuda/standin"
)

func TestRandomFormulasOnTheGPU(t *testing.T) {
	standin.Use(t)
	d, err := cuda.Open(0, compute.Float32)
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	eachRandomFormula(t, 24, Size{Rows: 5, Cols: 35, Depth: 3}, func(text string, c *trial) { c.checkDevice(t, text, d) })
}
