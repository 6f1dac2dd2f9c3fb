package machine

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/internal/kernel"
)

// These are multiples of the mean of w·k(z, z).
const (
	firstAlpha = 0.03
	mostAlpha  = 1000
	// leastAlpha, times the root of the number of rows, is a few times the norm of K's rounding errors.
	leastAlpha = 1e-6
	// preciseAlpha is the α under which float32 would show in the predictions of a noisy target.
	preciseAlpha = 0.01
)

// A setting is all that the search chooses.
type setting struct {
	shape  int     // if the problem names no kernel
	scale  float64 // of an open γ
	alpha  float64
	inputs Map

	rounds, trials int // of learning that the metric has had, and how many settings were tried

	// These follow from the rest.
	kernel   kernel.Kernel
	diagonal float64 // the mean of k(z, z)
	precise  bool
}

// entries returns what a State holds of a setting.
func (s setting) entries() State {
	numbers := rowOf(float64(s.shape), s.scale, s.alpha, float64(s.rounds), float64(s.trials), 0)
	if s.inputs.root {
		numbers.Data[5] = 1
	}
	return State{settingEntry: numbers, scalesName: s.inputs.scales, mapName: s.inputs.matrix}
}

// savedSetting undoes entries.
func savedSetting(state State) (s setting, found bool) {
	v := state[settingEntry].Data
	if len(v) != 6 {
		return s, false
	}
	return setting{
		shape: int(v[0]), scale: v[1], alpha: v[2], rounds: int(v[3]), trials: int(v[4]),
		inputs: Map{root: v[5] == 1, scales: state[scalesName], matrix: state[mapName]},
	}, true
}

func (s *search) leastAlpha(of setting, rows int) float64 {
	return leastAlpha * math.Sqrt(float64(rows)) * of.diagonal * s.unit
}

// complete gives a setting its kernel, from the sample's mapped rows.
func (s *search) complete(c *setting, z points) (err error) {
	k, rows := s.Kernel, kernel.SampleRows
	if !k.Present() {
		k = s.Shapes[c.shape]
	}
	if k.ByColumn() {
		rows *= 4 // to find periods in
	}
	sample := kernel.Sample{Rows: z.top(rows).wide(), Table: s.Table}
	for i := 0; !s.Classes && i < min(rows, z.rows); i++ {
		sample.Targets = append(sample.Targets, s.sample.y.Row(i)[0])
	}
	c.kernel, err = k.WithScale(c.scale).Adapt(sample)
	if err != nil {
		return err
	}
	diagonal := make([]float64, min(rows, z.rows))
	c.kernel.OnHost(s.Host, z.cols, nil).Diagonal(diagonal, sample.Rows)
	c.diagonal = max(stat.Mean(diagonal, nil), 1e-12)
	if !(c.diagonal <= math.MaxFloat32) {
		return errNotFinite
	}
	c.precise = s.Alpha != 0 && s.Alpha < preciseAlpha*c.diagonal*s.unit && s.method() == Factored
	return nil
}
