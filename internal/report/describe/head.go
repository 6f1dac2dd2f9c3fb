package describe

import (
	"reflect"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// headOf returns r's head, which a later stage may leave to an earlier one.
func headOf(r hybridnet.Run) (head hybridnet.Head) {
	for _, stage := range r.Stages() {
		if stage.Head != nil {
			head = stage.Head
		}
	}
	return head
}

// withHead adds the kind of a head, unless it is the default one, to those of the layers below it.
func withHead(kinds []string, head hybridnet.Head) []string {
	v := reflect.Indirect(reflect.ValueOf(head))
	if !v.IsValid() {
		return kinds
	}
	return append(kinds, v.Type().Name())
}

// SameLoss reports whether two resolved runs on one problem mean the same by their Loss.
func SameLoss(a, b hybridnet.Run) bool {
	if !reflect.DeepEqual(lossOf(a), lossOf(b)) {
		return false
	}
	first, _ := sources.SpecOf(a.Data) // they have been resolved
	second, _ := sources.SpecOf(b.Data)
	return !first.Weighted && !second.Weighted || digestsOf(first).weights == digestsOf(second).weights
}

// lossOf returns a head that stands for all that have the loss of r's.
func lossOf(r hybridnet.Run) hybridnet.Head { return r.Head }

// MixedLosses reports whether some runs, which are resolved, have heads whose losses cannot be compared.
func MixedLosses(runs []hybridnet.Run) bool {
	for _, r := range runs {
		if !reflect.DeepEqual(lossOf(r), lossOf(runs[0])) {
			return true
		}
	}
	return false
}
