package table

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A MAT file of level 5 is a header of 128 bytes and then elements, each a type, a length and
// that many bytes. A matrix is an element of elements: flags, dimensions, name and values.

const (
	matMatrix     = 14
	matCompressed = 15
)

// matTypes are those that values are stored in, whatever the matrix's own class.
var matTypes = map[uint32]array{
	1: {kind: 'i', size: 1}, 2: {kind: 'u', size: 1}, 3: {kind: 'i', size: 2}, 4: {kind: 'u', size: 2},
	5: {kind: 'i', size: 4},
	6: {kind: 'u', size: 4}, 7: {kind: 'f', size: 4}, 9: {kind: 'f', size: 8}, 12: {kind: 'i', size: 8},
	13: {kind: 'u', size: 8},
}

var errMAT = errors.New("it is a damaged MAT file; copy it again")

// matVariables visits the real matrices of a file of some size.
func matVariables(r io.Reader, size int64, visit func(name string, a *array, values []byte)) error {
	var header [128]byte
	if err := readFull(r, header[:]); err != nil {
		return err
	} else if string(header[126:]) != "IM" {
		return errors.New("it is not a little-endian MAT file of level 5; save it as CSV or npz")
	}
	file := bufio.NewReaderSize(r, headSize)
	for taken := int64(0); ; {
		if _, err := file.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		kind, element, err := matElement(file)
		if err != nil {
			return err
		}
		var content io.Reader = element
		if kind == matCompressed {
			content, err = zlib.NewReader(element)
			if err != nil {
				return errMAT
			}
			var inner *io.LimitedReader
			kind, inner, err = matElement(content)
			if err != nil {
				return err
			}
			taken += inner.N
		} else {
			taken += element.N
		}
		if overgrown(size, taken) {
			return errBomb
		}
		if kind == matMatrix {
			if err := matMatrixIn(content, size, visit); err != nil {
				return err
			}
		}
		// Reaching the end is what makes zlib check its sum.
		if n, err := io.Copy(io.Discard, io.LimitReader(content, taken+1)); err != nil || n > taken {
			return errMAT
		} else if _, err := io.Copy(io.Discard, element); err != nil || element.N > 0 {
			return errors.Join(err, errMAT)
		}
	}
}

func matElement(r io.Reader) (kind uint32, content *io.LimitedReader, err error) {
	var tag [8]byte
	err = readFull(r, tag[:])
	return binary.LittleEndian.Uint32(tag[:]), &io.LimitedReader{
		R: r, N: int64(binary.LittleEndian.Uint32(tag[4:])),
	}, err
}

// matField reads an element of a matrix. One of up to four bytes lies in its own tag, and others are padded to eight.
func matField(r io.Reader, fits func(length int64) bool) (kind uint32, content []byte, err error) {
	kind, element, err := matElement(r)
	switch {
	case err != nil:
		return 0, nil, err
	case kind>>16 > 4:
		return 0, nil, errMAT
	case kind>>16 > 0:
		return kind & 0xffff, binary.LittleEndian.AppendUint32(nil, uint32(element.N))[:kind>>16], nil
	case !fits(element.N):
		return 0, nil, fmt.Errorf("it claims an element of %d bytes, which it cannot hold; it is damaged", element.N)
	}
	content = make([]byte, element.N)
	err = readFull(r, content)
	if err == nil {
		_, _ = io.CopyN(io.Discard, r, -element.N&7) // some writers do not pad the last
	}
	return kind, content, err
}

func matMatrixIn(r io.Reader, size int64, visit func(name string, a *array, values []byte)) error {
	var fields [3][]byte // flags, dimensions and name
	for i := range fields {
		var err error
		_, fields[i], err = matField(r, func(length int64) bool { return length < 1024 })
		if err != nil {
			return err
		}
	}
	const firstNumeric, lastNumeric, complexFlag = 6, 15, 8
	flags := fields[0]
	if len(flags) < 2 || flags[0] < firstNumeric || flags[0] > lastNumeric || flags[1]&complexFlag != 0 {
		return nil
	}
	allowed := func(length int64) bool { return length <= maxGrowth*size+1<<20 && length <= maxCells }
	kind, values, err := matField(r, allowed)
	a, known := matTypes[kind]
	if err != nil || !known || len(values) == 0 {
		return err
	}
	for dims := fields[1]; len(dims) >= 4; dims = dims[4:] {
		a.dims = append(a.dims, int64(binary.LittleEndian.Uint32(dims)))
	}
	if err := a.check(int64(len(values))); err != nil {
		return err
	}
	a.order = binary.LittleEndian
	visit(string(fields[2]), &a, values)
	return nil
}
