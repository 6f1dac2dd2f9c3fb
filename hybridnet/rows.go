package hybridnet

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/nn"
)

// trainingRows is the training rows as one of the net's layers sees them.
type trainingRows struct {
	set   *data.Set
	net   *network
	layer int
}

func (s *stage) rowsBelow(layer int) nn.Rows { return trainingRows{s.set, s.net, layer} }

func (r trainingRows) Len() int            { return len(r.set.Train) }
func (r trainingRows) Class(i int32) int32 { return r.set.Labels[r.set.Train[i]] }

func (r trainingRows) Raw(indices []int32) []float64 {
	width := r.set.Inputs()
	raw := make([]float64, len(indices)*width)
	for i, at := range indices {
		r.set.Row(raw[i*width:][:width], int(r.set.Train[at]))
	}
	return raw
}

func (r trainingRows) Inputs(d compute.Device, raw []float64) (compute.Matrix, error) {
	x, err := r.net.upload(d, raw)
	if err != nil {
		return x, err
	}
	return r.net.stack[:r.layer].Apply(d, x), nil
}
