package hybridnet

import (
	"reflect"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/train"
)

// WrapDevices passes every device that training opens through wrap, until the test ends.
func WrapDevices(t *testing.T, wrap func(compute.Device) compute.Device) {
	inner := train.Testing.WrapDevice
	t.Cleanup(func() { train.Testing.WrapDevice = inner })
	train.Testing.WrapDevice = func(d compute.Device) compute.Device {
		if inner != nil {
			d = inner(d)
		}
		return wrap(d)
	}
}

// IgnoreStarts has every stage keep one of its own epochs, until the test ends.
func IgnoreStarts(t *testing.T) { switchOn(t, &train.Testing.IgnoreStarts) }

// NothingIsSmall has auto prefer a GPU for every run, until the test ends.
func NothingIsSmall(t *testing.T) { switchOn(t, &train.Testing.NothingIsSmall) }

func switchOn(t *testing.T, setting *bool) {
	before := *setting
	t.Cleanup(func() { *setting = before })
	*setting = true
}

// StoredTypes names the types that a run's settings may hold.
func StoredTypes() (names []string) {
	for _, name := range reflect.ValueOf(codec).Elem().FieldByName("types").MapKeys() {
		names = append(names, name.String())
	}
	return names
}
