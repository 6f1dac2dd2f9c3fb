//go:build unix

// Package spent says what a benchmark's process has used so far.
package spent

import (
	"runtime"
	"syscall"
)

func usage() (u syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it fails only for bad arguments
	return u
}

// Seconds returns the processor's time.
func Seconds() float64 {
	u := usage()
	return float64(u.Utime.Nano()+u.Stime.Nano()) / 1e9
}

// Gigabytes returns the most memory at any time.
func Gigabytes() float64 {
	if runtime.GOOS == "darwin" {
		return float64(usage().Maxrss) / 1e9
	}
	return float64(usage().Maxrss) * 1024 / 1e9
}
