package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/modfile"
)

// findModule returns the folder of the library's source: the checkout that the user
// stands in, or else what this program was built from.
func findModule(ctx context.Context) (string, error) {
	here, _ := os.Getwd()
	_, source, _, _ := runtime.Caller(0)
	for _, start := range []string{here, source} {
		if dir := moduleAround(start); dir != "" {
			return dir, nil
		}
	}
	// A program from `go install` knows its version, also with -trimpath or once Go's module cache is emptied.
	info, ok := debug.ReadBuildInfo()
	if ok && info.Main.Path == ModulePath && info.Main.Sum != "" {
		t, err := findGo(ctx, "/")
		if err != nil {
			return "", err
		}
		dir, err := t.download(ctx, ModulePath+"@"+info.Main.Version, info.Main.Sum)
		if err != nil {
			return "", fmt.Errorf("the library's source, which cells are built from, is not in Go's module cache: "+
				"install this command again. %w", err)
		}
		return dir, nil
	}
	return "", fmt.Errorf("cannot find the library's source, which cells are built from: "+
		"run this command in a checkout of %s, or install it again", ModulePath)
}

// moduleAround returns the library's folder if path lies in it, and else "".
func moduleAround(path string) string {
	for dir := path; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		if err == nil && modfile.ModulePath(text) == ModulePath {
			return dir
		}
	}
	return ""
}

// Version returns the library's version if it lies in Go's module cache, and "" for a checkout.
func (s *Setup) Version() string {
	version, cached := strings.CutPrefix(filepath.Base(s.Module), filepath.Base(ModulePath)+"@")
	if !cached {
		return ""
	}
	return version
}

// InCheckout reports whether the working folder lies in a checkout of the library.
func (s *Setup) InCheckout() bool {
	here, _ := os.Getwd()
	return s.Version() == "" && moduleAround(here) != ""
}
