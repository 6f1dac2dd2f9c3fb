// Command bench times the same work in this library and in PyTorch or scikit-learn.
//
//	go run ./internal/check/bench -python PYTHON[,PYTHON…] [-work NAME[,NAME…]] [-precision bf16]
//	go run ./internal/check/bench -work NAME -against NAME|one-thread
//	go run ./internal/check/bench -device cuda [-precision tf32|bf16] [-made-up]
//
// Each Python is one build of PyTorch. On the CPU it tries its modes to find its
// fastest; on a GPU it races twice, eager and with CUDA graphs.
// The contestants are processes that take turns, a lap each, with a measure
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

	"github.com/hybridnet-go/lab/internal/check/bench/summary"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

func main() {
	log.SetFlags(0)
	pythons := flag.String("python", "python3", "Python programs that have PyTorch and scikit-learn, "+
		"separated by commas")
	names := flag.String("work", "fashion-rff", "what to time, separated by commas: "+strings.Join(workNames(), ", "))
	against := flag.String("against", "",
		"other work of this library's to compare with, instead of PyTorch, or "+oneThread)
	rounds := flag.Int("rounds", 5, "laps to time, after one to warm up")
	threads := flag.Int("threads", runtime.GOMAXPROCS(0), "threads for every contestant")
	device := flag.String("device", "cpu", "cpu or cuda")
	precision := flag.String("precision", "", "tf32 or bf16 for every contestant, instead of float32")
	flag.BoolVar(&madeUp, "made-up", false, "use made-up images in place of Fashion-MNIST")
	serving := flag.Bool("serve", false, "be this library's contestant")
	flag.Parse()
	if *rounds < 1 || *threads < 1 {
		log.Fatal("-rounds and -threads must be at least 1")
	}
	if *device != "cpu" && *device != "cuda" || *device == "cpu" && *precision == "tf32" {
		log.Fatal("-device is cpu or cuda, and tf32 needs cuda")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	var failures error // one race's does not hide the others' results
	for name := range strings.SplitSeq(*names, ",") {
		w, ok := works[name]
		if !ok {
			log.Fatalf("there is no work %q; choose from %s", name, strings.Join(workNames(), ", "))
		}
		r := race{
			name: name, against: *against, work: w, rounds: *rounds, threads: *threads, device: *device,
			precision: *precision,
		}
		var err error
		if *serving {
			err = r.serve(ctx)
		} else {
			err = r.hold(ctx, strings.Split(*pythons, ","))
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

// oneThread is what -against may name instead of other work.
const oneThread = "one-thread"

func (r race) hold(ctx context.Context, pythons []string) error {
	dir, err := os.MkdirTemp("", "hybridnet-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var operations float64
	if r.against == "" {
		operations, err = r.export(ctx, dir)
		if err != nil {
			return err
		}
	}
	device, err := cpu.Open(r.threads)
	if err != nil {
		return err
	}
	var all []*contestant
	var absent error // the others race all the same
	for i, c := range r.contestants(dir, pythons) {
		err := c.start(ctx)
		absent = errors.Join(absent, err)
		if i == 0 && err != nil {
			return err
		} else if err != nil {
			continue
		}
		defer c.stop()
		all = append(all, c)
	}

	var peaks, lonePeaks []float64
	for range r.rounds {
		if r.device == "cpu" {
			peaks = append(peaks, device.Peak())
		}
		if r.device == "cpu" && r.against == oneThread {
			lone, _ := cpu.Open(1) // as above
			lonePeaks = append(lonePeaks, lone.Peak())
		}
		if err := all[0].lap(ctx); err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(c *contestant) bool {
			if c == all[0] {
				return false
			}
			err := c.lap(ctx)
			absent = errors.Join(absent, err)
			return err != nil
		})
	}
	fmt.Printf("%s, %d rounds\n", r.name, r.rounds)
	if peaks != nil {
		fmt.Printf("  multiply-add peak %.0f GFLOP/s\n", summary.Median(peaks)/1e9)
	}
	if lonePeaks != nil {
		fmt.Printf("    which is %s that of one thread\n", times(peaks, lonePeaks))
	}
	for i, c := range all {
		fmt.Printf("  %s\n    %.4g s %s, %.0f MB of the host's at most", c.last.Name, summary.Median(c.seconds),
			r.task.unit,
			c.last.Memory/1e6)
		if c.last.Accuracy > 0 {
			fmt.Printf(", accuracy %.4f", c.last.Accuracy)
		}
		fmt.Println()
		if i > 0 {
			fmt.Printf("    the first is %s as fast\n", times(c.seconds, all[0].seconds))
		} else if peaks != nil && peaks[0]*operations > 0 {
			rates := divide(slices.Repeat([]float64{operations}, r.rounds), c.seconds)
			fmt.Printf("    %.0f%% of float32's peak, counting the products as the net is written\n",
				100*summary.Median(divide(rates, peaks)))
		}
	}
	if r.device == "cpu" {
		return absent
	}
	verdict, err := r.verdict(all)
	fmt.Println(verdict)
	return errors.Join(absent, err)
}

func times(a, b []float64) string {
	ratios := divide(a, b)
	return fmt.Sprintf("%.2f times (from %.2f to %.2f)", summary.Median(ratios), slices.Min(ratios), slices.Max(ratios))
}

func divide(a, b []float64) []float64 {
	q := make([]float64, len(a))
	for i := range q {
		q[i] = a[i] / b[i]
	}
	return q
}
