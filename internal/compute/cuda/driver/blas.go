package driver

import (
	"cmp"
	"fmt"
)

// Arithmetic is how cuBLAS may multiply float32 matrices. The sums are float32 in all.
type Arithmetic int

// Values of cublasComputeType_t.
const (
	FP32 Arithmetic = 68
	BF16 Arithmetic = 75
	TF32 Arithmetic = 77
)

// More values from cuBLAS's headers.
const (
	blasNotStarted   = 1
	blasAllocFailed  = 3
	blasFloat        = 0
	blasAnyAlgorithm = -1
)

var blasSymbols = []string{
	"cublasGetProperty", "cublasCreate_v2", "cublasDestroy_v2", "cublasSetStream_v2", "cublasSetWorkspace_v2",
	"cublasGemmEx",
}

// BLAS is cuBLAS.
type BLAS struct {
	Path, Version string
	symbols
}

func openBLAS(path string) (*BLAS, int, error) {
	handle, err := dlopen(path)
	if err != nil {
		return nil, 0, err
	}
	b := &BLAS{Path: path}
	b.symbols, err = resolve(handle, blasSymbols)
	if err != nil {
		return nil, 0, err
	}
	var version [3]int32
	for i := range version {
		if err := b.call("cublasGetProperty", uintptr(i), uintptr(out(&version[i]))); err != nil {
			return nil, 0, err
		}
	}
	b.Version = fmt.Sprintf("%d.%d.%d", version[0], version[1], version[2])
	return b, int(version[0]), nil
}

//go:uintptrescapes
func (b *BLAS) call(name string, args ...uintptr) error {
	switch code := b.status(name, args...); code {
	case 0:
		return nil
	case blasAllocFailed:
		return &Error{name, errorOutOfMemory, "out of memory"}
	case blasNotStarted:
		return fmt.Errorf("cuBLAS %s (%s) does not start; the card may be short of memory, "+
			"or the library may not suit the driver", b.Version, b.Path)
	default:
		return fmt.Errorf("%s failed with status %d of cuBLAS %s", name, code, b.Version)
	}
}

// Multiplier is a cuBLAS handle.
type Multiplier struct {
	blas   *BLAS
	handle uintptr
}

// On returns a multiplier that works on a stream. With a workspace of its own, its
// products can be captured, and repeat bit for bit whatever other streams do.
func (b *BLAS) On(s Stream, workspace Address, bytes int64) (*Multiplier, error) {
	m := &Multiplier{blas: b}
	if err := b.call("cublasCreate_v2", uintptr(out(&m.handle))); err != nil {
		return nil, err
	}
	// In this order: setting the stream resets the workspace.
	err := cmp.Or(b.call("cublasSetStream_v2", m.handle, uintptr(s)),
		b.call("cublasSetWorkspace_v2", m.handle, uintptr(workspace), uintptr(bytes)))
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Close waits for the whole card.
func (m *Multiplier) Close() { m.blas.status("cublasDestroy_v2", m.handle) }

// Operand is a matrix stored row by row.
type Operand struct {
	At     Address
	Stride int
	Trans  bool
}

// Product is C = Alpha·A·B + Beta·C, with C of M rows and N columns, and K terms to a sum.
type Product struct {
	C, A, B     Operand
	M, N, K     int
	Alpha, Beta float32
	Arithmetic  Arithmetic
}

// Multiply asks for Cᵀ = Bᵀ·Aᵀ, since cuBLAS stores matrices column by column.
func (m *Multiplier) Multiply(p Product) error {
	operation := func(o Operand) uintptr {
		if o.Trans {
			return 1
		}
		return 0
	}
	factors, algorithm := [2]float32{p.Alpha, p.Beta}, int32(blasAnyAlgorithm)
	return m.blas.call("cublasGemmEx", m.handle, operation(p.B), operation(p.A), uintptr(p.N),
		uintptr(p.M), uintptr(p.K),
		uintptr(out(&factors[0])),
		uintptr(p.B.At), blasFloat, uintptr(p.B.Stride),
		uintptr(p.A.At), blasFloat, uintptr(p.A.Stride),
		uintptr(out(&factors[1])),
		uintptr(p.C.At), blasFloat, uintptr(p.C.Stride),
		uintptr(p.Arithmetic), uintptr(algorithm))
}
