//go:build linux && (amd64 || arm64)

package driver

import (
	"runtime"

	"github.com/ebitengine/purego"
)

// The reason for a failure is kept by the thread, and purego asks for it in a second call.

func dlopen(name string) (uintptr, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlopen(name, purego.RTLD_LAZY)
}

func dlsym(library uintptr, name string) (uintptr, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlsym(library, name)
}

// invoke calls a C function that takes integers and pointers and returns a status.
func invoke(function uintptr, args []uintptr) int {
	status, _, _ := purego.SyscallN(function, args...)
	return int(int32(status)) // the register's upper half is undefined
}
