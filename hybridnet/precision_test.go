package hybridnet_test

import (
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

func TestBF16OnTheCPU(t *testing.T) {
	r := hn.Run{
		Data: datasets.Spambase, Net: hn.Net{
			hn.Dense{Units: 64, Activation: hn.ReLU}, hn.Dense{Units: 128}, hn.RFF{Features: 96},
		}, Epochs: 2,
	}
	full := fit(t, r)
	r.Precision = hn.BF16
	m := fitWith(t, hn.Fitter{Threads: 1}, r)
	if !strings.Contains(m.Device, "bf16") {
		wantNote(t, m, "trained in float32")
		t.Skip("the processor has no bf16")
	}
	wantNear(t, "the loss", m.Test.Loss, full.Test.Loss, 0.002)
	if m.Test.Loss == full.Test.Loss {
		t.Error("nothing was rounded")
	}
	if other := fitWith(t, hn.Fitter{Threads: 3}, r); !same(other.Test, m.Test) {
		t.Errorf("three threads give %v, and one %v", other.Test, m.Test)
	}
}
