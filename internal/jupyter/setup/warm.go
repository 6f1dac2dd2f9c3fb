package setup

import (
	"context"
	"fmt"
	"os"
)

// cellImports are the packages that a first cell should not have to wait for.
var cellImports = []string{
	ModulePath + "/hybridnet/...",
	ModulePath + "/kernels/...",
	ModulePath + "/datasets",
	"gonum.org/v1/gonum/mat",
	"gonum.org/v1/gonum/stat",
	"gonum.org/v1/plot/plotter",
	"gonum.org/v1/plot/plotutil",
	"github.com/janpfeifer/gonb/gonbui",
}

// warm downloads and compiles what cells import, in a workspace like the one
// that GoNB makes and with the cells' flags, so that cells need neither the
// network nor a cold build. Go's own caches say what is left to do, which stays
// true after `go clean` or an edit to the library.
func (s *Setup) warm(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "hybridnet-warm-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if _, err := s.Go.run(ctx, s.Module, nil, "mod", "download"); err != nil {
		return fmt.Errorf("fetching the library's requirements: %w\n%s", err, needsNetwork)
	}
	inWorkspace := []string{"GOWORK="}
	for _, args := range [][]string{{"mod", "init", "cell"}, {"work", "init", ".", s.Module}} {
		if _, err := s.Go.run(ctx, dir, inWorkspace, args...); err != nil {
			return err
		}
	}
	_, err = s.Go.run(ctx, dir, inWorkspace, append([]string{"build"}, cellImports...)...)
	if err != nil && ctx.Err() == nil {
		// Someone who is editing the library still wants the notebook.
		s.progress.log.Printf("The library does not build, so cells that use it will fail. %v", err)
	}
	return ctx.Err()
}
