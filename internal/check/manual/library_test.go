package manual

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	// So that the test cache sees a change to the library.
	_ "github.com/hybridnet-go/lab/hybridnet/nb"
)

const root = "../../.."

const implicitPackages = `./hybridnet/... ./datasets/... ./kernels/...
	gonum.org/v1/gonum/mat gonum.org/v1/gonum/stat gonum.org/v1/gonum/floats
	gonum.org/v1/plot gonum.org/v1/plot/plotter gonum.org/v1/plot/vg gonum.org/v1/plot/vg/draw
	bytes cmp context errors path/filepath fmt io log maps math os os/signal slices strconv strings time`

// A library is the compiled packages that snippets import.
type library struct {
	files    *token.FileSet
	importer types.Importer
	implicit map[string]string // paths by name
	compiled map[string]string // files by path
}

var openLibrary = sync.OnceValues(func() (*library, error) {
	l := &library{files: token.NewFileSet(), compiled: map[string]string{}}
	l.importer = importer.ForCompiler(l.files, "gc", func(path string) (io.ReadCloser, error) {
		if l.compiled[path] == "" {
			if _, err := l.compile(path); err != nil {
				return nil, err
			}
		}
		return os.Open(l.compiled[path])
	})
	var err error
	l.implicit, err = l.compile(strings.Fields(implicitPackages)...)
	return l, err
})

// compile returns the paths, by name, of the public packages that match.
func (l *library) compile(patterns ...string) (map[string]string, error) {
	cmd := exec.Command("go", append([]string{"list", "-export", "-f", "{{.Name}} {{.ImportPath}} {{.Export}}"}, patterns...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = root, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, &stderr)
	}
	paths := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if f := strings.SplitN(strings.TrimRight(line, "\r\n"), " ", 3); !strings.Contains(f[1], "/internal/") {
			paths[f[0]], l.compiled[f[1]] = f[1], f[2]
		}
	}
	return paths, nil
}
