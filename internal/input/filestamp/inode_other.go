//go:build !unix

package filestamp

import "time"

// inodeOf knows nothing here, so a file is hashed every time.
func inodeOf(string) (inode uint64, changed time.Time) { return 0, time.Time{} }
