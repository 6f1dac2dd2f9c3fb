package hybridnet

import (
	"fmt"

	"github.com/hybridnet-go/lab/hybridnet/internal/notice"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// ErrDamaged is wrapped by the error for a model file that is cut short or altered.
var ErrDamaged = safetensors.ErrDamaged

// Save writes m to a safetensors file that needs nothing else: not the store,
// the earlier stages or the data. A file already at path is replaced only once
// the new one is complete. A link is followed, and a pipe is written into.
//
// The file names a [datasets.File] by the way there from its own folder, so the two can be moved together.
//
// A [Nystrom] layer's landmarks are training rows. The file of such a model says so under
// "warning" in its metadata, as [Model.Notes] do, and a program that imports package nb shows that as it saves.
func (m *Model) Save(path string) error {
	if err := m.check(); err != nil {
		return err
	}
	if err := m.core.Save(path, m.Run.Name); err != nil {
		return fmt.Errorf("hybridnet: saving %s: %w", path, err)
	}
	if warning := m.core.Warning(); warning != "" {
		notice.Give(fmt.Sprintf("Saved %s. %s", path, warning))
	}
	return nil
}

// Load reads a model that Save wrote, or one of a store's files.
func Load(path string) (*Model, error) {
	core, err := model.Load(path, decoder{})
	if err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	return withParents(core), nil
}
