package train

import "github.com/hybridnet-go/lab/internal/compute"

// Testing has the switches by which tests watch and disturb training. Nothing else sets them.
var Testing struct {
	WrapDevice     func(compute.Device) compute.Device // is given every device that a fit opens
	IgnoreStarts   bool                                // a stage keeps one of its own passes, however bad
	NothingIsSmall bool                                // auto prefers a GPU for all work
}
