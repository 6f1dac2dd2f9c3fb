// Search compares this library's TPE with random search, Optuna's TPE and hyperopt's,
// on functions whose minima are known.
//
//	go run ./internal/check/bench/search -python PATH
//
// That Python needs optuna and hyperopt. Without it, only our two searches are run.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/check/bench/summary"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/search/tpe"
)

const trials, seeds, round = 100, 30, 5

var peers = []string{"Optuna", "hyperopt", "Optuna, multivariate"}

func main() {
	log.SetFlags(0)
	path := flag.String("python", "", "a Python with optuna and hyperopt")
	kept := flag.String("keep", "", "a file that keeps the peers' results, which take minutes, between runs")
	flag.Parse()
	results, err := runPeers(*path, *kept)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("| function | ours | random | %s |\n|---|%s\n", strings.Join(peers, " | "),
		strings.Repeat("---:|", 2+len(peers)))
	for _, p := range problems {
		tuned := ours(p, true)
		fmt.Printf("| %s | %.3g | %s |", p.Name, summary.Median(tuned), beside(tuned, ours(p, false)))
		for _, peer := range peers {
			fmt.Printf(" %s |", beside(tuned, results[peer+": "+p.Name]))
		}
		fmt.Println()
	}
	fmt.Println("\nMedian regret. > and <: worse and better than ours, by a two-sided rank-sum test at 5%.")
}

// ours returns each seed's least regret, asking for trials in rounds as a study does.
func ours(p problem, learn bool) (best []float64) {
	type result struct {
		trial  int
		regret float64
	}
	try := func(draw func(tpe.Dim) float64) func() float64 {
		point, x := tpe.Point{}, make([]float64, len(p.Dims))
		for i, d := range p.Dims {
			if d.Branch == "" || d.Branch == point["x0"].Choice {
				x[i] = draw(d.Dim)
				point[d.Name] = d.Value(x[i])
			}
		}
		return func() float64 { return p.regret(x) }
	}
	for seed := range uint64(seeds) {
		var done []result
		var h tpe.History
		for len(done) < trials {
			var order []int
			for _, r := range done {
				order = append(order, r.trial)
			}
			h.Rank(order, len(done))
			for range round {
				regret := tpe.Propose(random.New(seed, fmt.Sprintf("trial %d", len(done))), &h, learn, try)()
				done = append(done, result{len(done), regret})
			}
			slices.SortStableFunc(done, func(a, b result) int { return cmp.Compare(a.regret, b.regret) })
		}
		best = append(best, done[0].regret)
	}
	return best
}

// runPeers returns the least regrets by peer and problem.
func runPeers(path, kept string) (results map[string][]float64, err error) {
	results = map[string][]float64{}
	text, err := os.ReadFile(kept)
	if err == nil {
		err = json.Unmarshal(text, &results)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err != nil || path == "" {
		return results, err
	}
	py, err := startPython(context.Background(), path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, py.close()) }()
	for _, peer := range peers {
		for _, p := range problems {
			name := peer + ": " + p.Name
			for seed := len(results[name]); seed < seeds; seed++ {
				best, err := py.search(peer, p, seed)
				if err != nil {
					return nil, err
				}
				results[name] = append(results[name], best)
			}
			text, err = json.Marshal(results)
			if err == nil && kept != "" {
				err = os.WriteFile(kept, text, 0o666)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// beside gives another search's median, marked if Mann and Whitney's U tells it from ours.
func beside(ours, other []float64) string {
	if other == nil {
		return "–"
	}
	var excess float64 // U, less its mean when the two are alike
	for _, a := range ours {
		for _, b := range other {
			excess += float64(cmp.Compare(b, a)) / 2
		}
	}
	m, n, mark := float64(len(ours)), float64(len(other)), ""
	if z := excess / math.Sqrt(m*n*(m+n+1)/12); z > 1.96 {
		mark = "> "
	} else if z < -1.96 {
		mark = "< "
	}
	return fmt.Sprintf("%s%.3g", mark, summary.Median(other))
}
