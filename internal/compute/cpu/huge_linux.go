package cpu

import (
	"os"
	"syscall"
	"unsafe"
)

// adviseHuge asks for 2 MB pages, which many systems give only on request. A large
// matrix then takes a few faults and not thousands, and its rows do not each miss the TLB.
func adviseHuge(s []float32) {
	const huge, madvHugepage = 2 << 20, 14
	if 4*len(s) < huge {
		return
	}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), 4*len(s))
	skip := -uintptr(unsafe.Pointer(&s[0])) % uintptr(os.Getpagesize())
	_ = syscall.Madvise(bytes[skip:], madvHugepage) // only advice
}
