//go:build cuda

package driver

import (
	"reflect"
	"unsafe"

	"gorgonia.org/cu"
)

// binding is the Driver that goes through gorgonia.org/cu.
type binding struct{ l *Library }

func choose(l *Library) Driver { return binding{l} }

func (binding) Name() string { return "gorgonia.org/cu" }

// as converts between cu's handles, each a struct of one hidden pointer, and this package's.
func as[To, From any](handle From) To { return *(*To)(unsafe.Pointer(&handle)) }

// explain gives cu's error, an integer of an unexported type, the form of the loader's.
func (d binding) explain(call string, err error) error {
	if code := reflect.ValueOf(err); code.CanInt() {
		return d.l.explain(call, int(code.Int()))
	}
	return err
}

func (d binding) Retain(ordinal int) (Context, error) {
	device, err := cu.GetDevice(ordinal)
	if err != nil {
		return 0, d.explain("cuDeviceGet", err)
	}
	c, err := device.RetainPrimaryCtx()
	return as[Context](c), d.explain("cuDevicePrimaryCtxRetain", err)
}

func (d binding) SetCurrent(c Context) error {
	return d.explain("cuCtxSetCurrent", cu.SetCurrentContext(as[cu.CUContext](c)))
}

func (d binding) Memory() (free, total int64, err error) {
	free, total, err = cu.MemInfo()
	return free, total, d.explain("cuMemGetInfo", err)
}

func (d binding) Alloc(bytes int64) (Address, error) {
	a, err := cu.MemAlloc(bytes)
	return Address(a), d.explain("cuMemAlloc", err)
}

func (d binding) Free(a Address) error { return d.explain("cuMemFree", cu.MemFree(cu.DevicePtr(a))) }

func (d binding) NewStream() (Stream, error) {
	s, err := cu.MakeStream(streamNonBlocking)
	return as[Stream](s), d.explain("cuStreamCreate", err)
}

func (d binding) Destroy(s Stream) error {
	stream := as[cu.Stream](s)
	return d.explain("cuStreamDestroy", stream.Destroy())
}

func (d binding) Synchronize(s Stream) error {
	return d.explain("cuStreamSynchronize", as[cu.Stream](s).Synchronize())
}

func (d binding) Zero(s Stream, dst Address, bytes int64) error {
	return d.explain("cuMemsetD8Async", cu.MemsetD8Async(cu.DevicePtr(dst), 0, bytes, as[cu.Stream](s)))
}

func (d binding) Upload(s Stream, dst Address, src []byte) error {
	return d.explain("cuMemcpyHtoDAsync",
		cu.MemcpyHtoDAsync(cu.DevicePtr(dst), out(&src[0]), int64(len(src)), as[cu.Stream](s)))
}

func (d binding) Download(s Stream, dst []byte, src Address) error {
	return d.explain("cuMemcpyDtoHAsync",
		cu.MemcpyDtoHAsync(out(&dst[0]), cu.DevicePtr(src), int64(len(dst)), as[cu.Stream](s)))
}

func (d binding) Load(ptx string) (Module, error) {
	m, err := cu.LoadData(ptx)
	return as[Module](m), d.explain("cuModuleLoadData", err)
}

func (d binding) Function(m Module, name string) (Function, error) {
	f, err := as[cu.Module](m).Function(name)
	return as[Function](f), d.explain("cuModuleGetFunction", err)
}

// Launch passes each word as an argument. cu copies eight bytes an argument into one
// array, so the first of its pointers, the only one that the driver reads, finds the whole struct.
func (d binding) Launch(s Stream, f Function, blocks, threads int, parameter []uint64) error {
	words := make([]unsafe.Pointer, len(parameter))
	for i := range words {
		words[i] = out(&parameter[i])
	}
	return d.explain("cuLaunchKernel",
		as[cu.Function](f).Launch(blocks, 1, 1, threads, 1, 1, 0, as[cu.Stream](s), words))
}
