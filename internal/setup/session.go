package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hybridnet-go/lab/internal/process"
)

// KernelName is the name of the private kernelspec.
const KernelName = "hybridnet"

// A Session is one use of a Jupyter program with the Go kernel. Only programs
// started through it see the kernel, so the user's own Jupyter stays as it was.
type Session struct {
	Setup   *Setup
	Dir     string // a private folder, removed by Close
	jupyter []string
}

// Kernel holds the settings of a session's kernel.
type Kernel struct {
	Completion   bool // use the private gopls, once it has been built
	OwnWorkspace bool // the notebook makes its go.work itself, as for a stock GoNB
}

// Start makes whatever app and the kernel still lack.
func (s *Setup) Start(ctx context.Context, app App, k Kernel) (*Session, error) {
	if strings.Contains(s.Module, ",") {
		return nil, fmt.Errorf("GoNB cannot use a library whose path has a comma: move %s", s.Module)
	}
	session := &Session{Setup: s}
	if !s.Has(GoNB) {
		s.progress.log.Printf("Setting up in %s. This takes a few minutes, once, and is safe to interrupt.", s.Cache)
	}
	// Installing waits for the network while building waits for the processor.
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() (err error) {
		session.jupyter, err = s.jupyter(ctx, app)
		return err
	})
	g.Go(func() error {
		for _, t := range []Tool{GoNB, Goimports} {
			if err := s.progress.step("Building "+t.Name+" "+t.Version, func() error { return s.Build(ctx, t) }); err != nil {
				return err
			}
		}
		return s.progress.step("Compiling the library for cells", func() error { return s.warm(ctx) })
	})
	err := g.Wait()
	if err != nil {
		return nil, err
	}
	if session.Dir, err = os.MkdirTemp("", "hybridnet-"); err != nil {
		return nil, err
	}
	if err := session.writeKernelspec(k); err != nil {
		session.Close()
		return nil, err
	}
	return session, nil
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
			// GoNB runs `go get` in every cell, which would look for newer versions
			// of what the workspace already provides.
			"GOPROXY": "off",
		},
	}
	for _, setting := range s.Go.environment() {
		name, value, _ := strings.Cut(setting, "=")
		spec.Env[name] = literal(value)
	}
	return spec
}

// mark is in the environment of the session's kernels and of all that they start.
const mark = "HYBRIDNET_SESSION"

func (s *Session) writeKernelspec(k Kernel) error {
	spec := s.Setup.kernelspec(k)
	spec.Env[mark] = filepath.Base(s.Dir)
	text, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	dir := filepath.Join(s.Dir, "kernels", KernelName)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "kernel.json"), text, 0o600)
}

// Settings returns the folder that stands in for the user's own Jupyter settings.
func (s *Setup) Settings() string { return filepath.Join(s.Cache, "settings") }

// Command returns a command that runs the session's Jupyter program. The user's
// own Jupyter settings are not read: they may switch off the token, or change
// what a report holds. Jupyter's runtime files go to s.Dir.
func (s *Session) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := process.Command(ctx, slices.Concat(s.jupyter, args)...)
	search := append([]string{s.Dir}, filepath.SplitList(os.Getenv("JUPYTER_PATH"))...)
	cmd.Env = append(os.Environ(),
		"JUPYTER_PATH="+strings.Join(search, ":"),
		"JUPYTER_CONFIG_DIR="+s.Setup.Settings(),
		"JUPYTER_RUNTIME_DIR="+s.Dir,
	)
	return cmd
}

// Pandoc returns the path of the pandoc that came with Jupyter, as conda-forge's does, else of the one on PATH, else "".
func (s *Session) Pandoc() string {
	if len(s.jupyter) > 0 {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(s.jupyter[0]), "pandoc")); err == nil {
			return path
		}
	}
	if path, err := exec.LookPath("pandoc"); err == nil {
		return path
	}
	return ""
}

// Close ends what the session's kernels left running, and removes its folder.
func (s *Session) Close() {
	process.EndOrphans(mark+"="+filepath.Base(s.Dir), s.Setup.Path(GoNB))
	_ = os.RemoveAll(s.Dir) // it is small, and in the temporary folder
}
