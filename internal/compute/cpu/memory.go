package cpu

import (
	"unsafe"

	"github.com/hybridnet-go/lab/internal/compute"
)

const (
	line            = 16       // float32 values in a cache line
	assumedCapacity = 32 << 30 // bytes, where the system does not say
)

// buffer is what a matrix's Memory points to.
type buffer struct {
	values []float32
	bytes  []uint8 // instead of values, in a table of pixels
	scale  float32
	runs   []compute.Run // of a table whose values hold codes
	cols   int           // of that table, with its runs spread out

	version  int          // counts writes, so that a stale packed copy is noticed
	packed   [2][2]packed // by whether it is transposed, and whether in pairs
	balanced [2]packed    // the same for Winograd's products

	byColumns bool // each worker last wrote some of the columns, and not some of the rows
}

// Values serves compute.Borrow.
func (b *buffer) Values() []float32 { return b.values }

// aligned returns n zeros that start on a cache line. A vector may be read from any of them.
func aligned(n int) []float32 {
	s := make([]float32, n+2*line)
	skip := int(-uintptr(unsafe.Pointer(&s[0])) % (4 * line) / 4)
	return s[skip : skip+n : skip+n]
}

// strideFor pads long rows to an odd number of cache lines. The rows of a tile
// then fall in different cache sets, and a product can read A where it lies.
func strideFor(cols int) int {
	if cols > 4*line {
		return (ceilDiv(cols, line) | 1) * line
	}
	return cols
}

// Alloc implements compute.Device.
func (d *Device) Alloc(rows, cols int) compute.Matrix {
	stride := strideFor(cols)
	return compute.Matrix{Rows: rows, Cols: cols, Stride: stride, Memory: &buffer{values: aligned(rows * stride)}}
}

// Table shares the host's slice.
func (d *Device) Table(t compute.Table) compute.Matrix {
	return compute.Matrix{
		Rows: t.Rows, Cols: t.Cols, Stride: t.Stored(),
		Memory: &buffer{values: t.Values, bytes: t.Bytes, scale: t.Scale, runs: t.Runs, cols: t.Cols},
	}
}

// Free implements compute.Device.
func (d *Device) Free(m compute.Matrix) {
	if m.Present() {
		*m.Memory.(*buffer) = buffer{}
	}
}

// Write implements compute.Device.
func (d *Device) Write(dst compute.Matrix, values []float32) {
	dst.MustHold(values)
	d.eachRow(dst, rowsJob{dst: target(dst, dst.Rows, dst.Cols), a: view{values, dst.Cols, dst.Cols}, row: moveRow})
}

func moveRow(j *rowsJob, _ *scratch, i int) { copy(j.dst.row(i), j.a.row(i)) }

// Read never fails.
func (d *Device) Read(values []float32, src compute.Matrix) error {
	src.MustHold(values)
	d.eachRow(src, rowsJob{dst: view{values, src.Cols, src.Cols}, a: source(src, src.Rows, src.Cols), row: moveRow})
	return nil
}

// view is a matrix whose shape has been checked. The zero view is absent.
//
// Its methods take a pointer. Copying the struct between two rows makes the
// processor wait for the first row's stores, which have mostly missed the cache.
type view struct {
	values       []float32
	cols, stride int
}

func (v *view) present() bool { return v.values != nil }

func (v *view) row(i int) []float32 { return v.values[i*v.stride:][:v.cols] }

// span returns n values of row i from column j on, or as many of other, if it has them, if v is absent.
func (v *view) span(i, j, n int, other []float32) []float32 {
	if !v.present() {
		return other[:min(n, len(other))]
	}
	return v.row(i)[j : j+n]
}

// source returns m for reading. The assembly checks no bounds, so every operand passes through here.
func source(m compute.Matrix, rows, cols int) view {
	if !m.Present() {
		return view{}
	}
	m.MustBe(rows, cols)
	if rows == 0 || cols == 0 {
		return view{values: []float32{}}
	}
	return view{m.Memory.(*buffer).values[m.Offset:][:(rows-1)*m.Stride+cols], cols, m.Stride}
}

// repeated is source for an operand that may be one row, standing for them all.
func repeated(m compute.Matrix, rows, cols int) view {
	if m.Rows != 1 {
		return source(m, rows, cols)
	}
	v := source(m, 1, cols)
	v.stride = 0
	return v
}

// target returns m for writing.
func target(m compute.Matrix, rows, cols int) view {
	if m.Present() {
		m.Memory.(*buffer).version++
	}
	return source(m, rows, cols)
}

// scratch is one worker's own memory.
type scratch struct {
	block     []float32 // of C, blockRows × blockCols
	panels    []float32 // of a slab of B
	holds     [3]int    // which product's, and from which row and column
	arguments []float32 // of a map, for one row of a block
	spare     []float32 // a result that nobody wants
	zeros     []float32
	ones      []float32
	walk      walk
	part      rowsJob      // a band of the device's
	work      [5][]float32 // more rows, made when first wanted

	chain *chainWorker // made when first wanted

	near       []int32   // the columns of a row's near pairs
	difference []float32 // between two rows
}

// scratchFor returns the worker's scratch, with rows of at least cols values.
func (d *Device) scratchFor(worker, cols int) *scratch {
	s := d.scratch[worker]
	if s == nil {
		s = &scratch{block: aligned(blockRows * blockCols), panels: aligned(wideSlab), arguments: aligned(wideCols)}
		d.scratch[worker] = s
	}
	s.widen(cols)
	return s
}

func (s *scratch) widen(cols int) {
	if len(s.zeros) < cols {
		s.spare, s.zeros, s.ones = aligned(cols), aligned(cols), aligned(cols)
		for i := range s.ones {
			s.ones[i] = 1
		}
	}
}

// rows returns the scratch's rows for working in, n values long.
func (s *scratch) rows(n int) (a, b, c, d, e []float32) {
	if len(s.work[0]) < n {
		for i := range s.work {
			s.work[i] = aligned(n)
		}
	}
	return s.work[0][:n], s.work[1][:n], s.work[2][:n], s.work[3][:n], s.work[4][:n]
}

// grown returns a device's own memory with room for n values, losing what it held if it must grow.
func grown(memory *[]float32, n int) []float32 {
	if len(*memory) < n {
		*memory = aligned(n)
	}
	return (*memory)[:n]
}

func firstByte(p *float32) *byte { return (*byte)(unsafe.Pointer(p)) }

func ceilDiv(a, b int) int { return (a + b - 1) / b }
