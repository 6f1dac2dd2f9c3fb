package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/hybridnet-go/lab/internal/jupyter/process"
)

// An App is one of Jupyter's programs.
type App struct {
	Name       string
	subcommand string
	module     string // Python's name for it
	check      func(ctx context.Context, argv []string) error
}

// The parts of Jupyter that are used. Each command needs only one.
var (
	JupyterLab = App{Name: "JupyterLab", subcommand: "lab", module: "jupyterlab", check: checkLab}
	NBConvert  = App{Name: "nbconvert", subcommand: "nbconvert", module: "nbconvert", check: checkNBConvert}
)

// FindJupyter returns the command that starts app: the one on PATH if that
// works, else the private one. The error says what is wrong with each.
func (s *Setup) FindJupyter(ctx context.Context, app App) ([]string, error) {
	onPath := errors.New("there is no jupyter on PATH")
	// pipx and uv put jupyter-lab on PATH without jupyter.
	for _, argv := range [][]string{{"jupyter", app.subcommand}, {"jupyter-" + app.subcommand}} {
		path, err := exec.LookPath(argv[0])
		if err != nil {
			continue
		}
		argv[0] = path
		err = app.check(ctx, argv)
		if err == nil {
			return argv, nil
		}
		onPath = fmt.Errorf("%s is of no use: %w", strings.Join(argv, " "), err)
	}
	argv, err := s.privateJupyter(ctx, app)
	if err != nil {
		return nil, errors.Join(onPath, err)
	}
	return argv, nil
}

// command starts app with the Python installed in prefix. Scripts are avoided
// since their first lines break on long paths and spaces, and -I keeps the
// user's PYTHONPATH and the files beside a notebook from shadowing modules.
func (app App) command(prefix string) []string {
	return []string{filepath.Join(prefix, "bin", "python"), "-I", "-m", app.module}
}

// checkLab wants the web application too, which some packagings leave out.
func checkLab(ctx context.Context, argv []string) error {
	out, err := ask(ctx, argv, "path")
	if err != nil {
		return err
	}
	for line := range strings.Lines(out) {
		if dir, ok := strings.CutPrefix(line, "Application directory:"); ok {
			if _, err := os.Stat(filepath.Join(strings.TrimSpace(dir), "static", "index.html")); err != nil {
				return fmt.Errorf("its web application is missing: %w", err)
			}
			return nil
		}
	}
	return fmt.Errorf("it does not answer as JupyterLab does%s", process.Quote(out))
}

func checkNBConvert(ctx context.Context, argv []string) error {
	const oldest = "6.5"
	version, err := ask(ctx, argv, "--version")
	if err != nil {
		return err
	}
	// Python's versions, such as 7.0.0rc1, are semantic only this far.
	parts := strings.Split(version, ".")
	if semver.Compare("v"+strings.Join(parts[:min(2, len(parts))], "."), "v"+oldest) < 0 {
		return fmt.Errorf("its version is %q, and %s or later is needed", version, oldest)
	}
	return nil
}

func ask(ctx context.Context, argv []string, question string) (string, error) {
	// Python's first start on a network file system can take most of a minute.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	return process.Output(process.Command(ctx, slices.Concat(argv, []string{question})...))
}
