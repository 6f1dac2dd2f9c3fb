package cuda

import (
	"encoding/binary"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
)

const (
	// tableShare is the most of a device's memory that one table may take, leaving the rest to the net.
	tableShare = 0.5
	// windowHeader is the bytes before a window's rows. They hold the place in the order of its first.
	windowHeader = 16
)

// windowBytes is how much of a table that stays on the host is sent at a time.
var windowBytes = stagingBytes - windowHeader

// table is a data set's rows. They are in the table's buffer, or else streamed through a window.
type table struct {
	element int // bytes to a value
	scale   float32

	layout *buffer // what becomes of each column, only if the table has runs
	cols   int

	host   []byte // only if it is streamed
	window *buffer
	chunk  []byte // the window's contents, as they are put together
	shows  span
}

// span says which rows a window holds: those of a view at places lo to hi−1 of a schedule's order.
type span struct {
	offset, cols, schedule int
	lo, hi                 int
}

// Table sends the rows to the card if they fit.
func (d *Device) Table(t compute.Table) compute.Matrix {
	rows, about := bytesOf(t.Values), &table{element: 4}
	if t.Bytes != nil {
		rows, about = t.Bytes, &table{element: 1, scale: t.Scale}
	}
	b, err := &buffer{}, error(nil)
	fits := float64(len(rows)) <= tableShare*float64(d.capacity)
	if fits {
		b, err = d.take(int64(len(rows)))
	}
	if !fits || driver.OutOfMemory(err) {
		about.host = rows
		d.note("The data (%s) does not fit %v beside the net, so it was sent in chunks every epoch, which is slower.",
			size(int64(len(rows))), d.card)
	} else {
		d.fail(err)
		d.upload(b.at, rows)
	}
	if len(t.Runs) > 0 {
		layout := bytesOf(columnsOf(t))
		about.layout, about.cols = d.allocate(int64(len(layout))), t.Cols
		d.upload(about.layout.at, layout)
	}
	b.table = about
	return compute.Matrix{Rows: t.Rows, Cols: t.Cols, Stride: t.Stored(), Memory: b}
}

// stored returns the values that lie behind a view: itself, or fewer columns if it is of a table with runs.
func stored(m compute.Matrix) compute.Matrix {
	t := m.Memory.(*buffer).table
	if t != nil && t.layout != nil {
		m.MustBe(m.Rows, t.cols)
		m.Cols = m.Stride
	}
	return m
}

// send carries out a move.
func (d *Device) send(m move, dst, src compute.Matrix) {
	t := src.Memory.(*buffer).table
	if t == nil || t.layout == nil {
		d.move(m, dst, src)
		return
	}
	expandKernel.over(d, m.dst, expand{m, t.layout.at, d.clock.at})
}

// move is the kernels' Move.
type move struct {
	dst          view
	src          driver.Address
	stride       int64
	order, start driver.Address
	scale        float32
	bytes        int32
}

type moves struct {
	moves [2]move
	clock driver.Address
}

var moveKernel = define[moves]("move")

// moveOf returns the move of src's first rows, and src's table if those are still on the host.
func moveOf(dst, src compute.Matrix) (move, *table) {
	m, t := move{dst: whole(dst), stride: int64(src.Stride)}, src.Memory.(*buffer).table
	if t == nil {
		m.src = whole(src).at
		return m, nil
	}
	m.scale = t.scale
	if t.element == 1 {
		m.bytes = 1
	}
	if t.host != nil {
		m.stride = int64(src.Cols)
		return m, t
	}
	m.src = src.Memory.(*buffer).at + driver.Address(t.element*src.Offset)
	return m, nil
}

// appendRow appends row i of a view of a streamed table.
func (t *table) appendRow(to []byte, src compute.Matrix, i int) []byte {
	return append(to, t.host[t.element*(src.Offset+i*src.Stride):][:t.element*src.Cols]...)
}

// Copy implements compute.Device.
func (d *Device) Copy(dst, src compute.Matrix) {
	src.MustBe(dst.Rows, dst.Cols)
	src = stored(src)
	m, t := moveOf(dst, src)
	if t != nil {
		if d.watched != nil {
			d.watched.direct = true
		}
		t.chunk = t.chunk[:0]
		for i := range src.Rows {
			t.chunk = t.appendRow(t.chunk, src, i)
		}
		rows := d.allocate(int64(len(t.chunk)))
		defer d.release(rows)
		d.upload(rows.at, t.chunk)
		m.src = rows.at
	}
	d.send(m, dst, src)
}

// Gather implements compute.Device.
func (d *Device) Gather(dst, src compute.Matrix) {
	src.MustBe(src.Rows, dst.Cols)
	src = stored(src)
	d.batch(dst.Rows)
	if d.largest >= src.Rows && dst.Rows > 0 {
		panic("cuda: the order names a row that is not there")
	}
	m, t := moveOf(dst, src)
	if t == nil {
		m.order = d.orderAt.at
	} else {
		d.needs(src, dst.Rows)
		m.start, m.src = t.window.at, t.window.at+windowHeader
	}
	d.send(m, dst, src)
}

// show brings the current step's n rows of a streamed table into its window, with
// those of the steps that follow. The card works on the last chunk while this one is put together.
func (d *Device) show(src compute.Matrix, n int) {
	t, first := src.Memory.(*buffer).table, d.batch(n)
	want := span{src.Offset, src.Cols, d.schedules, t.shows.lo, t.shows.hi}
	if t.shows == want && first >= want.lo && first+n <= want.hi {
		return
	}
	width := max(1, t.element*src.Cols)
	rows := max(n, windowBytes/width)
	want.lo, want.hi = first, min(first+rows, len(d.order))
	t.chunk = binary.NativeEndian.AppendUint64(slices.Grow(t.chunk[:0], windowHeader), uint64(first))[:windowHeader]
	for _, i := range d.order[want.lo:want.hi] {
		t.chunk = t.appendRow(t.chunk, src, int(i))
	}
	d.upload(d.reserve(&t.window, int64(windowHeader+rows*width)), t.chunk)
	t.shows = want
}
