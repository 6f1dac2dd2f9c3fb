// Load compares reading a large CSV file with pandas doing the same.
//
// Usage:
//
//	go run ./internal/check/bench/load [-python PYTHON] [-rows N] [-rounds N]
//
// Each reading is a process of its own, taken in turn, and the best round counts.
// Peak memory is known on Linux only.
package main

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

//go:embed peer.py
var peer string

const columns = 50 // the target among them

// reading is what a process reports of itself.
type reading struct {
	Seconds, CPU float64
	Sum          float64 // of the first column, to show that both read the same
	Status       string  // Linux's account of the process
}

func main() {
	python := flag.String("python", cmp.Or(os.Getenv("HYBRIDNET_PYTHON"), "python3"), "an interpreter with pandas")
	rows := flag.Int("rows", 1_000_000, "of the larger file")
	rounds := flag.Int("rounds", 3, "readings of each file by each")
	read := flag.String("read", "", "only load this file, and report on that")
	key := flag.String("key", "", "only find this file's digest, and report on that")
	flag.Parse()
	log.SetFlags(0)
	var err error
	if path := cmp.Or(*read, *key); path != "" {
		err = report(path, *read != "")
	} else {
		err = compare(*python, *rows, *rounds)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func report(path string, load bool) error {
	var r reading
	start, before := time.Now(), cpuTime()
	var d *datasets.Data
	var err error
	if load {
		d, err = datasets.Load(context.Background(), datasets.File{Path: path})
	} else {
		_, err = sources.SpecOf(datasets.File{Path: path})
	}
	if err != nil {
		return err
	}
	r.Seconds, r.CPU = time.Since(start).Seconds(), cpuTime()-before
	if load {
		for _, part := range []datasets.Part{d.Train, d.Validation, d.Test} {
			for i := range part.Rows {
				r.Sum += part.X.At(i, 0)
			}
		}
	}
	status, _ := os.ReadFile("/proc/self/status") // not on every system
	r.Status = string(status)
	return json.NewEncoder(os.Stdout).Encode(r)
}

// cpuTime returns the seconds that this process has run, which Linux counts in hundredths.
func cpuTime() float64 {
	stat, _ := os.ReadFile("/proc/self/stat") // not on every system
	var user, system float64
	if m := regexp.MustCompile(`\) (?:\S+ ){11}(\d+ \d+)`).FindSubmatch(stat); m != nil {
		_, _ = fmt.Sscan(string(m[1]), &user, &system) // they are digits
	}
	return (user + system) / 100
}

func (r reading) megabytes() float64 {
	m := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(r.Status)
	if m == nil {
		return math.NaN()
	}
	kibibytes, _ := strconv.ParseFloat(m[1], 64) // they are digits
	return kibibytes * 1024 / 1e6
}

func compare(python string, most, rounds int) error {
	folder, err := os.MkdirTemp("", "hybridnet-load")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	fmt.Println("| rows | reader | seconds | CPU seconds | peak MB | × the float32 matrix |\n|---|---|---|---|---|---|")
	for _, rows := range []int{most / 10, most} {
		path := filepath.Join(folder, "table.csv")
		if err := write(path, rows); err != nil {
			return err
		}
		names := []string{"datasets.Load", "pandas.read_csv", "the key, in a later process"}
		commands := [][]string{{self, "-read", path}, {python, "-c", peer, path}, {self, "-key", path}}
		best := make([]reading, len(commands))
		for round := range rounds {
			cache := filepath.Join(folder, fmt.Sprint("cache", rows, round)) // so that a load remembers nothing
			for i, command := range commands {
				r, err := run(command, cache)
				if err != nil {
					return err
				}
				if round == 0 || r.CPU < best[i].CPU || r.CPU == best[i].CPU && r.Seconds < best[i].Seconds {
					best[i] = r
				}
			}
		}
		if ours, theirs := best[0].Sum, best[1].Sum; math.Abs(ours-theirs) > 1e-6*float64(rows) {
			return fmt.Errorf("the first column sums to %v, but to %v in pandas", ours, theirs)
		}
		for i, r := range best {
			fmt.Printf("| %d | %s | %.3f | %.2f | %.0f | %.2f |\n", rows, names[i], r.Seconds, r.CPU, r.megabytes(),
				r.megabytes()/(4e-6*columns*float64(rows)))
		}
	}
	return nil
}

func run(command []string, cache string) (r reading, err error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "XDG_CACHE_HOME="+cache), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return r, fmt.Errorf("%s: %w", command[0], err)
	}
	err = json.Unmarshal(out, &r)
	return r, err
}

// write makes a table of 45 columns of normal numbers with six decimals, one in a
// hundred missing, two of whole numbers, two categories and a class.
func write(path string, rows int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w, r := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	for j := range columns - 1 {
		fmt.Fprintf(w, "x%d,", j)
	}
	line := []byte("label\n")
	for range rows {
		_, _ = w.Write(line) // Flush reports it
		line = line[:0]
		for j := range columns - 5 {
			if j == 0 || r.IntN(100) > 0 {
				line = strconv.AppendFloat(line, r.NormFloat64(), 'f', 6, 64)
			}
			line = append(line, ',')
		}
		line = fmt.Appendf(line, "%d,%d,kind %d,site %d,class %d\n", r.IntN(100), r.IntN(100_000), r.IntN(3),
			r.IntN(12), r.IntN(4))
	}
	_, _ = w.Write(line)
	return cmp.Or(w.Flush(), file.Close())
}
