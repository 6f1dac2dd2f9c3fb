// Package setup finds or makes what notebooks need: the Go kernel and its
// tools, a warm build cache, and Jupyter.
//
// All that it makes lies in one cache folder, which may be deleted whenever
// nothing is running. Each piece is made under a file lock and published by one
// rename, so an interrupted set-up is simply done again and two at once do the
// work once.
package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/jupyter/process"
)

// ModulePath is the library's module.
const ModulePath = "github.com/hybridnet-go/lab"

// A Setup is the place where tools are kept and the library that cells import.
type Setup struct {
	Cache    string // the folder of tools and the private Jupyter
	Module   string // the folder of the library's go.mod
	Go       Toolchain
	progress *progress
}

// A Toolchain is the Go that builds tools and cells, as `go env` describes it.
type Toolchain struct {
	Root    string `json:"GOROOT"`
	Version string `json:"GOVERSION"`
	Flags   string `json:"GOFLAGS"`

	cu []string // the settings for gorgonia.org/cu, if cells are to use it
}

// New looks for the library and for Go. It installs no tool. Slow steps of the
// Setup's methods are announced on w.
func New(ctx context.Context, w io.Writer) (*Setup, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("the Go kernel, GoNB, does not run on Windows itself: use WSL")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("no folder to keep tools in (%w): set HOME or XDG_CACHE_HOME", err)
	}
	s := &Setup{Cache: filepath.Join(cache, "hybridnet", "notebook"), progress: newProgress(w)}
	s.Module, err = findModule(ctx)
	if err != nil {
		return nil, err
	}
	s.Go, err = findGo(ctx, s.Module)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// findGo asks in the module's folder, where an older go hands over to the
// toolchain that go.mod wants.
func findGo(ctx context.Context, module string) (Toolchain, error) {
	var t Toolchain
	if _, err := exec.LookPath("go"); err != nil {
		return t, errors.New("go is not on PATH, and every cell is compiled with it: " +
			"install Go (https://go.dev/dl) or add its bin folder to PATH")
	}
	cmd := process.Command(ctx, "go", "env", "-json", "GOROOT", "GOVERSION", "GOFLAGS")
	cmd.Dir = module
	out, err := process.Output(cmd)
	if err == nil {
		err = json.Unmarshal([]byte(out), &t)
	}
	if err != nil {
		return t, fmt.Errorf("go env failed in %s: %w", module, err)
	}
	return t, nil
}

func (t Toolchain) bin() string { return filepath.Join(t.Root, "bin") }

// flags returns GOFLAGS for cells and tools. Leaving out the symbol table takes
// a quarter off the time to link; it comes first so that the user's own
// -ldflags wins. Workspaces refuse -mod.
func (t Toolchain) flags() string {
	own := slices.DeleteFunc(strings.Fields(t.Flags), func(f string) bool { return strings.HasPrefix(f, "-mod=") })
	return strings.Join(append([]string{"-ldflags=-s"}, own...), " ")
}

// environment returns the settings that cells are built with. Cgo is off unless the
// user has set it, since linking with it takes a fifth longer, and the GPU needs none.
func (t Toolchain) environment() []string {
	if t.cu != nil {
		return append([]string{"GOFLAGS=" + t.flags() + " -tags=cuda", "CGO_ENABLED=1"}, t.cu...)
	}
	return []string{"GOFLAGS=" + t.flags(), "CGO_ENABLED=" + cmp.Or(os.Getenv("CGO_ENABLED"), "0")}
}

// lazyCollector spares the go command, the compiler and the linker most of their garbage collection.
const lazyCollector = "GOGC=400"

// run runs go in dir, outside any workspace unless env says otherwise.
func (t Toolchain) run(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	cmd := process.Command(ctx, append([]string{filepath.Join(t.bin(), "go")}, args...)...)
	cmd.Dir = dir
	cmd.Env = slices.Concat(cmd.Environ(), []string{"GOWORK=off", lazyCollector}, t.environment(), env)
	out, err := process.Output(cmd)
	if err != nil {
		return out, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}
