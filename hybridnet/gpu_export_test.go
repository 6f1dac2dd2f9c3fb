package hybridnet

import "testing"

// NothingIsSmall has auto prefer a GPU for every run, until the test ends.
func NothingIsSmall(t *testing.T) {
	all, step := worthGPU, worthLaunching
	t.Cleanup(func() { worthGPU, worthLaunching = all, step })
	worthGPU, worthLaunching = 0, 0
}
