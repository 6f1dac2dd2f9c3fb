// Command accuracy trains the runs whose test scores the manual reports.
//
//	go run ./internal/check/bench/accuracy [-store DIR] [-tables DIR] [NAME…]
//
// A name selects the experiments that start with it. Those on Abalone and MAGIC
// read the UCI files abalone.csv and magic04.data from the folder of tables.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

func main() {
	log.SetFlags(0)
	store := flag.String("store", ".hybridnet", "the store")
	tables := flag.String("tables", ".", "the folder of tables")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, e := range experiments(*tables) {
		if flag.NArg() > 0 && !slices.ContainsFunc(flag.Args(),
			func(name string) bool { return strings.HasPrefix(e.name, name) }) {
			continue
		}
		if err := e.report(ctx, hybridnet.Fitter{Store: *store}); ctx.Err() != nil {
			log.Fatal(err)
		} else if err != nil {
			fmt.Printf("%-44s %v\n", e.name, err)
		}
	}
}

// An experiment is a run on so many splits of its data, each with a seed of its own.
type experiment struct {
	name   string
	data   func() (datasets.Source, error)
	splits int
	run    func(datasets.Source) hybridnet.Run
}

func (e experiment) report(ctx context.Context, f hybridnet.Fitter) error {
	source, err := e.data()
	if err != nil {
		return err
	}
	var validation, test, baseline []float64
	var spent time.Duration
	for seed := range uint64(e.splits) {
		m, err := f.Fit(ctx, e.run(datasets.Split{Source: source, Seed: seed}).Reseed(seed))
		if err != nil {
			return err
		}
		metric := m.Run.Watch
		validation, test = append(validation, m.Validation.Of(metric)), append(test, m.Test.Of(metric))
		for baseline = append(baseline, m.Baseline.Of(metric)); m != nil; m = m.Parent {
			for _, epoch := range m.History {
				spent += epoch.Time
			}
		}
	}
	deviation := ""
	if e.splits > 1 {
		deviation = fmt.Sprintf(" ± %.4f over %d", stat.StdDev(test, nil), e.splits)
	}
	fmt.Printf("%-44s validation %.4f  test %.4f%s  baseline %.4f  %.1f s\n",
		e.name, stat.Mean(validation, nil), stat.Mean(test, nil), deviation, stat.Mean(baseline, nil),
		spent.Seconds()/float64(e.splits))
	return nil
}
