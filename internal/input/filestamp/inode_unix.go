//go:build unix

package filestamp

import (
	"time"

	"golang.org/x/sys/unix"
)

// inodeOf returns a file's inode and when that last changed, a time which no copying tool can set back.
func inodeOf(path string) (inode uint64, changed time.Time) {
	var s unix.Stat_t
	if unix.Stat(path, &s) != nil {
		return 0, time.Time{}
	}
	return s.Ino, time.Unix(s.Ctim.Unix())
}
