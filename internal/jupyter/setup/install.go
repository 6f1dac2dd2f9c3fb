package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/jupyter/process"
)

var requirements = []string{"jupyterlab>=4,<5", "nbconvert>=7,<8"}

// An installer is a program that can put Python and Jupyter in a new folder.
type installer struct {
	program  string
	commands func(prefix string) [][]string // the requirements follow the last
}

// installers are tried in this order, the quickest first.
var installers = []installer{
	{"uv", func(prefix string) [][]string {
		return [][]string{
			{"uv", "venv", "--no-project", prefix},
			{"uv", "pip", "install", "--python", filepath.Join(prefix, "bin", "python")},
		}
	}},
	condaForge("micromamba"),
	condaForge("conda"),
	{"python3", func(prefix string) [][]string {
		return [][]string{
			{"python3", "-m", "venv", prefix},
			{filepath.Join(prefix, "bin", "python"), "-I", "-m", "pip", "install", "--no-input"},
		}
	}},
}

func condaForge(program string) installer {
	return installer{program, func(prefix string) [][]string {
		create := []string{program, "create", "--yes", "--quiet", "--prefix", prefix}
		return [][]string{append(create, "--override-channels", "--channel", "conda-forge")}
	}}
}

// Installers returns the programs on PATH that could make a private Jupyter, in
// the order in which they would be tried.
func Installers() []string {
	var found []string
	for _, in := range installers {
		if in.onPath() {
			found = append(found, in.program)
		}
	}
	return found
}

// NoInstaller is the advice for a machine where Jupyter cannot be installed.
const NoInstaller = "Install uv (https://docs.astral.sh/uv), micromamba, conda or Python 3 with its venv module, " +
	"or put a Jupyter with JupyterLab and nbconvert on PATH."

func (in installer) onPath() bool {
	_, err := exec.LookPath(in.program)
	return err == nil
}

// current is the link to the private Jupyter. Python environments cannot be
// moved, so each attempt gets a folder beside it, and the link comes last.
func (s *Setup) current() string {
	return filepath.Join(s.Cache, "jupyter-"+runtime.GOOS+"-"+runtime.GOARCH, "current")
}

func (s *Setup) privateJupyter(ctx context.Context, app App) ([]string, error) {
	prefix, err := filepath.EvalSymlinks(s.current())
	if err != nil {
		return nil, errors.New("there is no private Jupyter yet")
	}
	argv := app.command(prefix)
	if err := app.check(ctx, argv); err != nil {
		return nil, fmt.Errorf("the private Jupyter in %s is broken: %w", prefix, err)
	}
	return argv, nil
}

// jupyter returns the command that starts app, installing it if need be.
func (s *Setup) jupyter(ctx context.Context, app App) ([]string, error) {
	argv, missing := s.FindJupyter(ctx, app)
	if missing == nil || ctx.Err() != nil {
		return argv, ctx.Err()
	}
	s.progress.log.Printf("%s was not found:%s", app.Name, process.Quote(missing.Error()))
	err := s.progress.step("Installing a private Jupyter", func() error {
		return locked(ctx, filepath.Dir(s.current()), func() (err error) {
			argv, err = s.privateJupyter(ctx, app)
			if err == nil || ctx.Err() != nil {
				return ctx.Err() // another process installed it meanwhile
			}
			if err := s.installJupyter(ctx); err != nil {
				return err
			}
			argv, err = s.privateJupyter(ctx, app)
			return err
		})
	})
	return argv, err
}

// installJupyter falls through the installers until one works.
func (s *Setup) installJupyter(ctx context.Context) error {
	dir := filepath.Dir(s.current())
	// What is here is broken or half made. An installer that outlived a killed
	// set-up may still be writing to it, which the new folder's name makes harmless.
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		_ = os.RemoveAll(filepath.Join(dir, e.Name()))
	}
	var failed []string
	for _, in := range installers {
		if !in.onPath() {
			continue
		}
		attempt, err := os.MkdirTemp(dir, in.program+"-")
		if err != nil {
			return err
		}
		// micromamba refuses a prefix that exists.
		prefix := filepath.Join(attempt, "env")
		s.progress.log.Printf("Trying %s.", in.program)
		err = in.install(ctx, prefix)
		if err == nil {
			return os.Symlink(filepath.Join(filepath.Base(attempt), "env"), s.current())
		}
		_ = os.RemoveAll(attempt)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s.progress.log.Printf("%s could not install Jupyter: %v", in.program, err)
		failed = append(failed, in.program)
	}
	if len(failed) == 0 {
		return fmt.Errorf("there is nothing on PATH to install Jupyter with.\n%s", NoInstaller)
	}
	return fmt.Errorf("installing Jupyter failed with %s, for the reasons above. "+
		"The first start needs the network.\n%s",
		strings.Join(failed, ", "), NoInstaller)
}

func (in installer) install(ctx context.Context, prefix string) error {
	commands := in.commands(prefix)
	last := len(commands) - 1
	commands[last] = slices.Concat(commands[last], requirements)
	for _, argv := range commands {
		cmd := process.Command(ctx, argv...)
		cmd.Dir = filepath.Dir(prefix) // away from the settings of the user's own Python project
		if _, err := process.Output(cmd); err != nil {
			return err
		}
	}
	for _, app := range []App{JupyterLab, NBConvert} {
		if err := app.check(ctx, app.command(prefix)); err != nil {
			return fmt.Errorf("the %s that it installed does not work: %w", app.Name, err)
		}
	}
	return nil
}
