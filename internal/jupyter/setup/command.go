package setup

import (
	"context"
	"os"
	"path/filepath"
)

// Command builds the hybridnet command for a system, from the source that cells
// are built from, and returns the executable.
func Command(ctx context.Context, goos, goarch string) ([]byte, error) {
	module, err := findModule(ctx)
	if err != nil {
		return nil, err
	}
	t, err := findGo(ctx, module)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "hybridnet-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "hybridnet")
	// Without cgo it needs no C compiler for that system, and without
	// version stamps the same source gives the same file.
	env := []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0"}
	if _, err := t.run(ctx, module, env, "build", "-buildvcs=false", "-o", path, "./cmd/hybridnet"); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
