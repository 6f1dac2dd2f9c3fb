// Command bench times the same epochs in this library and in PyTorch.
//
//	go run ./internal/bench -python PYTHON[,PYTHON…] [-work NAME[,NAME…]]
//	go run ./internal/bench -work NAME -against NAME
//	go run ./internal/bench -device cuda [-precision tf32|bf16]
//
// Each Python is one build of PyTorch. On the CPU it tries its modes to find its
// fastest; on a GPU it races twice, eager and with CUDA graphs.
// The contestants are processes that take turns, an epoch each, with a measure
// of the machine's multiply-add peak in every round. Machines drift, so the
// result is the median of the rounds' own ratios.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

func main() {
	log.SetFlags(0)
	pythons := flag.String("python", "python3", "Python programs that have PyTorch, separated by commas")
	names := flag.String("work", "fashion-rff", "what to time, separated by commas: "+strings.Join(workNames(), ", "))
	against := flag.String("against", "", "other work of this library's to compare with, instead of PyTorch")
	rounds := flag.Int("rounds", 5, "epochs to time, after one to warm up")
	threads := flag.Int("threads", runtime.GOMAXPROCS(0), "threads for every contestant")
	device := flag.String("device", "cpu", "cpu or cuda")
	precision := flag.String("precision", "", "tf32 or bf16 for every contestant, instead of float32")
	serving := flag.Bool("serve", false, "be this library's contestant")
	flag.Parse()
	if *rounds < 1 || *threads < 1 {
		log.Fatal("-rounds and -threads must be at least 1")
	}
	if *device != "cpu" && *device != "cuda" || *device == "cpu" && *precision != "" {
		log.Fatal("-device is cpu or cuda, and -precision needs cuda")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	var failures error // one race's does not hide the others' results
	for name := range strings.SplitSeq(*names, ",") {
		w, ok := works[name]
		if !ok {
			log.Fatalf("there is no work %q; choose from %s", name, strings.Join(workNames(), ", "))
		}
		r := race{name: name, against: *against, work: w, rounds: *rounds, threads: *threads, device: *device, precision: *precision}
		var err error
		if *serving {
			err = r.serve(ctx)
		} else {
			err = r.run(ctx, strings.Split(*pythons, ","))
		}
		failures = errors.Join(failures, err)
	}
	if failures != nil {
		log.Fatal(failures)
	}
}

// A race is one piece of work, timed.
type race struct {
	work
	name, against     string
	device, precision string
	rounds, threads   int
}

func (r race) run(ctx context.Context, pythons []string) error {
	dir, err := os.MkdirTemp("", "hybridnet-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var operations float64
	if r.against == "" {
		if operations, err = r.export(ctx, dir); err != nil {
			return err
		}
	}
	device, err := cpu.Open(r.threads)
	if err != nil {
		return err
	}
	var all []*contestant
	var absent error // the others race all the same
	for i, command := range r.commands(dir, pythons) {
		c, err := start(ctx, command)
		if absent = errors.Join(absent, err); i == 0 && err != nil {
			return err
		} else if err != nil {
			continue
		}
		defer c.stop()
		all = append(all, c)
	}

	var peaks []float64
	for range r.rounds {
		if r.device == "cpu" {
			peaks = append(peaks, device.Peak())
		}
		if err := all[0].epoch(); err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(c *contestant) bool {
			if c == all[0] {
				return false
			}
			err := c.epoch()
			absent = errors.Join(absent, err)
			return err != nil
		})
	}
	ours := all[0]
	fmt.Printf("%s, %d rounds\n", r.name, r.rounds)
	if peaks != nil {
		fmt.Printf("  multiply-add peak %.0f GFLOP/s\n", median(peaks)/1e9)
	}
	for _, c := range all {
		fmt.Printf("  %s\n    %.4g s an epoch, %.0f MB of the host's at most, validation accuracy %.4f\n", c.name, median(c.seconds), c.last.Memory/1e6, c.last.Accuracy)
		if c != ours {
			ratios := divide(c.seconds, ours.seconds)
			fmt.Printf("    the first is %.2f times as fast (from %.2f to %.2f)\n", median(ratios), slices.Min(ratios), slices.Max(ratios))
		} else if peaks != nil && peaks[0]*operations > 0 {
			rates := divide(slices.Repeat([]float64{operations}, r.rounds), ours.seconds)
			fmt.Printf("    %.0f%% of the peak, counting the products as the net is written\n", 100*median(divide(rates, peaks)))
		}
	}
	return absent
}

func divide(a, b []float64) []float64 {
	q := make([]float64, len(a))
	for i := range q {
		q[i] = a[i] / b[i]
	}
	return q
}

func median(values []float64) float64 {
	s := slices.Sorted(slices.Values(values))
	return (s[(len(s)-1)/2] + s[len(s)/2]) / 2
}
