//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestMistakesAreCaughtBeforeAnySetUp(t *testing.T) {
	for _, c := range []struct {
		args   string
		status int
		said   string
	}{
		{"repor", 2, "Did you mean this?"},
		{"report", 2, "hybridnet report NOTEBOOK"},
		{"report a.ipynb --update -o a.html", 2, "[output update]"},
		{"lab --port 70000", 2, "out of range"},
		{"lab absent.ipynb", 1, "cannot open absent.ipynb"},
		{"report absent.ipynb", 1, "there is no notebook absent.ipynb"},
		{"report main.go", 1, "main.go is not a Jupyter notebook"},
		{"train", 2, "hybridnet train PLAN"},
		{"train a.plan --shard 5/4", 2, "write a shard as I/N"},
		{"train a.plan --workers 0", 2, "a whole number from 1"},
		{"train a.plan --detach --json", 1, "--status"},
		{"train absent.plan", 1, "there is no plan absent.plan"},
		{"train main.go", 1, "not a plan"},
		{"runs --store absent", 1, "there is no store absent"},
		{"runs remove", 2, "hybridnet runs remove KEY"},
		{"runs unpack main.go", 1, "runs pack"},
		{"runs pack absent.ipynb", 1, "there is no notebook"},
		{"report .", 1, "name an .ipynb file"},
	} {
		var stdout, stderr strings.Builder
		status := run(t.Context(), strings.Fields(c.args), &stdout, &stderr)
		if status != c.status || !strings.Contains(stderr.String(), c.said) || stdout.Len() > 0 {
			t.Errorf("%s: status %d, stdout %q, stderr %q; want %d and %q", c.args, status, &stdout, &stderr, c.status, c.said)
		}
	}
}
