// Package e2e tests the hybridnet command as a user meets it: with the real
// kernel, the real Jupyter, a real browser and a real Slurm. It is a module of its own so that
// the browser's driver is not among the library's requirements, and so that
// `go test ./...` in the library needs none of this.
//
// The tests need Linux and Chromium on PATH. They use the user's own cache, so
// the first run takes the time and the network of a first `hybridnet lab`.
//
//	go test -C internal/check/e2e -timeout 30m
package e2e
