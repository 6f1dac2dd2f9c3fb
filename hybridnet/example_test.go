package hybridnet_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// shallow is a small hybrid net that the examples share.
var shallow = hybridnet.Run{
	Data:    datasets.Titanic,
	Net:     hybridnet.Net{hybridnet.Dense{Units: 16}, hybridnet.RFF{Features: 64}},
	Trainer: hybridnet.RMSprop{Rate: 0.01},
	Epochs:  5,
}

func mustFit(r hybridnet.Run) *hybridnet.Model {
	m, err := hybridnet.Fit(context.Background(), r)
	if err != nil {
		log.Fatal(err)
	}
	return m
}

func printLayers(m *hybridnet.Model) {
	for i, l := range m.Layers {
		fmt.Printf("%d %T: %d outputs, stage %d, frozen %v\n", i, l.Layer, l.Outputs, l.Stage, l.Frozen)
	}
}

func ExampleFit() {
	m, err := hybridnet.Fit(context.Background(), hybridnet.Run{
		Data: datasets.Spambase,
		Net:  hybridnet.Net{hybridnet.Dense{Units: 32}, hybridnet.RFF{Features: 256}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, by %T at a rate from the data\n", m.Stop, m.Run.Trainer)
	fmt.Printf("over 0.9: %v; the majority class has %.1f\n", m.Test.Accuracy > 0.9, m.Baseline.Accuracy)
	// Output:
	// all epochs done, by hybridnet.Adam at a rate from the data
	// over 0.9: true; the majority class has 0.6
}

func ExampleFitter_store() {
	folder, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	for range 2 {
		m, err := hybridnet.Fitter{Store: folder}.Fit(context.Background(), shallow)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("from the store:", m.FromStore)
	}
	// Output:
	// from the store: false
	// from the store: true
}

// A cancelled run leaves a checkpoint in the store, and goes on from there.
func ExampleFitter_interrupt() {
	folder, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	f := hybridnet.Fitter{Store: folder, Progress: func(p hybridnet.Progress) {
		if len(p.History) == 2 {
			cancel()
		}
	}}
	m, err := f.Fit(ctx, shallow)
	fmt.Println(m.Stop, len(m.History), errors.Is(err, context.Canceled))
	m, err = f.Fit(context.Background(), shallow)
	fmt.Println(m.Stop, len(m.History), err)
	// Output:
	// interrupted 2 true
	// all epochs done 5 <nil>
}

func ExampleRun_Then() {
	printLayers(mustFit(shallow.Then(hybridnet.Dense{Units: 8}, hybridnet.RFF{Features: 32})))
	// Output:
	// 0 hybridnet.Dense: 16 outputs, stage 1, frozen true
	// 1 hybridnet.RFF: 64 outputs, stage 1, frozen true
	// 2 hybridnet.Dense: 8 outputs, stage 2, frozen false
	// 3 hybridnet.RFF: 32 outputs, stage 2, frozen false
	// 4 hybridnet.Dense: 2 outputs, stage 2, frozen false
}

func ExampleRun_Retrain() {
	tuned := shallow.Retrain(hybridnet.Output)
	tuned.Trainer = hybridnet.SGD{Rate: 0.01, Momentum: 0.9}
	printLayers(mustFit(tuned))
	// Output:
	// 0 hybridnet.Dense: 16 outputs, stage 1, frozen true
	// 1 hybridnet.RFF: 64 outputs, stage 1, frozen true
	// 2 hybridnet.Dense: 2 outputs, stage 1, frozen false
}

func ExampleRun_Continue() {
	m := mustFit(shallow.Continue(3))
	fmt.Println(len(m.Parent.History), "epochs and then", len(m.History))
	// Output: 5 epochs and then 3
}

func ExampleRun_Reseed() {
	for _, stage := range shallow.Then(hybridnet.Dense{}).Reseed(7).Stages() {
		fmt.Println(stage.Seed)
	}
	// Output:
	// 7
	// 7
}

func ExampleRun_Resolve() {
	r, err := hybridnet.Run{Data: datasets.Spambase, Trainer: hybridnet.RMSprop{}}.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%T at %v, %d epochs, batches of %d\n", r.Trainer, r.Trainer.(hybridnet.RMSprop).Rate, r.Epochs, r.Batch)

	_, err = r.Then(hybridnet.Dropout{Rate: 50}).Resolve()
	fmt.Println(err)
	// Output:
	// hybridnet.RMSprop at 0.001, 20 epochs, batches of 128
	// hybridnet: stage 2: layer 2 (Dropout): Rate is 50; give a number that is at least 0 and under 1
}

func ExampleRun_earlyStopping() {
	r := shallow
	r.Epochs, r.Schedule = 1000, hybridnet.Decay{K: 0.01}
	r.Watch, r.Patience = hybridnet.Loss, 3
	m := mustFit(r)
	fmt.Println(m.Stop, "for", len(m.History)-1-m.Best, "epochs")
	// Output: no progress for 3 epochs
}

func ExampleDense() {
	m := mustFit(hybridnet.Run{
		Data:    datasets.Spambase,
		Net:     hybridnet.Net{hybridnet.Dense{Units: 32, Activation: hybridnet.ReLU}, hybridnet.Dropout{Rate: 0.2}},
		Trainer: hybridnet.Adam{Rate: 0.01},
		L2:      1e-4,
		Epochs:  3,
	})
	fmt.Println(m.Layers[0].Tensors, m.Layers[0].Learned)
	// Output: [weights bias] 1856
}

// Scale sets γ as a multiple of the one that the layer's inputs suggest.
func ExampleRFF() {
	r := shallow
	r.Net = hybridnet.Net{hybridnet.RFF{Kernel: kernels.RBF{Scale: 2}, Features: 64}}
	l := mustFit(r).Layers[0]
	fmt.Println("γ =", l.Layer.(hybridnet.RFF).Kernel.(kernels.RBF).Gamma, l.Tensors)
	// Output: γ = 1 [frequencies phases]
}

func ExampleNystrom() {
	r := shallow
	r.Net = hybridnet.Net{hybridnet.Dense{Units: 16}, hybridnet.Nystrom{Landmarks: 10}}
	landmarks, err := mustFit(r).Tensor(1, "landmarks")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(landmarks.Dims()) // rows of the data, before the layer below
	// Output: 10 3
}

func ExampleErrDiverged() {
	_, err := hybridnet.Fit(context.Background(), hybridnet.Run{
		Data:    datasets.Titanic,
		Net:     hybridnet.Net{hybridnet.Dense{Units: 8}},
		Trainer: hybridnet.SGD{Rate: 1e9},
	})
	if errors.Is(err, hybridnet.ErrDiverged) {
		fmt.Println(err)
	}
	// Output: hybridnet: training diverged: the loss stopped being finite in epoch 1; lower SGD's Rate from 1e+09
}

func ExampleModel_Predict() {
	m := mustFit(shallow)
	row := []float64{0, 0, 0} // a category is given as its level's index
	for i, c := range m.Columns {
		fmt.Println(c.Name, c.Levels[int(row[i])])
	}
	p, err := m.Predict(mat.NewDense(1, 3, row))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Classes, "the second is likelier:", p.At(0, 1) > p.At(0, 0))
	// Output:
	// class 1st
	// age adult
	// sex female
	// [no yes] the second is likelier: true
}

func ExampleModel_Features() {
	z, err := mustFit(shallow).Features(1, mat.NewDense(5, 3, nil))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(z.Dims())
	// Output: 5 64
}

func ExampleModel_Tensor() {
	weights, err := mustFit(shallow).Tensor(hybridnet.Output, "weights")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(weights.Dims())
	// Output: 64 2
}

func ExampleModel_Predictions() {
	validation, test, err := mustFit(shallow).Predictions()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(validation.Rows), "validation rows and", len(test.Rows), "test rows")
	// Output: 396 validation rows and 220 test rows
}

func ExampleModel_Evaluate() {
	m := mustFit(shallow)
	p, err := m.Evaluate(context.Background(), datasets.Titanic)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(p.Rows), "rows; better than the baseline:", p.Score.Of(hybridnet.AUC) > m.Baseline.AUC)
	// Output: 220 rows; better than the baseline: true
}

// A loaded model predicts, and can lie below a new stage.
func ExampleLoad() {
	folder, err := os.MkdirTemp("", "models")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "titanic.safetensors")

	if err := mustFit(shallow).Save(path); err != nil {
		log.Fatal(err)
	}
	m, err := hybridnet.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	deep := mustFit(hybridnet.Run{From: m, Net: hybridnet.Net{hybridnet.Dense{Units: 8}}, Epochs: 1})
	fmt.Println(deep.Run.Data, len(deep.Layers), "layers")
	// Output: Titanic 4 layers
}

func ExampleErrDamaged() {
	folder, err := os.MkdirTemp("", "models")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "cut.safetensors")
	if err := errors.Join(mustFit(shallow).Save(path), os.Truncate(path, 5000)); err != nil {
		log.Fatal(err)
	}
	_, err = hybridnet.Load(path)
	fmt.Println(errors.Is(err, hybridnet.ErrDamaged))
	// Output: true
}
