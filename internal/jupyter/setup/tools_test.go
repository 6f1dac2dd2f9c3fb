//go:build unix

package setup

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/zip"
)

// publish puts a program that prints "stock" in a module proxy on disk, and
// returns its pin with a Setup whose cache is empty.
func publish(t *testing.T) (*Setup, Tool) {
	tool := Tool{Name: "tool", Version: "v1.0.0", module: "example.com/tool", pkg: "."}
	source, proxy := t.TempDir(), t.TempDir()
	at := filepath.Join(proxy, tool.module, "@v", tool.Version)
	goMod := []byte("module example.com/tool\n")
	var archive bytes.Buffer
	err := errors.Join(
		os.WriteFile(filepath.Join(source, "go.mod"), goMod, 0o600),
		os.WriteFile(filepath.Join(source, "main.go"), []byte(`package main; func main() { print("stock") }`), 0o600),
		zip.CreateFromDir(&archive, module.Version{Path: tool.module, Version: tool.Version}, source),
		os.MkdirAll(filepath.Dir(at), 0o700),
		os.WriteFile(at+".info", []byte(`{"Version": "v1.0.0"}`), 0o600),
		os.WriteFile(at+".mod", goMod, 0o600),
		os.WriteFile(at+".zip", archive.Bytes(), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	tool.sum, err = dirhash.HashZip(at+".zip", dirhash.Hash1)
	if err != nil {
		t.Fatal(err)
	}
	s, err := New(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	s.Cache = filepath.Join(t.TempDir(), "a cache")
	s.Go.Flags += " -modcacherw"
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOPROXY", "file://"+proxy)
	t.Setenv("GOSUMDB", "off")
	return s, tool
}

func TestBuild(t *testing.T) {
	s, tool := publish(t)
	patched := tool
	patched.patches = []patch{{"main.go", "stock", "once"}, {"main.go", "once", "patched"}}
	// What a killed build leaves.
	left := filepath.Join(filepath.Dir(s.Path(patched)), "build")
	if err := errors.Join(os.MkdirAll(left, 0o700), os.WriteFile(filepath.Join(left, "main.go"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for want, tool := range map[string]Tool{"stock": tool, "patched": patched} {
		if err := s.Build(t.Context(), tool); err != nil {
			t.Fatal(err)
		}
		if got, err := exec.CommandContext(t.Context(), s.Path(tool)).CombinedOutput(); string(got) != want {
			t.Errorf("the tool printed %q (%v), want %q", got, err, want)
		}
	}
	s.Go.Root = "nowhere"
	if err := s.Build(t.Context(), tool); err != nil {
		t.Errorf("a tool that is there was built again: %v", err)
	}
}

func TestBuildRefusals(t *testing.T) {
	s, good := publish(t)
	for want, spoil := range map[string]func(*Tool){
		"not the pinned":    func(t *Tool) { t.sum = "h1:other" },
		"check the network": func(t *Tool) { t.Version = "v2.0.0+incompatible" },
		"fits 0 places":     func(t *Tool) { t.patches = []patch{{"main.go", "absent", ""}} },
	} {
		tool := good
		spoil(&tool)
		contains(t, s.Build(t.Context(), tool), "building tool", want)
		if s.Has(tool) {
			t.Errorf("%s: the tool was published all the same", want)
		}
	}
}

func TestKernelspec(t *testing.T) {
	s := &Setup{Cache: "/my $cache", Module: "/my lab", Go: Toolchain{Root: "/go", Flags: "-mod=mod -tags=cuda"}}
	spec := s.kernelspec(Kernel{})
	if !slices.Equal(spec.Argv[len(spec.Argv)-2:], []string{"-go_work", "/my lab"}) {
		t.Errorf("argv is %q", spec.Argv)
	}
	if got := spec.Env["GOFLAGS"]; got != "-ldflags=-s -tags=cuda" {
		t.Errorf("GOFLAGS is %q", got)
	}
	if path := spec.Env["PATH"]; !strings.HasPrefix(path, "/my $$cache/goimports") || !strings.HasSuffix(path, ":/go/bin:${PATH}") {
		t.Errorf("PATH is %q", path)
	}
	spec = s.kernelspec(Kernel{Completion: true, OwnWorkspace: true})
	if slices.Contains(spec.Argv, "-go_work") || !strings.Contains(spec.Env["PATH"], "gopls") {
		t.Errorf("got %+v", spec)
	}
}

func TestOnlySlowStepsAreAnnounced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var said strings.Builder
		p := newProgress(&said)
		for what, d := range map[string]time.Duration{"Quick": time.Second, "Slow": 30 * time.Second} {
			if err := p.step(what, func() error { time.Sleep(d); return nil }); err != nil {
				t.Fatal(err)
			}
		}
		if want := "Slow ...\nSlow: 22s so far\nSlow: done in 30s\n"; said.String() != want {
			t.Errorf("said %q, want %q", said.String(), want)
		}
	})
}

func TestAFolderWithoutLocksSaysWhatToSet(t *testing.T) {
	// What Lustre without flock, NFS without its lock daemon, and some FUSE file systems answer.
	for _, errno := range []syscall.Errno{syscall.ENOSYS, syscall.ENOLCK, syscall.EOPNOTSUPP} {
		contains(t, lockFailure("/home/x", errno), "/home/x has no file locks", "XDG_CACHE_HOME", "GOPATH")
	}
}
