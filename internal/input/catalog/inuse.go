package catalog

import (
	"context"
	"slices"
	"sync"
	"weak"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// inUse remembers the open splits of one source, so that another can share their
// rows. It holds them weakly: rows that nobody uses are not kept in memory.
type inUse struct {
	once sync.Once
	turn chan struct{} // a lock that a cancelled caller can stop waiting for
	sets []weak.Pointer[data.Set]
}

// lock is held while a source is read, so that concurrent runs read it once.
func (u *inUse) lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	u.once.Do(func() { u.turn = make(chan struct{}, 1) })
	select {
	case u.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (u *inUse) unlock() { <-u.turn }

// any returns one of the sets still in memory, or nil.
func (u *inUse) any() *data.Set {
	for _, p := range u.sets {
		if set := p.Value(); set != nil {
			return set
		}
	}
	return nil
}

func (u *inUse) add(set *data.Set) {
	u.sets = slices.DeleteFunc(u.sets, func(p weak.Pointer[data.Set]) bool { return p.Value() == nil })
	u.sets = append(u.sets, weak.Make(set))
}
