package datasets_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hybridnet-go/lab/datasets"
)

func ExampleFile() {
	trial := datasets.File{Path: "testdata/trial.csv", Target: "outcome", Group: "patient"}
	d, err := datasets.Load(context.Background(), trial)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Format)
	for _, c := range d.Decisions {
		fmt.Println(c.Name, c.Kind, c.Missing)
	}
	fmt.Println(d.Classes, len(d.Test.Rows))
	// Output:
	// text separated by semicolons, header on line 2, decimal comma
	// patient ignored 0
	// dose number 1
	// smoker category 0
	// outcome target 0
	// [ill well] 2
}

// The test rows can be the latest, those that a column names, or another file's.
func ExampleFile_testRows() {
	for _, f := range []datasets.File{
		{Path: "testdata/days.csv", Time: "day", Ignore: []string{"stage"}},
		{Path: "testdata/days.csv", Part: "stage", Ignore: []string{"day"}},
		{Path: "testdata/days.csv", TestPath: "testdata/next-days.csv", Ignore: []string{"day", "stage"}},
	} {
		d, err := datasets.Load(context.Background(), f)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(d.Test.Rows)
	}
	// Output:
	// [9]
	// [2 5 7]
	// [10 11]
}

func ExampleSplit_crossValidation() {
	for fold := 1; fold <= 3; fold++ {
		split := datasets.Split{Source: datasets.Titanic, Folds: 3, Fold: fold}
		d, err := datasets.Load(context.Background(), split)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(split, "tests", len(d.Test.Rows))
	}
	// Output:
	// Titanic (fold 1 of 3) tests 734
	// Titanic (fold 2 of 3) tests 734
	// Titanic (fold 3 of 3) tests 733
}

func ExampleSplit_perClass() {
	d, err := datasets.Load(context.Background(), datasets.Split{Source: datasets.Titanic, PerClass: 20})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(d.Train.Rows), len(d.Validation.Rows), len(d.Test.Rows))
	// Output: 40 396 220
}

func ExampleNone() {
	for _, split := range []datasets.Split{
		{Source: datasets.Titanic, Validation: datasets.None},
		{Source: datasets.Titanic, Test: datasets.None, Validation: datasets.None},
	} {
		d, err := datasets.Load(context.Background(), split)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(split, len(d.Train.Rows), len(d.Validation.Rows), len(d.Test.Rows))
	}
	// Output:
	// Titanic (no validation) 1981 0 220
	// Titanic (no test, no validation) 2201 0 0
}

// Each mean of several measurements counts for as many as it has.
func ExampleFile_weights() {
	means := datasets.File{Path: "testdata/means.csv", Weight: "count"}
	all := datasets.Split{Source: means, Test: datasets.None, Validation: datasets.None}
	d, err := datasets.Load(context.Background(), all)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range d.Decisions {
		fmt.Println(c.Name, c.Kind)
	}
	fmt.Println(d.Train.Weights)
	// Output:
	// dose number
	// response target
	// count weight
	// [12 3 7 1 20]
}
