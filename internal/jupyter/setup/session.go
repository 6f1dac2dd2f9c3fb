package setup

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hybridnet-go/lab/internal/jupyter/process"
)

// A Session is one use of a Jupyter program with the Go kernel. Only programs
// started through it see the kernel, so the user's own Jupyter stays as it was.
type Session struct {
	Setup   *Setup
	Dir     string // a private folder, removed by Close
	jupyter []string
}

// Start makes whatever app and the kernel still lack.
func (s *Setup) Start(ctx context.Context, app App, k Kernel) (*Session, error) {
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
	g.Go(func() error { return s.buildKernel(ctx) })
	err := g.Wait()
	if err != nil {
		return nil, err
	}
	session.Dir, err = os.MkdirTemp("", "hybridnet-")
	if err != nil {
		return nil, err
	}
	spec := s.kernelspec(k)
	spec.Env[mark] = filepath.Base(session.Dir)
	if _, err := spec.write(session.Dir); err != nil {
		session.Close()
		return nil, err
	}
	return session, nil
}

// mark is in the environment of the session's kernels and of all that they start.
const mark = "HYBRIDNET_SESSION"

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

// Pandoc returns the path of the pandoc that came with Jupyter, as conda-forge's does, else of the one on
// PATH, else "".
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
