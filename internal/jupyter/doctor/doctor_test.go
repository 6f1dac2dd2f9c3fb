package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
)

func want(t *testing.T, f Finding, state State, words ...string) {
	t.Helper()
	if f.State != state {
		t.Errorf("want %s, got %v", state, f)
	}
	for _, w := range words {
		if !strings.Contains(f.Detail, w) {
			t.Errorf("%q is not in %v", w, f)
		}
	}
}

func TestStore(t *testing.T) {
	dir := t.TempDir()
	model := filepath.Join(dir, "model")
	if err := os.WriteFile(model, make([]byte, 300_000), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(storeVariable, dir)
	want(t, store(), OK, "0.3 MB")
	t.Setenv(storeVariable, filepath.Join(dir, "not", "yet"))
	want(t, store(), Absent, "made when first needed")
	t.Setenv(storeVariable, model)
	want(t, store(), Problem, "cannot write", storeVariable)
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the checks left files behind: %v", entries)
	}
}

func TestDataSets(t *testing.T) {
	t.Setenv("HYBRIDNET_DATA", "")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	want(t, dataSet(t.Context(), datasets.Spambase), OK, "4601 rows, 2 classes")
	absent := dataSet(t.Context(), datasets.MNIST)
	want(t, absent, Absent, "train-images-idx3-ubyte.gz", "HYBRIDNET_DATA")
	if strings.Contains(absent.Detail, "failed") {
		t.Errorf("no download was tried, yet: %v", absent)
	}
}

func TestWrongInstructionLevel(t *testing.T) {
	t.Setenv("HYBRIDNET_CPU", "mmx")
	want(t, processor(), Problem, "HYBRIDNET_CPU", "avx2")
}

func TestWithoutGo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for first := range Examine(t.Context(), false) {
		want(t, first, Problem, "go is not on PATH", "install Go")
		return
	}
	t.Error("no findings")
}
