//go:build linux && (amd64 || arm64)

package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute/cuda/standin"
)

func TestCellsUseCgoOnlyForCU(t *testing.T) {
	standin.Set(t, "cards", 0)
	toolkit := filepath.Join(t.TempDir(), "my toolkit")
	for _, folder := range []string{"include", "lib64/stubs"} {
		if err := os.MkdirAll(filepath.Join(toolkit, folder), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(toolkit, "include", "cuda.h"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"CUDA_HOME": toolkit, "CGO_ENABLED": "", "CGO_CFLAGS": "", "CGO_LDFLAGS": "", "CC": "go",
	} {
		t.Setenv(name, value)
	}
	s := &Setup{Module: "/lab"}
	if err := s.UseCU(); err == nil || !strings.Contains(err.Error(), "no NVIDIA GPU") {
		t.Errorf("with no GPU: %v", err)
	}
	if env := s.kernelspec(Kernel{}).Env; env["CGO_ENABLED"] != "0" || strings.Contains(env["GOFLAGS"], "cuda") {
		t.Errorf("by default cells have %v", env)
	}

	standin.Set(t, "cards", 1)
	if err := s.UseCU(); err != nil {
		t.Fatal(err)
	}
	env := s.kernelspec(Kernel{}).Env
	for name, want := range map[string]string{
		"CGO_ENABLED": "1", "GOFLAGS": "-ldflags=-s -tags=cuda", "CGO_LDFLAGS": "'-L" + toolkit + "/lib64/stubs' ",
		"CGO_CFLAGS": "'-I/lab/internal/compute/cuda/driver/include' '-I" + toolkit + "/include' -O2 -g",
	} {
		if env[name] != want {
			t.Errorf("%s is %q, want %q", name, env[name], want)
		}
	}
}
