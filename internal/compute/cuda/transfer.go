package cuda

import (
	"unsafe"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
)

const stagingBytes = 8 << 20

// staging is the pinned memory that all transfers pass through.
type staging struct {
	pinned []byte
	staged int // how much of it the stream may still be using
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

// synchronize waits for all the work so far.
func (d *Device) synchronize() {
	d.interrupt()
	d.do(func() error { return d.lib.Synchronize(d.stream) })
	d.staged = 0
	d.drained()
}

// stage returns room for as many of n bytes as fit at once.
func (d *Device) stage(n int) []byte {
	n = min(n, stagingBytes)
	if d.staged+n > stagingBytes {
		d.synchronize()
	}
	room := d.pinned[d.staged:][:n]
	d.staged += (n + 15) &^ 15
	return room
}

// upload does not wait, unless the staging memory is full.
func (d *Device) upload(dst driver.Address, src []byte) {
	for d.interrupt(); len(src) > 0 && d.err == nil; {
		room := d.stage(len(src))
		src = src[copy(room, src):]
		d.do(func() error { return d.lib.Upload(d.stream, dst, room) })
		dst += driver.Address(len(room))
	}
}

func (d *Device) download(dst []byte, src driver.Address) {
	for d.interrupt(); len(dst) > 0 && d.err == nil; {
		room := d.stage(len(dst))
		d.do(func() error { return d.lib.Download(d.stream, room, src) })
		d.synchronize()
		dst, src = dst[copy(dst, room):], src+driver.Address(len(room))
	}
}

// dense returns a matrix of m's shape with no gaps between its rows: m itself, or a new one.
func (d *Device) dense(m compute.Matrix, values []float32) (_ compute.Matrix, made bool) {
	m.MustHold(values)
	if m.Rows <= 1 || m.Stride == m.Cols {
		return m, false
	}
	return compute.Matrix{Rows: m.Rows, Cols: m.Cols, Stride: m.Cols, Memory: d.allocate(4 * int64(len(values)))}, true
}

// Write implements compute.Device.
func (d *Device) Write(dst compute.Matrix, values []float32) {
	via, made := d.dense(dst, values)
	d.upload(whole(via).at, bytesOf(values))
	if made {
		d.Copy(dst, via)
		d.Free(via)
	}
}

// Read implements compute.Device.
func (d *Device) Read(values []float32, src compute.Matrix) error {
	via, made := d.dense(src, values)
	if made {
		defer d.Free(via)
		d.Copy(via, src)
	}
	d.download(bytesOf(values), whole(via).at)
	return d.err
}
