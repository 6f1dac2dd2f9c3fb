package setup

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// A Tool is a Go program that notebooks need, at a pinned version.
//
// Each is built inside its own module, from that module's go.mod and go.sum.
// Unlike `go install`, this asks the module proxy for exact versions only, and
// the library's own requirements stay free of tools.
type Tool struct {
	Name, Version string
	module, sum   string
	pkg           string // relative to the module
	patches       []patch
}

// A patch replaces the one occurrence of old in a copy of a module's file. With no old, it adds the file.
type patch struct{ file, old, new string }

// The pinned tools. Gopls only adds completion and hover.
var (
	GoNB = Tool{
		Name: "gonb", Version: "v0.11.4", pkg: ".", patches: gonbPatches,
		module: "github.com/janpfeifer/gonb", sum: "h1:yzRUqCTS3IXX91MDkiXFpOMstZH0eLj1ZWZc8jedWOw=",
	}
	Goimports = Tool{
		Name: "goimports", Version: "v0.53.0", pkg: "./cmd/goimports",
		module: "golang.org/x/tools", sum: "h1:T3bIVp3zjHG9/aEiFk6BXxFh5/Vcbk7JA5hRq1cG8IU=",
	}
	Gopls = Tool{
		Name: "gopls", Version: "v0.23.0", pkg: ".",
		module: "golang.org/x/tools/gopls", sum: "h1:Dn6mf9WXu9iLnTftDDMb9wV0c6Se7PjzEMqP0LEe08Y=",
	}
)

// Path returns where t is, or will be. The folder's name covers all that the
// build depends on: these tools parse Go, so they must be as new as the
// toolchain, and a cluster's machines of several kinds may share a home.
func (s *Setup) Path(t Tool) string {
	build := sha256.Sum256(fmt.Append(nil, t.sum, t.patches, s.Go.Version, runtime.GOOS, runtime.GOARCH))
	return filepath.Join(s.Cache, fmt.Sprintf("%s-%s-%x", t.Name, t.Version, build[:4]), t.Name)
}

// Has reports whether t has been built.
func (s *Setup) Has(t Tool) bool {
	_, err := exec.LookPath(s.Path(t))
	return err == nil
}

// Build builds t unless that has been done.
func (s *Setup) Build(ctx context.Context, t Tool) error {
	if s.Has(t) {
		return nil
	}
	dir := filepath.Dir(s.Path(t))
	err := locked(ctx, dir, func() error {
		if s.Has(t) {
			return nil
		}
		// Clear what an interrupted build left.
		work := filepath.Join(dir, "build")
		if err := os.RemoveAll(work); err != nil {
			return err
		}
		defer os.RemoveAll(work)
		source, err := s.Go.download(ctx, t.module+"@"+t.Version, t.sum)
		if err != nil {
			return err
		}
		if t.patches != nil {
			if err := os.CopyFS(work, os.DirFS(source)); err != nil {
				return err
			}
			source = work
		}
		for _, p := range t.patches {
			if err := p.apply(work); err != nil {
				return err
			}
		}
		built := filepath.Join(work, t.Name+".new")
		if _, err := s.Go.run(ctx, source, nil, "build", "-buildvcs=false", "-o", built, t.pkg); err != nil {
			return fmt.Errorf("%w\n%s", err, needsNetwork)
		}
		return os.Rename(built, s.Path(t))
	})
	if err != nil {
		return fmt.Errorf("building %s %s: %w", t.Name, t.Version, err)
	}
	return nil
}

const needsNetwork = "The first start downloads Go modules: check the network and `go env GOPROXY`, then try again."

// download returns the folder in Go's module cache of a module, given as PATH@VERSION.
func (t Toolchain) download(ctx context.Context, version, sum string) (string, error) {
	// Outside any module, so that no go.sum gains a line.
	out, err := t.run(ctx, "/", nil, "mod", "download", "-json", version)
	var module struct{ Dir, Sum, Error string }
	if json.Unmarshal([]byte(out), &module) == nil && module.Error != "" {
		return "", fmt.Errorf("%s\n%s", module.Error, needsNetwork)
	}
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, needsNetwork)
	}
	if module.Sum != sum {
		return "", fmt.Errorf("the download has checksum %s, not the pinned %s: check `go env GOPROXY`",
			module.Sum, sum)
	}
	return module.Dir, nil
}

func (p patch) apply(module string) error {
	path := filepath.Join(module, p.file)
	if p.old == "" {
		return os.WriteFile(path, []byte(p.new), 0o644)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if n := strings.Count(string(text), p.old); n != 1 {
		return fmt.Errorf("the patch fits %d places in %s, not one: rewrite it for this version", n, p.file)
	}
	return os.WriteFile(path, []byte(strings.Replace(string(text), p.old, p.new, 1)), 0o644)
}
