package driver

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWhereBLASIsLookedFor(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a [folder]")
	toolkit, pip12, pip13 := root+"/toolkit/lib64", root+"/venv/lib/python3.11/site-packages/nvidia/cublas/lib",
		root+"/torch/lib/python3.12/site-packages/nvidia/cu13/lib"
	for _, folder := range []string{toolkit, pip12, pip13} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("CUDA_HOME", root+"/toolkit")
	t.Setenv("VIRTUAL_ENV", root+"/venv")
	t.Setenv("PATH", root+"/torch/bin/")
	all, last := slices.Collect(candidates("", []int{13, 12})), -1
	for _, want := range []string{
		"libcublas.so.13", "libcublas.so.12", toolkit + "/libcublas.so.13", pip12 + "/libcublas.so.12", pip13 + "/libcublas.so.13",
	} {
		at := slices.Index(all, want)
		if at <= last {
			t.Errorf("%s is missing or too early in %q", want, all)
		}
		last = at
	}
	if got := slices.Collect(candidates(pip12, []int{12})); !slices.Equal(got, []string{pip12 + "/libcublas.so.12"}) {
		t.Errorf("given a folder: %q", got)
	}
}
