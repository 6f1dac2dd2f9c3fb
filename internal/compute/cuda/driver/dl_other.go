//go:build !linux || !(amd64 || arm64)

package driver

import "errors"

var errPlatform = errors.New("GPUs are used only on 64-bit Linux, WSL included")

func dlopen(string) (uintptr, error)         { return 0, errPlatform }
func dlsym(uintptr, string) (uintptr, error) { return 0, errPlatform }
func invoke(uintptr, []uintptr) int          { panic("driver: no library is open") }
