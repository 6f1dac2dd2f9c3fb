package table

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// array is the header of an array of numbers or strings, whose first axis is the rows.
type array struct {
	name    string
	dims    []int64
	kind    byte // as NumPy's: f, i, u, b, S or U
	size    int  // of a value, in bytes
	order   binary.ByteOrder
	fortran bool // the first axis varies fastest

	// with reads the values.
	with func(func(io.Reader) error) error
}

// check compares the header with the bytes that follow it.
func (a *array) check(have int64) error {
	if len(a.dims) == 0 {
		a.dims = []int64{1}
	}
	count := int64(1)
	for _, n := range a.dims {
		if n < 0 || n > maxCells || count*n > maxCells {
			return fmt.Errorf("its header gives the shape %v, and the limit is %d values", a.dims, maxCells)
		}
		count *= n
	}
	want := count * int64(a.size)
	if want != have {
		return fmt.Errorf("its header gives the shape %v, which takes %d bytes, but %d follow; "+
			"it is damaged or cut short", a.dims, want, have)
	}
	if count == 0 {
		return errNoRows
	}
	return nil
}

func (a *array) rows() int { return int(a.dims[0]) }

func (a *array) width() int {
	n := 1
	for _, d := range a.dims[1:] {
		n *= int(d)
	}
	return n
}

// image returns the shape of a row if it is an image: bytes, in two axes or with a third of channels.
func (a *array) image() (shape data.Shape, channelsFirst bool) {
	switch d := a.dims; {
	case a.kind != 'u' || a.size != 1:
	case len(d) == 3:
		shape = data.Shape{Height: int(d[1]), Width: int(d[2]), Channels: 1}
	case len(d) == 4 && d[1] <= 4 && d[3] > 4:
		return data.Shape{Height: int(d[2]), Width: int(d[3]), Channels: int(d[1])}, true
	case len(d) == 4:
		shape = data.Shape{Height: int(d[1]), Width: int(d[2]), Channels: int(d[3])}
	}
	return shape, false
}

// each visits every value with its row, and its position in the row with the last axis fastest.
func (a *array) each(visit func(row, j int, value []byte)) error {
	return a.with(func(r io.Reader) error {
		rows, width := a.rows(), a.width()
		buffer := make([]byte, max(headSize/a.size, 1)*a.size)
		row, j, position := 0, 0, 0
		for left := rows * width * a.size; left > 0; left -= len(buffer) {
			buffer = buffer[:min(len(buffer), left)]
			if err := readFull(r, buffer); err != nil {
				return err
			}
			for value := range slices.Chunk(buffer, a.size) {
				visit(row, j, value)
				switch {
				case !a.fortran && j+1 < width:
					j++
				case !a.fortran:
					row, j = row+1, 0
				case row+1 < rows:
					row++
				default:
					position++
					row, j = 0, a.transposed(position)
				}
			}
		}
		// Reaching the end is what makes a decompressor check its sum.
		if _, err := bufio.NewReader(r).Peek(1); !errors.Is(err, io.EOF) {
			return err
		}
		return nil
	})
}

// transposed turns a position in a row with the first axis fastest into one with the last fastest.
func (a *array) transposed(position int) (j int) {
	for _, d := range a.dims[1:] {
		j, position = j*int(d)+position%int(d), position/int(d)
	}
	return j
}

func (a *array) number(value []byte) float64 {
	var bits uint64
	switch a.size {
	case 1:
		bits = uint64(value[0])
	case 2:
		bits = uint64(a.order.Uint16(value))
	case 4:
		bits = uint64(a.order.Uint32(value))
	default:
		bits = a.order.Uint64(value)
	}
	switch shift := 64 - 8*a.size; {
	case a.kind == 'i':
		return float64(int64(bits<<shift) >> shift)
	case a.kind != 'f':
		return float64(bits)
	case a.size == 2:
		return halfFloat(bits)
	case a.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// halfFloat decodes IEEE 754's binary16.
func halfFloat(bits uint64) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

func (a *array) isText() bool { return a.kind == 'S' || a.kind == 'U' }

func (a *array) text(value []byte) (text []byte) {
	if a.kind == 'S' {
		return value[:slices.Index(append(slices.Clip(value), 0), 0)]
	}
	for ; len(value) > 0 && a.order.Uint32(value) != 0; value = value[4:] {
		text = utf8.AppendRune(text, rune(a.order.Uint32(value)))
	}
	return text
}

// readArray reads a file that is one array. header reads its start, and returns how many bytes that was.
func (t *Table) readArray(format string, header func(io.Reader) (*array, int64, error)) error {
	size, err := t.in.length()
	if err != nil {
		return err
	}
	a, err := openArray(t.in.with, size, header)
	if err != nil {
		return err
	}
	t.Format, t.Unnamed = fmt.Sprintf("%s of shape %v", format, a.dims), true
	stacks := []*stack{{arrays: []*array{a}}}
	if err := t.nameStacks(stacks); err != nil {
		return err
	}
	return t.fillStacks(stacks)
}

// openArray reads and checks the header of content of a known size.
func openArray(
	with func(func(io.Reader) error) error, size int64, header func(io.Reader) (*array, int64, error),
) (a *array, err error) {
	var start int64
	err = with(func(r io.Reader) error {
		a, start, err = header(r)
		return err
	})
	if err != nil {
		return nil, err
	}
	a.with = func(read func(io.Reader) error) error {
		return with(func(r io.Reader) error {
			if _, err := io.CopyN(io.Discard, r, start); err != nil {
				return err
			}
			return read(r)
		})
	}
	return a, a.check(size - start)
}
