// Package datatest lets tests use the benchmark sets without ever downloading one.
package datatest

import (
	"errors"
	"runtime"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/catalog"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// Need returns the rows of source, and skips the test if they
// are not on this machine. They stay in memory until the test ends, so whatever
// it goes on to fit or load shares them.
func Need(t testing.TB, source datasets.Source) *data.Set {
	t.Helper()
	spec, err := sources.SpecOf(source)
	if err != nil {
		t.Fatal(err)
	}
	set, err := sources.Open(data.Offline(t.Context()), spec, nil)
	if errors.Is(err, data.ErrOffline) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { runtime.KeepAlive(set) })
	return set
}

// ForbidReading fails the test if any data is opened from now until it ends.
func ForbidReading(t testing.TB) {
	before := catalog.Opens()
	t.Cleanup(func() {
		if catalog.Opens() != before {
			t.Error("the data was read")
		}
	})
}
