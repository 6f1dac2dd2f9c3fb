package hybridnet

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/model/portable"
)

// heldRows says that a model with these layers holds training rows. It is empty if it holds none.
func heldRows(layers []LayerInfo) string {
	landmarks := 0
	for _, info := range layers {
		landmarks += heldLandmarks(info.Layer)
	}
	if landmarks == 0 {
		return ""
	}
	return fmt.Sprintf("The model holds training rows: its Nyström landmarks, %d in all, are taken from them. "+
		"Give it only to those who may see the data.", landmarks)
}

// portable returns r as a file in folder is to hold it, with no absolute path. The folder may be unknown, and
// is then empty.
func (r record) portable(folder string) record {
	return r.moved(func(path string) string { return portable.Path(path, folder) })
}

// found is the inverse of portable.
func (r record) found(folder string) record {
	return r.moved(func(path string) string { return portable.Find(path, folder) })
}

// moved returns a copy of r in which move has changed the paths of all the stages' data.
func (r record) moved(move func(path string) string) record {
	r.Stages = slices.Clone(r.Stages)
	for i := range r.Stages {
		r.Stages[i].Data = r.Stages[i].Data.Moved(move)
	}
	return r
}
