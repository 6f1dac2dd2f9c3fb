// Package datatest lets tests use the benchmark sets without ever downloading one.
package datatest

import (
	"errors"
	"runtime"
	"testing"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// Need returns the rows of source, a datasets.Source, and skips the test if they
// are not on this machine. They stay in memory until the test ends, so whatever
// it goes on to fit or load shares them.
func Need(t testing.TB, source any) *data.Set {
	t.Helper()
	spec, err := data.SpecOf(source)
	if err != nil {
		t.Fatal(err)
	}
	set, err := data.Open(data.Offline(t.Context()), spec, nil)
	if errors.Is(err, data.ErrOffline) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { runtime.KeepAlive(set) })
	return set
}
