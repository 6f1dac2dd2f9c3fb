// Package idx reads the IDX format of MNIST: two zero bytes, a type, the number
// of dimensions, each dimension as a big-endian uint32, and then the values.
package idx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

const unsignedByte = 0x08

// Read fills dst from a file of unsigned bytes that must have exactly the
// dimensions dims, whose product is len(dst), and end there. The caller says
// what to expect, so a false header can neither take memory nor prolong the read.
func Read(r io.Reader, dst []byte, dims ...int64) error {
	kind, got, err := Header(r)
	if err != nil {
		return err
	}
	if kind != unsignedByte {
		return fmt.Errorf("its values have the IDX type %#02x, not unsigned bytes (0x08)", kind)
	}
	if !slices.Equal(got, dims) {
		return fmt.Errorf("its header gives the dimensions %v, not %v", got, dims)
	}
	if n, err := io.ReadFull(r, dst); ended(err) {
		return fmt.Errorf("it is cut short after %d of its %d values", n, len(dst))
	} else if err != nil {
		return err
	}
	// Reaching the end is also what makes a decompressor check its own sum.
	switch n, err := io.CopyN(io.Discard, r, 1); {
	case n > 0:
		return fmt.Errorf("it goes on after its %d values", len(dst))
	case errors.Is(err, io.EOF):
		return nil
	default:
		return fmt.Errorf("its end is damaged: %w", err)
	}
}

// Header reads the code of the values' type, and the dimensions.
func Header(r io.Reader) (kind byte, dims []int64, err error) {
	var magic [4]byte
	if _, err := io.ReadFull(r, magic[:]); err != nil {
		return 0, nil, headerError(err)
	}
	if magic[0] != 0 || magic[1] != 0 {
		return 0, nil, fmt.Errorf("it is not an IDX file: it starts with %q", magic[:])
	}
	sizes := make([]uint32, magic[3])
	if err := binary.Read(r, binary.BigEndian, sizes); err != nil {
		return 0, nil, headerError(err)
	}
	dims = make([]int64, len(sizes))
	for i, size := range sizes {
		dims[i] = int64(size)
	}
	return magic[2], dims, nil
}

func headerError(err error) error {
	if ended(err) {
		return errors.New("it is too short for an IDX header")
	}
	return err
}

func ended(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }
