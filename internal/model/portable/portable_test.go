//go:build unix

package portable

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// makeTree makes empty files and links in a new folder, and returns that without links.
func makeTree(t *testing.T, files []string, links map[string]string) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	for _, name := range files {
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600))
	}
	for name, target := range links {
		err = errors.Join(err, os.Symlink(filepath.Join(root, target), filepath.Join(root, name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestPortablePaths(t *testing.T) {
	root := makeTree(t,
		[]string{
			"users/ann/work/data/x.csv", "users/ann/work/out/m", "users/ann/y.csv", "users/bob/m", "disk/sets/z.csv", "disk/out/m",
		},
		map[string]string{
			"users/ann/work/sets": "disk/sets", "users/ann/work/away": "disk/out", "alias": "users/ann/work",
			"door": "users/ann/work/data",
		})
	t.Setenv("HOME", filepath.Join(root, "users/ann"))
	t.Chdir(filepath.Join(root, "users/ann/work"))
	for name, c := range map[string]struct{ path, folder, want string }{
		"beside":                 {"users/ann/work/data/x.csv", "users/ann/work/data", "x.csv"},
		"in a project":           {"users/ann/work/data/x.csv", "users/ann/work/out", "../data/x.csv"},
		"within the home":        {"users/ann/y.csv", "users/ann/work/out", "../../y.csv"},
		"out of the home":        {"disk/sets/z.csv", "users/ann/work", "../../../disk/sets/z.csv"},
		"a linked data folder":   {"users/ann/work/sets/z.csv", "users/ann/work/out", "../sets/z.csv"},
		"a linked project":       {"alias/data/x.csv", "users/ann/work/out", "../data/x.csv"},
		"a link into a project":  {"door/x.csv", "alias/out", "../data/x.csv"},
		"from another's home":    {"users/ann/work/data/x.csv", "users/bob", "data/x.csv"},
		"from a linked folder":   {"users/ann/work/data/x.csv", "users/ann/work/away", "data/x.csv"},
		"not under the work too": {"users/ann/y.csv", "disk/out", "y.csv"},
	} {
		path, folder := filepath.Join(root, c.path), filepath.Join(root, c.folder)
		got := Path(path, folder)
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		folder, _ = filepath.EvalSymlinks(folder)
		want, _ := os.Stat(path)
		found, _ := os.Stat(Find(got, folder))
		if os.SameFile(found, want) == (got == "y.csv") {
			t.Errorf("%s: it is looked for at %s", name, Find(got, folder))
		}
	}
	for _, folder := range []string{"", "/"} { // a pipe's, and one that shares only the root
		if got := Path(filepath.Join(root, "disk/sets/z.csv"), folder); got != "z.csv" {
			t.Errorf("from %q the path is %s", folder, got)
		}
	}
}

func TestRelocateFindsTheOtherFiles(t *testing.T) {
	root := makeTree(t, []string{"old/stayed.npy", "new/x.npy", "new/held/test.npy"}, nil)
	at := func(name string) string { return filepath.Join(root, name) }
	then := data.File{
		Path: at("old/x.npy"), TestPath: at("old/held/test.npy"), LabelsPath: at("old/stayed.npy"),
		TestLabelsPath: at("old/a"), Skip: 2,
	}
	got := Relocate(then, data.File{Path: at("new/x.npy"), TestLabelsPath: at("given")})
	if got.Path != at("new/x.npy") || got.TestPath != at("new/held/test.npy") || got.LabelsPath != then.LabelsPath ||
		got.TestLabelsPath != at("given") || got.Skip != 2 {
		t.Errorf("got %+v", got)
	}
}
