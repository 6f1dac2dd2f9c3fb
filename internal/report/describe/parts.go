package describe

import (
	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

// Source returns r's data, which a later stage may leave to an earlier one.
func Source(r hybridnet.Run) (src datasets.Source) {
	for _, stage := range r.Stages() {
		if stage.Data != nil {
			src = stage.Data
		}
	}
	return src
}

// Validated reports whether a resolved run has validation rows.
func Validated(r hybridnet.Run) bool { return splitOf(r).Validation != datasets.None }

// Tested reports whether a resolved run has test rows.
func Tested(r hybridnet.Run) bool { return splitOf(r).Test != datasets.None }

// splitOf reads no data: a resolved run's source is bare, or one Split of a bare one.
func splitOf(r hybridnet.Run) datasets.Split {
	split, _ := Source(r).(datasets.Split)
	return split
}

// TestRow is what a legend calls the mark of a test row.
const TestRow = "test row"
