package cluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/hybridnet-go/lab/internal/jupyter/setup"
	"github.com/hybridnet-go/lab/internal/model/store"
)

// writeByContent writes a file named by its content, unless it is there, and returns the
// name. Nothing is ever replaced: over NFS that would crash a program that is running.
func writeByContent(folder, prefix string, content []byte, executable bool) (string, error) {
	sum := sha256.Sum256(content)
	name := fmt.Sprintf("%s%x", prefix, sum[:6])
	path := filepath.Join(folder, name)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = store.WriteFile(path, content)
		if err == nil {
			info, err = os.Stat(path)
		}
	}
	if err == nil && executable && info.Mode()&0o100 == 0 {
		err = os.Chmod(path, info.Mode()|info.Mode()&0o444>>2) // for whoever may read it
	}
	return name, err
}

// program returns what the nodes are to run, since they need have neither Go nor
// the library: this very program, or else the hybridnet command. Tests replace it.
var program = func(ctx context.Context, self bool) ([]byte, error) {
	if self {
		path, err := os.Executable()
		if err != nil {
			return nil, err
		}
		return os.ReadFile(path)
	}
	arch := "amd64" // a laptop says nothing about its cluster
	if runtime.GOOS == "linux" {
		arch = runtime.GOARCH
	}
	content, err := setup.Command(ctx, "linux", arch)
	if err != nil {
		return nil, fmt.Errorf("building the program for the nodes: %w", err)
	}
	return content, nil
}
