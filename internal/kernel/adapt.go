package kernel

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
)

// SampleRows is how many rows a kernel's bandwidth is measured on.
const SampleRows = 256

// Sample is some of a kernel's inputs, from which it takes the settings that its user left to the data.
type Sample struct {
	Rows *mat.Dense
	// Targets, which may be nil, has a regression's first target for each row. Periods are found from it.
	Targets []float64
	// Table says what the inputs are, if they are the data's own columns and not a layer's outputs.
	Table Table
	// Channels, if not 0, says that a row has so many, and that the kernel is to see one at a time.
	Channels int
	// Precise says that the kernel is to be computed in float64, so that its γ need not fit a float32.
	Precise bool
}

// thinned returns s with no more rows than it is quick to compare in pairs.
func (s Sample) thinned() Sample {
	const most = 4 * SampleRows
	n, inputs := s.Rows.Dims()
	if n <= most {
		return s
	}
	all := s
	s.Rows, s.Targets = mat.NewDense(most, inputs, nil), nil
	for at, i := range random.New(0, "sample").Perm(n)[:most] {
		s.Rows.SetRow(at, all.Rows.RawRowView(int(i)))
		if all.Targets != nil {
			s.Targets = append(s.Targets, all.Targets[i])
		}
	}
	return s
}

// Table describes the inputs that the preprocessing makes of a table.
type Table struct {
	Inputs []Input
	// Columns is the zero kernels.Columns. A kernel whose settings are in the data's units is put within one.
	// It is nil outside a network, where rows are as the user gave them.
	Columns Evaluator
}

// Input is one of a table's inputs.
type Input = data.Input

// adaptive is a family with settings other than γ that come from the data.
type adaptive interface {
	adapt(s Sample) (Family, error)
}

// sized is a family whose settings suit only some numbers of inputs.
type sized interface{ fits(inputs int) error }

// Adapt returns k with its γ and any other settings that were left to the data. The result's
// [Kernel.Public] has them all, so that the same kernel can be made again without the data.
func (k Kernel) Adapt(s Sample) (_ Kernel, err error) {
	s = s.thinned()
	if k.Traits().ownUnits && rescaled(s.Table.Inputs) {
		k = inOwnUnits(k, s.Table.Columns)
	}
	if k.Scale != 0 {
		k = k.withGammaOf(s)
	}
	if a, ok := k.Family.(adaptive); ok {
		k.Family, err = a.adapt(s)
	} else {
		k, err = k.changeParts(func(part Kernel) (Kernel, error) { return part.Adapt(s) })
	}
	if err != nil {
		return Kernel{}, fmt.Errorf("%s: %w", k.Name, err)
	}
	return k, nil
}

// Fits reports settings within k that do not suit rows of so many inputs.
func (k Kernel) Fits(inputs int) (err error) {
	if s, ok := k.Family.(sized); ok {
		err = s.fits(inputs)
	} else {
		_, err = k.changeParts(func(part Kernel) (Kernel, error) { return part, part.Fits(inputs) })
	}
	if err != nil {
		return fmt.Errorf("%s: %w", k.Name, err)
	}
	return nil
}
