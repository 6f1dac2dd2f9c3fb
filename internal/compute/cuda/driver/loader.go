//go:build !cuda

package driver

import "unsafe"

// loader is the Driver that calls the library directly.
type loader struct{ l *Library }

func choose(l *Library) Driver { return loader{l} }

func (loader) Name() string { return "the run-time loader" }

func (d loader) Retain(ordinal int) (c Context, err error) {
	device, err := d.l.device(ordinal)
	if err == nil {
		err = d.l.call("cuDevicePrimaryCtxRetain", uintptr(out(&c)), device)
	}
	return c, err
}

func (d loader) SetCurrent(c Context) error { return d.l.call("cuCtxSetCurrent", uintptr(c)) }

func (d loader) Memory() (free, total int64, err error) {
	err = d.l.call("cuMemGetInfo_v2", uintptr(out(&free)), uintptr(out(&total)))
	return free, total, err
}

func (d loader) Alloc(bytes int64) (a Address, err error) {
	err = d.l.call("cuMemAlloc_v2", uintptr(out(&a)), uintptr(bytes))
	return a, err
}

func (d loader) Free(a Address) error { return d.l.call("cuMemFree_v2", uintptr(a)) }

func (d loader) NewStream() (s Stream, err error) {
	err = d.l.call("cuStreamCreate", uintptr(out(&s)), streamNonBlocking)
	return s, err
}

func (d loader) Destroy(s Stream) error     { return d.l.call("cuStreamDestroy_v2", uintptr(s)) }
func (d loader) Synchronize(s Stream) error { return d.l.call("cuStreamSynchronize", uintptr(s)) }

func (d loader) Zero(s Stream, dst Address, bytes int64) error {
	return d.l.call("cuMemsetD8Async", uintptr(dst), 0, uintptr(bytes), uintptr(s))
}

func (d loader) Upload(s Stream, dst Address, src []byte) error {
	return d.l.call("cuMemcpyHtoDAsync_v2", uintptr(dst), uintptr(out(&src[0])), uintptr(len(src)), uintptr(s))
}

func (d loader) Download(s Stream, dst []byte, src Address) error {
	return d.l.call("cuMemcpyDtoHAsync_v2", uintptr(out(&dst[0])), uintptr(src), uintptr(len(dst)), uintptr(s))
}

func (d loader) Load(ptx string) (m Module, err error) {
	err = d.l.call("cuModuleLoadData", uintptr(out(&m)), uintptr(out(cString(ptx))))
	return m, err
}

func (d loader) Function(m Module, name string) (f Function, err error) {
	err = d.l.call("cuModuleGetFunction", uintptr(out(&f)), uintptr(m), uintptr(out(cString(name))))
	return f, err
}

func (d loader) Launch(s Stream, f Function, blocks, threads int, parameter []uint64) error {
	parameters := [1]unsafe.Pointer{out(&parameter[0])}
	return d.l.call("cuLaunchKernel", uintptr(f), uintptr(blocks), 1, 1, uintptr(threads), 1, 1, 0, uintptr(s),
		uintptr(out(&parameters)), 0)
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }
