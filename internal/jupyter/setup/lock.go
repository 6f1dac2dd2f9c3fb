package setup

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// locked runs work while no other process works in dir, which it creates. The
// system drops the lock of a process that dies.
func locked(ctx context.Context, dir string, work func() error) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("%w: set XDG_CACHE_HOME to a folder that you can write to", err)
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	return work()
}
