package study

import (
	"math"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search"
)

// Measure is a number to take of each finished model, for means, tables and figures.
type Measure struct {
	Name string
	Of   func(*hybridnet.Model) float64 // NaN if the model has none

	timed bool // it depends on the device
	score bool // it means something else on other data
}

// Test measures a model's score on the test rows.
func Test(metric hybridnet.Metric) Measure {
	return Measure{
		Name:  "test " + string(metric),
		Of:    func(m *hybridnet.Model) float64 { return search.TestScore(m, metric) },
		score: true,
	}
}

// Validation measures the kept epoch's score on the validation rows.
func Validation(metric hybridnet.Metric) Measure {
	return Measure{
		Name:  "validation " + string(metric),
		Of:    func(m *hybridnet.Model) float64 { return search.ValidationScore(m, metric) },
		score: true,
	}
}

// Epochs and Seconds measure the training of a model's own stage.
var (
	Epochs  = Measure{Name: "epochs", Of: ofTraining(func(m *hybridnet.Model) float64 { return float64(len(m.History)) })}
	Seconds = Measure{
		Name: "seconds", Of: ofTraining(func(m *hybridnet.Model) float64 { return describe.Time(m).Seconds() }), timed: true,
	}
)

// ofTraining makes a measure NaN for another tool's predictions, whose training is not known.
func ofTraining(of func(*hybridnet.Model) float64) func(*hybridnet.Model) float64 {
	return func(m *hybridnet.Model) float64 {
		if describe.Foreign(m) {
			return math.NaN()
		}
		return of(m)
	}
}

// Total sums a measure over a model's stages: Total(Seconds).
func Total(m Measure) Measure {
	each := m.Of
	m.Name = "total " + m.Name
	m.Of = func(model *hybridnet.Model) (sum float64) {
		for ; model != nil; model = model.Parent {
			sum += each(model)
		}
		return sum
	}
	return m
}
