package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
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
		return lockFailure(lock.Path(), err)
	}
	defer lock.Close()
	return work()
}

// lockFailure says what to set if the file system has no locks. The go command needs them too, so it is no use to go on without.
func lockFailure(path string, err error) error {
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK) {
		return fmt.Errorf("the file system of %s has no file locks (%w), which this set-up and Go's caches need: "+
			"set XDG_CACHE_HOME and GOPATH to folders on a disk that has them, as in\n"+
			"    export XDG_CACHE_HOME=/tmp/$USER/cache GOPATH=/tmp/$USER/go", path, err)
	}
	return fmt.Errorf("locking %s: %w", path, err)
}
