package cuda

import "unsafe"

// The kernels' constants of the same names.
const (
	threads = 256
	lanes   = 32
	warps   = threads / lanes
)

const (
	// mostBlocks fills the largest cards once or twice. Beyond it a thread takes several elements.
	mostBlocks = 1024
	// parameterWords is the size of the largest kernel's parameter.
	parameterWords = 392
)

// entry is a kernel's name in the PTX, and the size of its parameter.
type entry struct {
	name  string
	bytes uintptr
}

var entries []entry

// kernel is an entry whose parameter has the layout of A.
type kernel[A any] int

func define[A any](name string) kernel[A] {
	var a A
	if unsafe.Sizeof(a) > 8*parameterWords {
		panic("cuda: the parameter of " + name + " is too large")
	}
	entries = append(entries, entry{name, unsafe.Sizeof(a)})
	return kernel[A](len(entries) - 1)
}

// launch runs the kernel after any operation that was waiting, with a block for each of so many tasks.
func (k kernel[A]) launch(d *Device, tasks int64, a A) {
	d.flush()
	if tasks <= 0 {
		return
	}
	*(*A)(unsafe.Pointer(&d.parameter)) = a
	d.do(func() error {
		return d.lib.Launch(d.stream, d.functions[k], int(min(tasks, mostBlocks)), threads,
			d.parameter[:(unsafe.Sizeof(a)+7)/8])
	})
}

// over runs a kernel that has a thread for each of a matrix's elements.
func (k kernel[A]) over(d *Device, m view, a A) { k.launch(d, ceilDiv(m.elements(), threads), a) }

func ceilDiv[T int | int32 | int64](a, b T) int64 { return (int64(a) + int64(b) - 1) / int64(b) }

func flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}
