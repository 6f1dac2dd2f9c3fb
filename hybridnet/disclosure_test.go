//go:build unix

package hybridnet_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/internal/notice"
)

// privateProject moves to a new folder with two tables in it, and returns a run on them.
func privateProject(t *testing.T) hn.Run {
	folder := filepath.Join(t.TempDir(), "private-name")
	check(t, os.MkdirAll(filepath.Join(folder, "data"), 0o700))
	t.Chdir(folder)
	for first, name := range []string{"data/rows.csv", "data/test.csv"} {
		table := []byte("x,y\n")
		for i := range 60 {
			table = fmt.Appendf(table, "%.4f,%t\n", math.Sin(float64(i+50*first)), i%2 == 0)
		}
		check(t, os.WriteFile(name, table, 0o600))
	}
	source := datasets.File{Path: "data/rows.csv", TestPath: "data/test.csv"}
	return hn.Run{Data: source, Net: hn.Net{hn.Dense{Units: 2}}, Trainer: hn.Adam{}, Epochs: 2}
}

func TestNoFileSaysWhereItsDataIs(t *testing.T) {
	r := privateProject(t).Then()
	m := must(hn.Fitter{Store: "store"}.Fit(t.Context(), r))(t)
	check(t, m.Save("model"))
	if _, err := (hn.Fitter{Store: "store", Pause: 1}).Fit(t.Context(), m.Continue(2)); !errors.Is(err, hn.ErrUnfinished) {
		t.Fatal(err)
	}
	files := sent(t, m.Continue(1)).Parts
	for _, path := range append(must(filepath.Glob("store/*/*"))(t), "model") {
		files[path] = must(os.ReadFile(path))(t)
	}
	if len(files) != 6 { // two models in the store and one in the plan, a checkpoint, a pause and the saved one
		t.Errorf("there are %d files", len(files))
	}
	for name, content := range files {
		if bytes.Contains(content, []byte("private-name")) {
			t.Errorf("%s names the project's folder", name)
		}
	}
}

func TestAModelMovesWithItsData(t *testing.T) {
	r := privateProject(t)
	f := hn.Fitter{Store: "store"}
	m := must(f.Fit(t.Context(), r.Then()))(t)
	check(t, errors.Join(os.MkdirAll("out/deep", 0o700), os.Symlink("out/deep/real", "link"), m.Save("link")))

	// A model from the store is saved with the paths that its run has now.
	check(t, os.Rename("data", "renamed"))
	r.Data = datasets.File{Path: "renamed/rows.csv", TestPath: "renamed/test.csv"}
	check(t, must(f.Look(r.Then()))(t).Save("out/later"))
	check(t, os.CopyFS("data", os.DirFS("renamed")))

	here, there := must(os.Getwd())(t), filepath.Join(t.TempDir(), "moved")
	t.Chdir(t.TempDir())
	check(t, os.Rename(here, there))
	goOn := func(name string) error {
		_, err := hn.Fit(t.Context(), must(hn.Load(filepath.Join(there, name)))(t).Continue(1))
		return err
	}
	for _, name := range []string{"link", "out/deep/real", "store/models/" + m.Key + ".safetensors"} {
		check(t, goOn(name))
	}
	check(t, os.RemoveAll(filepath.Join(there, "data")))
	check(t, goOn("out/later"))
	if err := goOn("link"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("without its data, a model went on with the error %v", err)
	}
}

func TestSaveSaysThatAModelHoldsRows(t *testing.T) {
	var said string
	notice.Listen(func(text string) { said = text })
	defer notice.Listen(func(string) {})
	path := filepath.Join(t.TempDir(), "model")
	for want, r := range map[string]hn.Run{
		"":         tiny(hn.Nystrom{Given: normals(3, 4)}, hn.RFF{Features: 4}),
		"3 in all": tiny(hn.Nystrom{Landmarks: 3}).Then(),
		"7 in all": tiny(hn.Parallel{Branches: hn.Net{hn.Nystrom{Landmarks: 3}, hn.Nystrom{Landmarks: 4}}}),
	} {
		said = ""
		check(t, fit(t, r).Save(path))
		marked := bytes.Contains(must(os.ReadFile(path))(t), []byte(`"warning":`))
		if !strings.Contains(said, want) || (said == "") != (want == "") || marked != (want != "") {
			t.Errorf("Save said %q, want %q; the file has a warning: %v", said, want, marked)
		}
	}
}
