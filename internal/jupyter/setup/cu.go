package setup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
)

// UseCU has cells reach the GPU through gorgonia.org/cu. It first checks what that needs,
// since a program linked to it exits at once, unasked, if the driver does not start.
func (s *Setup) UseCU() error {
	const otherwise = "Without --cu the GPU needs none of this, and a machine with no GPU uses its CPU"
	if _, err := driver.Open(); err != nil {
		return fmt.Errorf("gorgonia.org/cu needs a GPU, but %w. %s", err, otherwise)
	}
	compiler := strings.Fields(os.Getenv("CC") + " gcc")[0]
	if _, err := exec.LookPath(compiler); err != nil {
		return fmt.Errorf("gorgonia.org/cu needs a C compiler, and %s is not on PATH. %s", compiler, otherwise)
	}
	headers, libraries := driver.Headers()
	if headers == "" {
		return errors.New("gorgonia.org/cu needs cuda.h, from the toolkit of CUDA 12 or 13: " +
			"set CUDA_HOME to the toolkit's folder. " + otherwise)
	}
	adapters := filepath.Join(s.Module, "internal", "compute", "cuda", "driver", "include")
	compile := flagsFor("-I", adapters) + flagsFor("-I", headers) + cmp.Or(os.Getenv("CGO_CFLAGS"), "-O2 -g")
	s.Go.cu = []string{
		"CGO_CFLAGS=" + compile, "CGO_LDFLAGS=" + flagsFor("-L", libraries...) + os.Getenv("CGO_LDFLAGS"),
	}
	return nil
}

// flagsFor quotes as the go command splits: whole words, and no escapes.
func flagsFor(flag string, folders ...string) (flags string) {
	for _, folder := range folders {
		quote := "'"
		if strings.Contains(folder, quote) {
			quote = `"`
		}
		flags += quote + flag + folder + quote + " "
	}
	return flags
}
