package kernel

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// An Expansion is the form of a kernel machine and of a Gaussian process's mean:
//
//	Offset + Σⱼ Coefficientsⱼ·k(z, Centresⱼ),   z = x·diag(Scales)·Map.
//
// With no kernel it is Offset + z·Coefficients.
type Expansion struct {
	Root   bool      // each input is first replaced by its square root, and a negative one by 0
	Scales []float64 // or nil
	Map    cpu.Dense // or empty

	Kernel  Kernel
	Weights []float64 // as [Kernel.OnHost] takes them

	Centres, Coefficients cpu.Dense
	Offset                []float64
}

// OnDevice returns an Op for inference with the expansion's kernel. place makes a matrix of one row on the device.
func (e Expansion) OnDevice(d compute.Device, rows int, place func(weights []float64) compute.Matrix) Op {
	sizes := Sizes{Rows: rows, Landmarks: e.Centres.Rows, Inputs: e.Centres.Cols}
	weights := e.Weights
	if weights == nil {
		weights = Starts(e.Kernel.Weights(sizes.Inputs))
	}
	var params []Param
	for _, w := range e.Kernel.Weights(sizes.Inputs) {
		params, weights = append(params, Param{Value: place(weights[:len(w.Start)])}), weights[len(w.Start):]
	}
	return e.Kernel.partOnDevice(d, sizes, params)
}
