package driver

import (
	"cmp"
	"fmt"
	"unsafe"
)

// Library is the driver's shared library.
type Library struct {
	Driver
	Version Version
	symbols
}

// symbols are a shared library's functions, by name.
type symbols map[string]uintptr

func resolve(library uintptr, names []string) (symbols, error) {
	s := symbols{}
	for _, name := range names {
		var err error
		s[name], err = dlsym(library, name)
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// driverSymbols are spelt as cuda.h's macros expand them: the names without _v2 are older functions.
var driverSymbols = []string{
	"cuGetErrorString", "cuInit", "cuDeviceGetCount", "cuDeviceGet", "cuDeviceGetName", "cuDeviceGetAttribute",
	"cuDeviceTotalMem_v2",
	"cuDevicePrimaryCtxRetain", "cuCtxSetCurrent",
	"cuMemGetInfo_v2", "cuMemAlloc_v2", "cuMemFree_v2", "cuMemHostAlloc", "cuMemFreeHost",
	"cuStreamCreate", "cuStreamDestroy_v2", "cuStreamSynchronize", "cuMemsetD8Async", "cuMemcpyHtoDAsync_v2",
	"cuMemcpyDtoHAsync_v2",
	"cuModuleLoadData", "cuModuleGetFunction", "cuLaunchKernel",
	"cuStreamBeginCapture_v2", "cuStreamEndCapture", "cuGraphInstantiateWithFlags", "cuGraphDestroy", "cuGraphLaunch",
	"cuGraphExecDestroy",
}

// Open starts the driver. The error wraps [ErrAbsent] if there is none, or it has no card.
func Open() (*Library, error) {
	handle, err := dlopen("libcuda.so.1")
	if err != nil {
		return nil, fmt.Errorf("%w: its driver is not installed (%w)", ErrAbsent, err)
	}
	l := &Library{}
	l.symbols, err = resolve(handle, []string{"cuDriverGetVersion"})
	if err != nil {
		return nil, err
	}
	var version int32
	if l.status("cuDriverGetVersion", uintptr(out(&version))) == errorStubLibrary {
		return nil, fmt.Errorf("%w: libcuda.so.1 is only the toolkit's stub", ErrAbsent)
	}
	l.Version = Version(version)
	if l.Version < oldestVersion {
		return nil, fmt.Errorf("the NVIDIA driver is too old: it has CUDA %v, and %v is needed; "+
			"install driver %s or later",
			l.Version, Version(oldestVersion), oldestVersionAsDriver)
	}
	l.symbols, err = resolve(handle, driverSymbols)
	if err != nil {
		return nil, err
	}
	switch err := l.call("cuInit", 0); {
	case hasCode(err, errorNoDevice):
		return nil, fmt.Errorf("%w: the driver finds none, or CUDA_VISIBLE_DEVICES hides it", ErrAbsent)
	case err != nil:
		return nil, fmt.Errorf("the NVIDIA driver does not start (%w); see whether nvidia-smi works, "+
			"and restart the machine if the driver was just updated", err)
	}
	l.Driver = choose(l)
	return l, nil
}

// status calls a function. What its arguments point to stays in place until it returns.
//
//go:uintptrescapes
func (s symbols) status(name string, args ...uintptr) int {
	function, ok := s[name]
	if !ok {
		panic("driver: " + name + " was not resolved")
	}
	return invoke(function, args)
}

//go:uintptrescapes
func (l *Library) call(name string, args ...uintptr) error {
	return l.explain(name, l.status(name, args...))
}

func (l *Library) explain(call string, code int) error {
	if code == 0 {
		return nil
	}
	var meaning *byte
	l.status("cuGetErrorString", uintptr(code), uintptr(out(&meaning)))
	return &Error{call, code, cmp.Or(goString(meaning), "unknown error")}
}

// Cards describes the GPUs that the process may use.
func (l *Library) Cards() ([]Card, error) {
	var count int32
	if err := l.call("cuDeviceGetCount", uintptr(out(&count))); err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, ErrAbsent
	}
	cards := make([]Card, count)
	for i := range cards {
		device, err := l.device(i)
		if err != nil {
			return nil, err
		}
		var major, minor int32
		var name [256]byte
		err = cmp.Or(
			l.call("cuDeviceGetName", uintptr(out(&name)), uintptr(len(name)-1), device),
			l.call("cuDeviceGetAttribute", uintptr(out(&major)), attributeMajor, device),
			l.call("cuDeviceGetAttribute", uintptr(out(&minor)), attributeMinor, device),
			l.call("cuDeviceTotalMem_v2", uintptr(out(&cards[i].Memory)), device))
		if err != nil {
			return nil, err
		}
		cards[i].Ordinal, cards[i].Name, cards[i].Capability = i, goString(&name[0]), int(10*major+minor)
	}
	return cards, nil
}

func (l *Library) device(ordinal int) (uintptr, error) {
	var device int32
	err := l.call("cuDeviceGet", uintptr(out(&device)), uintptr(ordinal))
	return uintptr(device), err
}

// Pin returns host memory that a stream can copy from and to by itself.
func (l *Library) Pin(bytes int) ([]byte, error) {
	var p *byte
	if err := l.call("cuMemHostAlloc", uintptr(out(&p)), uintptr(bytes), 0); err != nil {
		return nil, err
	}
	return unsafe.Slice(p, bytes), nil
}

// Unpin frees what Pin returned.
func (l *Library) Unpin(memory []byte) error {
	return l.call("cuMemFreeHost", uintptr(out(&memory[0])))
}

// Capture returns what issue puts on the stream as a graph, without running it.
// Other threads may use other streams meanwhile, but must not wait for the whole card.
func (l *Library) Capture(s Stream, issue func()) (g Graph, err error) {
	if err := l.call("cuStreamBeginCapture_v2", uintptr(s), captureModeRelaxed); err != nil {
		return 0, err
	}
	defer func() { // even after a panic, or the stream could not be used again
		var nodes uintptr
		err = l.call("cuStreamEndCapture", uintptr(s), uintptr(out(&nodes)))
		if err == nil {
			err = l.call("cuGraphInstantiateWithFlags", uintptr(out(&g)), nodes, 0)
			l.status("cuGraphDestroy", nodes)
		}
	}()
	issue()
	return 0, nil
}

// Replay puts a graph's work on a stream.
func (l *Library) Replay(s Stream, g Graph) error {
	return l.call("cuGraphLaunch", uintptr(g), uintptr(s))
}

// Forget frees a graph, once any replay of it is done.
func (l *Library) Forget(g Graph) error { return l.call("cuGraphExecDestroy", uintptr(g)) }
