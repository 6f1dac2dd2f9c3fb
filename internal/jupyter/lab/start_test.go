package lab

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestDefaultTarget(t *testing.T) {
	module := t.TempDir()
	write := func(dir string, names ...string) {
		t.Helper()
		files := fstest.MapFS{}
		for _, name := range names {
			files[name] = &fstest.MapFile{Data: []byte("as shipped")}
		}
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
	}
	opens := func(want string) {
		t.Helper()
		if got, err := DefaultTarget(module, io.Discard); filepath.ToSlash(got) != want || err != nil {
			t.Fatalf("it opens %q (%v), want %q", got, err, want)
		}
	}
	holds := func(want ...string) {
		t.Helper()
		var got []string
		err := fs.WalkDir(os.DirFS("."), ".", func(path string, e fs.DirEntry, err error) error {
			if err == nil && !e.IsDir() {
				got = append(got, path)
			}
			return err
		})
		if !slices.Equal(got, want) {
			t.Fatalf("the folder holds %q (%v), want %q", got, err, want)
		}
	}
	const first = "hybridnet-lab/notebooks/01-quickstart.ipynb"

	t.Chdir(t.TempDir())
	write(module, "notebooks/01-quickstart.ipynb", "notebooks/data/a.csv", "notebooks/a.html", "notebooks/.hybridnet/models/a")
	if _, err := DefaultTarget(module, io.Discard); err == nil || !strings.Contains(err.Error(), "copying the notebooks") {
		t.Errorf("without the manual, got %v", err)
	}
	holds()

	write(module, "docs/data.md")
	if err := os.Chmod(Quickstart(module), 0o444); err != nil { // as in the module cache
		t.Fatal(err)
	}
	opens(first)
	holds("hybridnet-lab/docs/data.md", first, "hybridnet-lab/notebooks/data/a.csv")
	if info, err := os.Stat(first); err != nil || info.Mode()&0o200 == 0 {
		t.Fatalf("the copy cannot be changed: %v, %v", info, err)
	}
	if err := os.WriteFile(first, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	opens(first)
	if text, _ := os.ReadFile(first); string(text) != "mine" {
		t.Errorf("the user's copy became %q", text)
	}
	t.Chdir("hybridnet-lab")
	opens("notebooks/01-quickstart.ipynb")

	t.Chdir(t.TempDir())
	write(".", "thesis.ipynb")
	opens(".")
	holds("thesis.ipynb")
}
