//go:build linux && (amd64 || arm64)

// Package standin lets tests use the CUDA device where there is no GPU.
//
// It builds a libcuda and a libcublas that run the kernels' own source on the host.
// That finds wrong indices, misalignment, missing barriers and missing synchronisation.
// It cannot show the driver's compiler, the real rules of capture, or speed.
package standin

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
	"github.com/hybridnet-go/lab/internal/compute/cuda/kernels"
)

//go:embed cpp
var sources embed.FS

var errNoCompiler = errors.New("there is no GPU, and no C++ compiler (g++, or $CXX) to build the stand-in for one")

// Build returns a folder with both libraries, made for the given kernels. It is kept in the user's cache.
func Build(source string) (string, error) {
	own, _ := fs.Sub(sources, "cpp") // the name is valid
	commands := [][]string{
		{
			"-O2", "-U_FORTIFY_SOURCE", "-fcf-protection=none", "-fsanitize=alignment",
			"-fsanitize-undefined-trap-on-error",
			"threads.cpp", "driver.cpp", "-Wl,-soname,libcuda.so.1", "-o", "libcuda.so.1",
		},
		{"-O3", "blas.cpp", "libcuda.so.1", "-Wl,-soname,libcublas.so.13", "-o", "libcublas.so.13"},
	}
	h := sha256.New()
	_, _ = fmt.Fprint(h, commands, source) // a hash never fails
	names, _ := fs.Glob(own, "*")
	for _, name := range names {
		text, _ := fs.ReadFile(own, name)
		_, _ = h.Write(text)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	dir := filepath.Join(cache, "hybridnet", "stand-in", fmt.Sprintf("%x", h.Sum(nil)[:8]))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	compiler, err := exec.LookPath(cmp.Or(os.Getenv("CXX"), "g++"))
	if err != nil {
		return "", errNoCompiler
	}
	work := fmt.Sprint(dir, ".", os.Getpid())
	defer os.RemoveAll(work)
	if err := cmp.Or(os.CopyFS(work, own),
		os.WriteFile(filepath.Join(work, "kernels.cu"), []byte(source), 0o600)); err != nil {
		return "", err
	}
	for _, args := range commands {
		cmd := exec.Command(compiler,
			append([]string{"-std=c++17", "-shared", "-fPIC", "-fno-semantic-interposition", "-fno-strict-aliasing"},
				args...)...)
		cmd.Dir = work
		if said, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building the stand-in: %w\n%s", err, said)
		}
	}
	if err := os.Rename(work, dir); err != nil && !errors.Is(err, fs.ErrExist) { // another test was quicker
		return "", err
	}
	return dir, nil
}

// load returns the stand-in's way to its settings and counts, or nil if there is a real GPU.
// Once the libraries are loaded, the driver's search finds them by their names.
var load = sync.OnceValues(func() (value func(string) *int64, err error) {
	if _, err := driver.Open(); errors.Is(err, driver.ErrAbsent) {
		dir, err := Build(kernels.Source())
		if err != nil {
			return nil, err
		}
		for _, name := range []string{"libcuda.so.1", "libcublas.so.13"} {
			if _, err := purego.Dlopen(filepath.Join(dir, name), purego.RTLD_NOW); err != nil {
				return nil, err
			}
		}
	}
	library, err := purego.Dlopen("libcuda.so.1", purego.RTLD_LAZY)
	if err != nil {
		return nil, err
	}
	if _, real := purego.Dlsym(library, "standinValue"); real == nil {
		purego.RegisterLibFunc(&value, library, "standinValue")
	} else if _, err := driver.Open(); errors.Is(err, driver.ErrAbsent) {
		return nil, fmt.Errorf("%w, and its driver is in the stand-in's way", err)
	}
	return value, nil
})

// Use gives the test a GPU: a real one if there is any, and else the stand-in, for the rest of the process.
func Use(t testing.TB) (real bool) {
	t.Helper()
	value, err := load()
	skipIfLacking(t, err)
	return value == nil
}

// Value returns one of the counts or settings in cpp/driver.cpp. It skips the test on a real GPU.
func Value(t testing.TB, name string) *int64 {
	t.Helper()
	if Use(t) {
		t.Skip("this needs the stand-in's counts and faults, and there is a real GPU")
	}
	value, _ := load()
	return value(name)
}

// Set changes a setting until the test ends.
func Set(t testing.TB, name string, to int64) {
	t.Helper()
	at := Value(t, name)
	was := *at
	t.Cleanup(func() { *at = was })
	*at = to
}

// Folder is Build for a test.
func Folder(t testing.TB, source string) string {
	t.Helper()
	dir, err := Build(source)
	skipIfLacking(t, err)
	return dir
}

// skipIfLacking skips a test for what a user's machine may lack, and CI may not.
func skipIfLacking(t testing.TB, err error) {
	t.Helper()
	if (errors.Is(err, errNoCompiler) || errors.Is(err, driver.ErrAbsent)) && os.Getenv("CI") != "true" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

// BLAS returns the file of the stand-in's cuBLAS, once a device has been opened.
func BLAS(t testing.TB) string {
	t.Helper()
	mapped, err := os.ReadFile("/proc/self/maps")
	skipIfLacking(t, err)
	return string(regexp.MustCompile(`/.*libcublas\.so\.13`).Find(mapped))
}
