package hybridnet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

// An activation with a frequency to learn for each unit.
func ExampleFormula() {
	snake := hybridnet.Formula{Expr: "x + pow(sin(a*x), 2)/a", Weights: map[string]float64{"a": 1}}
	m, err := hybridnet.Fit(context.Background(), hybridnet.Run{
		Data: datasets.Spambase, Net: hybridnet.Net{hybridnet.Dense{Units: 16}, snake},
		Trainer: hybridnet.Adam{Rate: 0.01}, Epochs: 3,
	})
	if err != nil {
		log.Fatal(err)
	}
	a, err := m.Tensor(1, "a")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(a.Dims())
	fmt.Println(m.Validation.Accuracy > 0.9)
	// Output:
	// 1 16
	// true
}

func ExampleFormula_mistake() {
	run := hybridnet.Run{Data: datasets.Spambase, Net: hybridnet.Net{hybridnet.Formula{Expr: "x + x^2"}}}
	_, err := run.Resolve()
	fmt.Println(err)
	// Output:
	// hybridnet: layer 0 (Formula): in "x + x^2", at character 6: ^ is not a power; write pow(x, 2)
}

// A block that normalises its inputs, and whose dense layer cannot stretch a distance.
func ExampleResidual() {
	block := hybridnet.Residual{
		hybridnet.LayerNorm{}, hybridnet.Dense{Units: 16, Activation: hybridnet.GELU, SpectralNorm: 0.95},
	}
	m, err := hybridnet.Fit(context.Background(), hybridnet.Run{
		Data: datasets.Spambase, Net: hybridnet.Net{hybridnet.Dense{Units: 16}, block, block},
		Trainer: hybridnet.Adam{Rate: 0.01}, Epochs: 3,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", m.Layers[1].Tensors)
	fmt.Println(m.Validation.Accuracy > 0.9)
	// Output:
	// ["0.scale" "0.shift" "1.weights" "1.bias" "1.free weights" "1.direction"]
	// true
}

// Each of Spambase's 57 columns, beside three learned functions of it. The empty Net passes the columns on.
func ExampleRFF_perColumn() {
	columns := hybridnet.Parallel{
		Branches: hybridnet.Net{hybridnet.Net{}, hybridnet.RFF{PerColumn: true, Mix: 3, Learn: true}},
	}
	m, err := hybridnet.Fit(context.Background(), hybridnet.Run{
		Data: datasets.Spambase, Net: hybridnet.Net{columns, hybridnet.Dense{Units: 16, Activation: hybridnet.SiLU}},
		Trainer: hybridnet.Adam{Rate: 0.003}, Epochs: 3,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Layers[0].Outputs, m.Validation.Accuracy > 0.9)
	// Output: 228 true
}
