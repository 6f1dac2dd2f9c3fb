package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hybridnet-go/lab/internal/model/store"
)

// KernelName is the name of the kernelspec.
const KernelName = "hybridnet"

// Kernel holds the settings of a session's kernel.
type Kernel struct {
	Completion   bool // use the private gopls, once it has been built
	OwnWorkspace bool // the notebook makes its go.work itself, as for a stock GoNB
}

// buildKernel makes whatever the kernel still lacks.
func (s *Setup) buildKernel(ctx context.Context) error {
	if strings.Contains(s.Module, ",") {
		return fmt.Errorf("GoNB cannot use a library whose path has a comma: move %s", s.Module)
	}
	for _, t := range []Tool{GoNB, Goimports} {
		build := func() error { return s.Build(ctx, t) }
		if err := s.progress.step("Building "+t.Name+" "+t.Version, build); err != nil {
			return err
		}
	}
	return s.progress.step("Compiling the library for cells", func() error { return s.warm(ctx) })
}

// Register builds the kernel and lists it among the user's own, in the folder that it returns.
func (s *Setup) Register(ctx context.Context) (string, error) {
	data, err := jupyterData()
	if err == nil {
		err = s.buildKernel(ctx)
	}
	if err != nil {
		return "", err
	}
	return s.kernelspec(Kernel{Completion: true}).write(data)
}

// jupyterData returns the folder in which every Jupyter client looks for the user's kernels.
func jupyterData() (string, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Jupyter"), err
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "jupyter"), err
}

// A kernelspec is Jupyter's kernel.json.
type kernelspec struct {
	Argv          []string          `json:"argv"`
	DisplayName   string            `json:"display_name"`
	Language      string            `json:"language"`
	InterruptMode string            `json:"interrupt_mode"`
	Env           map[string]string `json:"env"`
}

func (s *Setup) kernelspec(k Kernel) kernelspec {
	path := []string{filepath.Dir(s.Path(Goimports)), s.Go.bin()}
	if k.Completion {
		path = append(path, filepath.Dir(s.Path(Gopls)))
	}
	argv := []string{s.Path(GoNB), "-kernel", "{connection_file}", "-raw_error"}
	if !k.OwnWorkspace {
		argv = append(argv, "-go_work", s.Module)
	}
	literal := strings.NewReplacer("$", "$$").Replace // Jupyter expands variables in these
	spec := kernelspec{
		Argv:          argv,
		DisplayName:   "Go (hybridnet)",
		Language:      "go",
		InterruptMode: "message", // a signal would reach the cell twice
		Env: map[string]string{
			"PATH":   literal(strings.Join(path, ":")) + ":${PATH}",
			"GOWORK": "",
			// Otherwise a misspelt import, or %autoget, would wait for the network.
			"GOPROXY": "off",
		},
	}
	for _, setting := range s.Go.environment() {
		name, value, _ := strings.Cut(setting, "=")
		spec.Env[name] = literal(value)
	}
	return spec
}

// write puts the spec under one of Jupyter's data folders, and returns the spec's own.
func (spec kernelspec) write(data string) (dir string, err error) {
	dir = filepath.Join(data, "kernels", KernelName)
	err = os.MkdirAll(dir, 0o755)
	if err == nil {
		err = store.Replace(filepath.Join(dir, "kernel.json"), func(w io.Writer) error {
			e := json.NewEncoder(w)
			e.SetIndent("", " ")
			return e.Encode(spec)
		})
	}
	if err != nil {
		return "", fmt.Errorf("writing the kernel's description in %s: %w", dir, err)
	}
	return dir, nil
}
