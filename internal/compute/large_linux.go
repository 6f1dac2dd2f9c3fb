package compute

import (
	"os"
	"syscall"
	"unsafe"
)

// Large is make for what may be many megabytes. It asks for 2 MB pages, which many systems give
// only on request, so that filling it takes a few faults and not thousands.
func Large[T uint8 | float32 | float64](n int) []T {
	const huge, madvHugepage = 2 << 20, 14
	s := make([]T, n)
	if size := n * int(unsafe.Sizeof(T(0))); size >= huge {
		start := unsafe.Pointer(&s[0])
		skip := -uintptr(start) % uintptr(os.Getpagesize())
		_ = syscall.Madvise(unsafe.Slice((*byte)(start), size)[skip:], madvHugepage) // only advice
	}
	return s
}
