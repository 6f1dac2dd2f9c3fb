package driver

import (
	"cmp"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
)

// BLASSetting names the variable that gives cuBLAS's file, or its folder.
const BLASSetting = "HYBRIDNET_CUBLAS"

// FindBLAS opens the first cuBLAS that suits the driver and a card.
func (l *Library) FindBLAS(c Card) (*BLAS, error) {
	majors := []int{12}
	if l.Version >= 13000 && c.Capability >= 75 { // 13 dropped the older cards
		majors = []int{13, 12}
	}
	given := os.Getenv(BLASSetting)
	var refusal error // of the first file that is there
	for path := range candidates(given, majors) {
		b, major, err := openBLAS(path)
		if err == nil && !slices.Contains(majors, major) {
			err = fmt.Errorf("%s is cuBLAS %s, which this driver (CUDA %v) and card cannot run", path,
				b.Version, l.Version)
		}
		if err == nil {
			return b, nil
		}
		if _, absent := os.Stat(path); absent == nil {
			refusal = cmp.Or(refusal, err)
		}
	}
	switch {
	case given != "" && refusal != nil:
		return nil, fmt.Errorf("%s does not give a cuBLAS that works: %w", BLASSetting, refusal)
	case given != "":
		return nil, fmt.Errorf("%s is %q, where there is no libcublas.so.%d; correct it, or unset it", BLASSetting,
			given, majors[0])
	}
	cause := "cuBLAS was not found"
	if refusal != nil {
		cause = fmt.Sprintf("cuBLAS does not load (%v)", refusal)
	}
	return nil, fmt.Errorf("%s; install it with `pip install nvidia-cublas-cu12`, or set %s to the folder of one "+
		"that you have", cause, BLASSetting)
}

// candidates yields the names to try, the likeliest first.
func candidates(given string, majors []int) iter.Seq[string] {
	return func(yield func(string) bool) {
		if info, err := os.Stat(given); err == nil && !info.IsDir() {
			path, _ := filepath.Abs(given) // a bare name would be searched for elsewhere
			yield(path)
			return
		}
		folders := []string{given}
		if given == "" { // the empty folder is the system's own search
			folders = append(folders, libraryFolders()...)
		}
		for _, folder := range folders {
			for _, major := range majors {
				name := fmt.Sprint("libcublas.so.", major)
				if folder != "" {
					name = folder + "/" + name
				}
				if !yield(name) {
					return
				}
			}
		}
	}
}

// Headers returns the folder of a toolkit's cuda.h, if there is one, and those of the libcuda.so to link with.
func Headers() (include string, libraries []string) {
	for _, root := range append(toolkits(), "/usr") {
		if found := slices.Concat(within(root, "include/cuda.h"),
			within(root, "targets/*/include/cuda.h")); len(found) > 0 {
			include = filepath.Dir(found[0])
			return include, within(filepath.Dir(include), "lib*/stubs")
		}
	}
	return "", nil
}

// toolkits lists the folders in which a CUDA toolkit may be installed.
func toolkits() (roots []string) {
	for _, setting := range []string{"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"} {
		if root := os.Getenv(setting); root != "" {
			roots = append(roots, root)
		}
	}
	return slices.Concat(roots, within("/usr/local", "cuda*"), within("/opt", "cuda*"))
}

// libraryFolders lists the toolkits' and then pip's: many have cuBLAS only because PyTorch brought it.
func libraryFolders() (folders []string) {
	for _, root := range toolkits() {
		folders = slices.Concat(folders, within(root, "lib64"), within(root, "lib"), within(root, "targets/*/lib"))
	}
	home, _ := os.UserHomeDir()
	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"), filepath.Join(home, ".local")}
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		prefixes = append(prefixes, filepath.Dir(filepath.Clean(bin)))
	}
	for _, prefix := range prefixes {
		if filepath.IsAbs(prefix) {
			folders = append(folders, within(prefix, "lib/python3*/*-packages/nvidia/*/lib")...)
		}
	}
	return folders
}

// within returns the paths under root, taken literally, that match a pattern.
func within(root, pattern string) []string {
	found, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are well formed
	for i, path := range found {
		found[i] = filepath.Join(root, path)
	}
	return found
}
