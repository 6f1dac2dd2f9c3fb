// Package driver reaches NVIDIA's libraries.
//
// They are opened at run time, so a program needs neither cgo nor a toolkit, and
// starts on a machine with no GPU. With the build tag cuda, gorgonia.org/cu serves
// as the [Driver] instead; what it lacks still comes from the loader.
//
// Every call but those on a card's description needs that card's context to be current on the thread.
package driver

import (
	"errors"
	"fmt"
	"unsafe"
)

type (
	// Context is a card, as one process has it.
	Context uintptr
	// Stream is a queue of work.
	Stream uintptr
	// Module is compiled PTX.
	Module uintptr
	// Function is one of a module's kernels.
	Function uintptr
	// Graph is captured work, ready to launch.
	Graph uintptr
	// Address is a place in a card's memory.
	Address uint64
)

// Driver is what both implementations provide. Work on a stream may start after the
// call has returned; memory that it copies from or to must come from [Library.Pin].
type Driver interface {
	// Name says which implementation it is.
	Name() string
	// Retain returns a card's primary context.
	Retain(ordinal int) (Context, error)
	SetCurrent(Context) error

	Memory() (free, total int64, err error)
	Alloc(bytes int64) (Address, error)
	Free(Address) error

	// NewStream returns a stream that does not wait for any other.
	NewStream() (Stream, error)
	Destroy(Stream) error
	Synchronize(Stream) error
	Zero(s Stream, dst Address, bytes int64) error
	Upload(s Stream, dst Address, src []byte) error
	Download(s Stream, dst []byte, src Address) error

	Load(ptx string) (Module, error)
	Function(m Module, name string) (Function, error)
	// Launch runs a kernel whose one parameter is the given words.
	Launch(s Stream, f Function, blocks, threads int, parameter []uint64) error
}

// ErrAbsent means that the machine has no NVIDIA GPU to try.
var ErrAbsent = errors.New("there is no NVIDIA GPU")

// Values from cuda.h. A test compares them with it.
const (
	errorOutOfMemory      = 2
	errorStubLibrary      = 34
	errorNoDevice         = 100
	attributeMajor        = 75
	attributeMinor        = 76
	streamNonBlocking     = 1
	captureModeRelaxed    = 2
	oldestVersion         = 12000
	oldestVersionAsDriver = "525"
)

// Error is a call that the driver refused.
type Error struct {
	Call    string
	Code    int
	Meaning string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s failed: %s (error %d)", e.Call, e.Meaning, e.Code)
}

// OutOfMemory reports whether that is what err says.
func OutOfMemory(err error) bool { return hasCode(err, errorOutOfMemory) }

func hasCode(err error, code int) bool {
	var e *Error
	return errors.As(err, &e) && e.Code == code
}

// Version is a CUDA version, as 1000·major + 10·minor.
type Version int

func (v Version) String() string { return fmt.Sprintf("%d.%d", v/1000, v%1000/10) }

// Card describes a GPU.
type Card struct {
	Ordinal    int
	Name       string
	Capability int // times ten
	Memory     int64
}

// out is the address of a result, for the argument list of a call.
func out[T any](p *T) unsafe.Pointer { return unsafe.Pointer(p) }

func goString(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}
