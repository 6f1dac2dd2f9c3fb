package hybridnet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

// visits returns five like rows for each of 300 patients, whose group no setting names.
// The target is made from a draw that is each patient's own, so it can be remembered but not predicted.
func visits(t *testing.T, validation float64, target func(own float64, rng *rand.Rand) string) datasets.Source {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 2))
	text := []byte("patient_id,a,b,c,d,e,y\n")
	for patient := range 300 {
		var traits [6]float64
		for j := range traits {
			traits[j] = rng.NormFloat64()
		}
		for range 5 {
			text = fmt.Appendf(text, "P%03d,", patient)
			for _, trait := range traits[1:] {
				text = fmt.Appendf(text, "%.4f,", trait+0.1*rng.NormFloat64())
			}
			text = fmt.Appendln(text, target(traits[0], rng))
		}
	}
	return datasets.Split{Source: fileOf(t, string(text)), Test: 0.55, Validation: validation}
}

func TestRememberedGroupsMakeNoClassifierSure(t *testing.T) {
	ill := func(own float64, _ *rand.Rand) string { return fmt.Sprint(own > 0) }
	for _, validation := range []float64{0.2, datasets.None} {
		for _, head := range []hn.Head{nil, hn.KernelRidge{}, hn.GP{}} {
			loss := fit(t, hn.Run{Data: visits(t, validation, ill), Head: head}).Test.Loss
			if loss > math.Ln2+0.1 {
				t.Errorf("%T with validation %v has the loss %.3f, and a coin has %.3f", head, validation, loss, math.Ln2)
			}
		}
	}
}

func TestAProcessCoversNewGroupsWithNoValidationRows(t *testing.T) {
	level := func(own float64, rng *rand.Rand) string { return fmt.Sprintf("%.3f", own+0.2*rng.NormFloat64()) }
	m := fit(t, hn.Run{Data: visits(t, datasets.None, level), Head: hn.GP{}})
	wantNear(t, "the coverage", m.Test.Coverage, 0.95, 0.05)
}
