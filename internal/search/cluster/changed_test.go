package cluster

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

// writeRows writes a table of two classes, whose inputs start at first.
func writeRows(t *testing.T, path string, first int) {
	t.Helper()
	table := []byte("x,y\n")
	for i := range 40 {
		table = fmt.Appendf(table, "%d.5,%t\n", first+i*7%40, i%2 == 0)
	}
	check(t, os.WriteFile(path, table, 0o600))
}

func states(results []result) string {
	var all []string
	for _, r := range results {
		if r.State == failed && (r.Test != nil || r.Validation != nil) {
			r.State += " with scores"
		}
		all = append(all, r.State)
	}
	return strings.Join(all, ", ")
}

func TestAFinishedPlanNoticesAChangedFile(t *testing.T) {
	for _, changed := range []string{"rows.csv", "test.csv"} {
		t.Run(changed, func(t *testing.T) {
			project(t)
			writeRows(t, "rows.csv", 0)
			writeRows(t, "test.csv", 100)
			writeRows(t, "other.csv", 200)
			first := tiny(0.1, hybridnet.Dense{Units: 2})
			first.Data = datasets.File{Path: "rows.csv", TestPath: "test.csv"}
			second := first.Then()
			second.Data = datasets.File{Path: "other.csv"}
			write(t, Order{Runs: []hybridnet.Run{second, tiny(0.1)}})
			_, err := train(t, "a.plan")
			check(t, err)

			original, err := os.ReadFile(changed)
			check(t, err)
			writeRows(t, changed, 300)
			for _, flags := range [][]string{{"--status"}, nil} {
				results, err := train(t, "a.plan", flags...)
				wantError(t, err, "has changed")
				if got := states(results); got != "failed, failed, finished" {
					t.Errorf("with the flags %q the runs are %s", flags, got)
				}
			}

			// The same rows in other bytes are no change, and nor is their absence.
			check(t, os.WriteFile(changed, []byte(strings.ReplaceAll(string(original), "\n", "\r\n")), 0o600))
			for range 2 {
				results, err := train(t, "a.plan", "--status")
				check(t, err)
				if got := states(results); got != "finished, finished, finished" {
					t.Errorf("the runs are %s", got)
				}
				check(t, os.RemoveAll(changed))
			}
		})
	}
}
