package hybridnet

import (
	"reflect"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
)

// WrapDevices passes every device that training opens through wrap, until the test ends.
func WrapDevices(t *testing.T, wrap func(compute.Device) compute.Device) {
	inner := wrapDevice
	t.Cleanup(func() { wrapDevice = inner })
	wrapDevice = func(d compute.Device) compute.Device { return wrap(inner(d)) }
}

// StoredTypes names the types that a run's settings may hold.
func StoredTypes() (names []string) {
	for _, name := range reflect.ValueOf(codec).Elem().FieldByName("types").MapKeys() {
		names = append(names, name.String())
	}
	return names
}

// IgnoreStarts has every stage keep one of its own epochs, until the test ends.
func IgnoreStarts(t *testing.T) {
	t.Cleanup(func() { startCompetes = true })
	startCompetes = false
}
