package datasets_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
)

func ExampleLoad() {
	d, err := datasets.Load(context.Background(), datasets.Spambase)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Name, d.Classes)
	fmt.Println(len(d.Columns), "columns, from", d.Columns[0].Name)
	fmt.Println(len(d.Train.Rows), len(d.Validation.Rows), len(d.Test.Rows))
	// Output:
	// Spambase [nonspam spam]
	// 57 columns, from word_freq_make
	// 3313 828 460
}

func ExampleColumn() {
	d, err := datasets.Load(context.Background(), datasets.Titanic)
	if err != nil {
		log.Fatal(err)
	}
	for j, c := range d.Columns {
		level := int(d.Train.X.At(0, j))
		fmt.Println(c.Name, c.Levels, "first row:", c.Levels[level])
	}
	// Output:
	// class [1st 2nd 3rd crew] first row: 3rd
	// age [adult child] first row: child
	// sex [female male] first row: male
}

func ExamplePart() {
	d, err := datasets.Load(context.Background(), datasets.Spambase)
	if err != nil {
		log.Fatal(err)
	}
	x := mat.DenseCopyOf(d.Test.X)
	spam := 0
	for _, label := range d.Test.Labels {
		if d.Classes[label] == "spam" {
			spam++
		}
	}
	rows, columns := x.Dims()
	fmt.Printf("%d×%d, %d spam\n", rows, columns, spam)
	// Output: 460×57, 181 spam
}

func ExampleSplit() {
	split := datasets.Split{Source: datasets.Titanic, Test: 0.3, Validation: 0.1}
	d, err := datasets.Load(context.Background(), split)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(split)
	fmt.Println(len(d.Train.Rows), len(d.Validation.Rows), len(d.Test.Rows))

	// The same fractions, drawn again.
	fmt.Println(datasets.Split{Source: split, Seed: 3})
	// Output:
	// Titanic (test 30%, validation 10%)
	// 1387 154 660
	// Titanic (split 3, test 30%, validation 10%)
}

func ExampleSource() {
	// Naming data reads and downloads nothing.
	for _, s := range []datasets.Source{datasets.MNIST, datasets.Split{Source: datasets.FashionMNIST, Seed: 1}} {
		fmt.Println(s)
	}
	// Output:
	// MNIST
	// Fashion-MNIST (split 1)
}

func ExampleMatrix() {
	x, y := mat.NewDense(50, 1, nil), mat.NewDense(50, 1, nil)
	for i := range 50 {
		x.Set(i, 0, float64(i))
		y.Set(i, 0, float64(i*i))
	}
	d, err := datasets.Load(context.Background(), datasets.Matrix{Name: "squares", X: x, Y: y, Targets: []string{"area"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Name, d.Targets, len(d.Train.Rows), len(d.Validation.Rows), len(d.Test.Rows))
	// Output: squares [area] 36 9 5
}

func ExampleScaling() {
	// Spambase's columns have long tails.
	for _, scaling := range []datasets.Scaling{datasets.Log, datasets.Quantile, datasets.MinMax} {
		fmt.Println(datasets.Split{Source: datasets.Spambase, Scaling: scaling})
	}
	// Output:
	// Spambase (log)
	// Spambase (quantile)
	// Spambase (min-max)
}
