package nb

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Every cell loads and links all that this package imports, so a new module has to be worth that.
func TestWhatEveryCellLinks(t *testing.T) {
	allowed := strings.Fields(`github.com/hybridnet-go/lab github.com/ebitengine/purego github.com/gofrs/flock
		golang.org/x/image golang.org/x/mod golang.org/x/sync golang.org/x/sys golang.org/x/term golang.org/x/text
		gonum.org/v1/gonum

		gonum.org/v1/plot codeberg.org/go-fonts/liberation codeberg.org/go-latex/latex codeberg.org/go-pdf/fpdf
		git.sr.ht/~sbinet/gg github.com/ajstarks/svgo github.com/golang/freetype

		github.com/janpfeifer/gonb github.com/go-logr/logr github.com/gofrs/uuid github.com/pkg/errors
		golang.org/x/exp k8s.io/klog/v2`)
	cmd := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{.ImportPath}} {{with .Module}}{{.Path}}{{end}}", ".")
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0")
	out, err := cmd.Output()
	if err != nil || !strings.Contains(string(out), "gonum.org/v1/plot") {
		t.Fatalf("go list gave %q and %v", out, err)
	}
	for line := range strings.Lines(string(out)) {
		path, module, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		if module != "" && !slices.Contains(allowed, module) {
			t.Errorf("every cell would link %s", path)
		}
		if path == "text/template" {
			t.Errorf("%s calls methods by name, which keeps the linker from dropping any unused one", path)
		}
	}
}
