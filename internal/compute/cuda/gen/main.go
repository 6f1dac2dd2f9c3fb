//go:build linux

// Command gen compiles the kernels to PTX, and needs no GPU.
//
// It wants NVRTC 12.0, whose PTX every driver from 525 on accepts. conda-forge has it:
//
//	micromamba create -p DIR -c conda-forge cuda-version=12.0 cuda-nvrtc
//	LD_LIBRARY_PATH=DIR/lib go generate ./internal/compute/cuda/kernels
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"runtime"

	"github.com/ebitengine/purego"

	"github.com/hybridnet-go/lab/internal/compute/cuda/kernels"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: gen FILE")
	}
	ptx, err := compile(kernels.Source())
	if err == nil {
		err = os.WriteFile(os.Args[1], append([]byte(kernels.Stamp()), ptx...), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func compile(source string) ([]byte, error) {
	library, err := purego.Dlopen("libnvrtc.so.12", purego.RTLD_NOW)
	if err != nil {
		return nil, fmt.Errorf("%w; put NVRTC 12.0 on LD_LIBRARY_PATH", err)
	}
	var (
		version func(major, minor *int32) int32
		create  func(program *uintptr, source, name string, headers int32, contents, names uintptr) int32
		build   func(program uintptr, count int32, options []*byte) int32
	)
	purego.RegisterLibFunc(&version, library, "nvrtcVersion")
	purego.RegisterLibFunc(&create, library, "nvrtcCreateProgram")
	purego.RegisterLibFunc(&build, library, "nvrtcCompileProgram")
	var major, minor int32
	version(&major, &minor)
	if major != 12 || minor != 0 {
		return nil, fmt.Errorf("this is NVRTC %d.%d, whose PTX older drivers refuse; use 12.0", major, minor)
	}
	var program uintptr
	if status := create(&program, source, "kernels.cu", 0, 0, 0); status != 0 {
		return nil, fmt.Errorf("nvrtcCreateProgram gave %d", status)
	}
	result := func(name string) []byte {
		var size func(uintptr, *uint64) int32
		var get func(uintptr, []byte) int32
		purego.RegisterLibFunc(&size, library, name+"Size")
		purego.RegisterLibFunc(&get, library, name)
		var n uint64
		size(program, &n)
		text := make([]byte, n+1)
		get(program, text)
		return bytes.TrimRight(text, "\x00")
	}
	var options []*byte
	for _, o := range []string{
		fmt.Sprint("--gpu-architecture=compute_", kernels.Capability), "--std=c++17",
		"--device-as-default-execution-space",
	} {
		options = append(options, &append([]byte(o), 0)[0])
	}
	status := build(program, int32(len(options)), options)
	runtime.KeepAlive(options)
	if messages := result("nvrtcGetProgramLog"); status != 0 || len(messages) > 0 {
		return nil, fmt.Errorf("NVRTC gave %d:\n%s", status, messages)
	}
	return result("nvrtcGetPTX"), nil
}
