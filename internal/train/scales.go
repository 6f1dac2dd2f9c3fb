package train

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Scales has the mean and deviation of each of a regression's targets. A net learns them standardised.
type Scales []data.Encoding

// standardised returns some rows' targets, each row's repeated so many times side by side.
func (s Scales) standardised(set *data.Set, rows []int32, copies int) []float64 {
	values := make([]float64, 0, len(rows)*copies*len(s))
	for _, row := range rows {
		for range copies {
			for j, y := range set.Y[int(row)*len(s):][:len(s)] {
				values = append(values, (y-s[j].Mean)/s[j].Deviation)
			}
		}
	}
	return values
}

// table is standardised for the training rows, as a device takes them.
func (s Scales) table(set *data.Set, copies int) compute.Table {
	t := compute.Table{Rows: len(set.Train), Cols: copies * len(s)}
	t.Values = make([]float32, t.Rows*t.Cols)
	linalg.Convert(t.Values, s.standardised(set, set.Train, copies))
	return t
}

// means returns the training rows' means, standardised. They are 0 unless the scales are an earlier stage's.
func (s Scales) means(set *data.Set) (means []float32) {
	for j, own := range data.TargetScales(set) {
		means = append(means, float32((own.Mean-s[j].Mean)/s[j].Deviation))
	}
	return means
}

func (s Scales) deviations() []float64 {
	deviations := make([]float64, len(s))
	for j, e := range s {
		deviations[j] = e.Deviation
	}
	return deviations
}

// score measures predicted values for some rows. Its Loss is the squared error.
func (s Scales) score(values []float64, set *data.Set, rows []int32) score.Score {
	return score.Regress(values, set.TargetsOf(rows), s.deviations())
}
