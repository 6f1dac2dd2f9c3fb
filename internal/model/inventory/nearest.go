package inventory

import (
	"fmt"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/runs"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Nearest says how a resolved run that a store lacks differs from the most like it
// of the store's finished runs with its layers. It returns "" if there is none.
func Nearest(entries []*Entry, r hybridnet.Run) (text string) {
	unnamed := func(stage *hybridnet.Run) { stage.Name = "" }
	r = r.Edit(unnamed)
	layers, fewest := describe.Layers(r), 0
	for _, e := range entries {
		stored, ok := runs.Summarised(e.Summary)
		if !ok || e.State != Finished || len(stored.Stages()) != len(r.Stages()) || describe.Layers(stored) != layers {
			continue
		}
		labels := describe.Labels([]hybridnet.Run{stored.Edit(unnamed), r})
		how, differences := fmt.Sprintf("has %s where this has %s", labels[0],
			labels[1]), 1+strings.Count(labels[0]+labels[1], ", ")
		if labels[0] == layers && labels[1] == layers+" (2)" {
			how, differences = "has the same settings, so the data's content, the weights of the stage below or your "+
				"own code differ", 0
			if e.Outdated {
				how = "has the same settings, but is of an earlier results version"
			}
		} else if labels[0] == layers {
			how = "lacks " + labels[1]
		} else if labels[1] == layers {
			how = "also has " + labels[0]
		}
		if text == "" || differences < fewest {
			text, fewest = fmt.Sprintf("the nearest there, %s, %s", e.short(), how), differences
		}
	}
	return text
}
