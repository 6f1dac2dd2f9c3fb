package describe

import (
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

func TestOptions(t *testing.T) {
	for want, options := range map[string][]any{
		"RFF|Nystrom":                   {hn.RFF{Features: 64}, &hn.Nystrom{Landmarks: 8}},
		"SGD|SGD, momentum 0.9|Adam":    {hn.SGD{Rate: 1}, hn.SGD{Rate: 1, Momentum: 0.9}, hn.Adam{Rate: 2}},
		"RFF, RBF|RFF, Laplacian|none":  {hn.RFF{Kernel: kernels.RBF{}}, hn.RFF{Kernel: kernels.Laplacian{}}, nil},
		"no hidden layer|Dense → RFF":   {hn.Net{}, hn.Net{hn.Dense{Units: 4}, hn.RFF{}}},
		"Dense, units 4|Dense, units 8": {hn.Net{hn.Dense{Units: 4}}, hn.Net{hn.Dense{Units: 8}}},
		"Titanic|Spambase (log)": {
			datasets.Titanic, datasets.Split{Source: datasets.Spambase, Scaling: datasets.Log},
		},
		"0.12345|0.12346|1e-5|3|true|a|a (2)":       {0.12345, 0.12346, 1e-5, 3, true, "a", "a"},
		"none|Huber|Huber, δ 2|Quantiles{0.1, 0.9}": {nil, hn.Huber{}, hn.Huber{Delta: 2}, hn.Quantiles{0.1, 0.9}},
		"Formula, exp(-r)|Formula, dot|Sum{Linear{}}": {
			kernels.Formula{Expr: "exp(-r)"}, kernels.Formula{Expr: "dot"}, kernels.Sum{kernels.Linear{}},
		},
		"mine|epochs 2": {
			hn.Run{Name: "mine", Data: datasets.Titanic}, hn.Run{Data: datasets.Titanic, Epochs: 2},
		},
		"func|func (2)|[1, 2]|none|Cosine|Decay": {func() {}, func() {}, []int{1, 2}, "", hn.Cosine{}, hn.Decay{}},
	} {
		if got := strings.Join(Options(options), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
