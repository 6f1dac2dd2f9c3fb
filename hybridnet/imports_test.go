package hybridnet_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestLinksNeitherPlotNorGonb(t *testing.T) {
	packages := string(must(exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output())(t))
	for path, want := range map[string]bool{"gonum.org/v1/gonum/mat": true, "gonum.org/v1/plot": false, "janpfeifer/gonb": false} {
		if got := strings.Contains(packages, path); got != want {
			t.Errorf("%s is linked: %v", path, got)
		}
	}
}
