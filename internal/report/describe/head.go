package describe

import (
	"reflect"
	"slices"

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
	first, _ := sources.SpecOf(a.Data) // they have been resolved
	second, _ := sources.SpecOf(b.Data)
	if !reflect.DeepEqual(lossOf(a, first.Regression), lossOf(b, second.Regression)) {
		return false
	}
	return !first.Weighted && !second.Weighted || digestsOf(first).weights == digestsOf(second).weights
}

// MixedLosses reports whether some models have heads whose losses cannot be compared.
func MixedLosses(models []*hybridnet.Model) bool {
	values := slices.ContainsFunc(models, regression)
	return slices.ContainsFunc(models, func(m *hybridnet.Model) bool {
		return !reflect.DeepEqual(lossOf(m.Run, values), lossOf(models[0].Run, values))
	})
}

// lossOf returns a head that stands for all that have the loss of r's. An ensemble
// has the loss that its members agree on, or else the default one.
func lossOf(r hybridnet.Run, regression bool) hybridnet.Head {
	head := r.Head
	if SolvedHead(r) {
		head = nil
	}
	if _, process := r.Head.(hybridnet.GP); process && regression {
		head = hybridnet.MeanVariance{}
	}
	for i, member := range r.Members {
		own := lossOf(member, regression)
		if i > 0 && !reflect.DeepEqual(own, head) {
			return nil
		}
		head = own
	}
	return head
}

// Levels returns those of the quantiles that a resolved run predicts, if there are several. One alone is its prediction.
func Levels(r hybridnet.Run) []float64 {
	levels, _ := lossOf(r, true).(hybridnet.Quantiles)
	if len(levels) < 2 {
		return nil
	}
	return levels
}
