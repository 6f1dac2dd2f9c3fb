package cuda

import (
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
)

// buffer is what a matrix's Memory points to.
type buffer struct {
	at    driver.Address // 0 if it is empty, or was never got
	bytes int64
	table *table // if it is one
}

// pool keeps freed buffers for reuse, since the driver is slow to give memory and
// waits for the card to take it back. On one stream, reuse needs no waiting.
type pool struct {
	held             map[*buffer]bool // all that the driver has given
	spare            map[int64][]*buffer
	inUse, spareSize int64
}

// mostSpare bounds what the pool keeps from other programs.
const mostSpare = 256 << 20

func newPool() pool { return pool{held: map[*buffer]bool{}, spare: map[int64][]*buffer{}} }

// take returns uninitialised memory.
func (d *Device) take(bytes int64) (*buffer, error) {
	d.interrupt()
	b := &buffer{bytes: bytes}
	if spare := d.spare[bytes]; len(spare) > 0 {
		b, d.spare[bytes], d.spareSize = spare[len(spare)-1], spare[:len(spare)-1], d.spareSize-bytes
	} else if bytes > 0 && d.err == nil {
		get := func() (err error) { b.at, err = d.lib.Alloc(bytes); return err }
		err := d.with(get)
		if driver.OutOfMemory(err) && d.spareSize > 0 {
			d.trim()
			err = d.with(get)
		}
		if err != nil {
			return &buffer{}, err
		}
		d.held[b] = true
	}
	d.inUse += bytes
	return b, nil
}

// allocate is take for memory that the device cannot do without.
func (d *Device) allocate(bytes int64) *buffer { return d.allocateFor(bytes, "working space") }

func (d *Device) allocateFor(bytes int64, what string) *buffer {
	b, err := d.take(bytes)
	if driver.OutOfMemory(err) {
		err = fmt.Errorf("%w: it could not give %s for %s beside the %s that this run has", compute.ErrMemory,
			size(bytes), what, size(d.inUse))
	}
	d.fail(err)
	return b
}

// release takes a buffer back. The one that a stale matrix still points to is left empty.
func (d *Device) release(b *buffer) {
	if b == nil || !d.held[b] {
		return
	}
	d.interrupt()
	kept := &buffer{at: b.at, bytes: b.bytes}
	delete(d.held, b)
	*b, d.held[kept] = buffer{}, true
	d.spare[kept.bytes] = append(d.spare[kept.bytes], kept)
	d.inUse, d.spareSize = d.inUse-kept.bytes, d.spareSize+kept.bytes
	if d.spareSize > mostSpare {
		d.trim()
	}
}

// trim gives the spare buffers back to the driver.
func (d *Device) trim() {
	d.synchronize()
	d.quiet.Lock()
	defer d.quiet.Unlock()
	for _, buffers := range d.spare {
		for _, b := range buffers {
			d.do(func() error { delete(d.held, b); return d.lib.Free(b.at) })
		}
	}
	clear(d.spare)
	d.spareSize = 0
}

// reserve makes one of the device's own buffers at least so large, losing what it held if it must grow.
func (d *Device) reserve(b **buffer, bytes int64) driver.Address {
	if *b == nil || (*b).bytes < bytes {
		d.release(*b)
		*b = d.allocate(bytes)
		d.layout++
	}
	return (*b).at
}

// Alloc starts every row on 16 bytes, which cuBLAS's fastest kernels need.
func (d *Device) Alloc(rows, cols int) compute.Matrix {
	stride := (cols + 3) &^ 3
	b := d.allocateFor(4*int64(rows)*int64(stride), fmt.Sprintf("a %d×%d matrix", rows, cols))
	if b.at != 0 {
		d.do(func() error { return d.lib.Zero(d.stream, b.at, b.bytes) })
	}
	return compute.Matrix{Rows: rows, Cols: cols, Stride: stride, Memory: b}
}

// Free implements compute.Device.
func (d *Device) Free(m compute.Matrix) {
	if !m.Present() {
		return
	}
	b := m.Memory.(*buffer)
	if b.table != nil {
		d.release(b.table.window)
		d.release(b.table.layout)
	}
	d.release(b)
}

// view is the kernels' View. The zero view is absent.
type view struct {
	at         driver.Address
	stride     int64
	rows, cols int32
}

func (v view) elements() int64 { return int64(v.rows) * int64(v.cols) }

// viewOf returns m, which must have the given shape if it is present. Kernels check
// no bounds, so every operand passes through here.
func viewOf(m compute.Matrix, rows, cols int) view {
	if !m.Present() {
		return view{}
	}
	m.MustBe(rows, cols)
	b := m.Memory.(*buffer)
	if b.table != nil || b.at != 0 && rows*cols > 0 && 4*int64(m.Offset+(rows-1)*m.Stride+cols) > b.bytes {
		panic("cuda: an operand is a table, or lies outside its memory")
	}
	return view{b.at + driver.Address(4*m.Offset), int64(m.Stride), int32(rows), int32(cols)}
}

func whole(m compute.Matrix) view { return viewOf(m, m.Rows, m.Cols) }

// repeated is viewOf for an operand that may be one row, standing for them all.
func repeated(m compute.Matrix, rows, cols int) view {
	if m.Rows != 1 {
		return viewOf(m, rows, cols)
	}
	v := viewOf(m, 1, cols)
	v.stride = 0
	return v
}

// factor is the kernels' Factor.
type factor struct {
	at               driver.Address
	rowStep, colStep int64
}

func factorOf(m compute.Matrix, trans bool, rows, cols int) factor {
	if trans {
		return factor{viewOf(m, cols, rows).at, 1, int64(m.Stride)}
	}
	return factor{viewOf(m, rows, cols).at, int64(m.Stride), 1}
}
