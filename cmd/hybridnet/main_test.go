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
		{"report .", 1, "name an .ipynb file"},
	} {
		var stdout, stderr strings.Builder
		status := run(t.Context(), strings.Fields(c.args), &stdout, &stderr)
		if status != c.status || !strings.Contains(stderr.String(), c.said) || stdout.Len() > 0 {
			t.Errorf("%s: status %d, stdout %q, stderr %q; want %d and %q", c.args, status, &stdout, &stderr, c.status, c.said)
		}
	}
}
