package table

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/hybridnet-go/lab/internal/input/idx"
)

// idxTypes are the types of MNIST's format, by their codes.
var idxTypes = map[byte]array{
	0x08: {kind: 'u', size: 1}, 0x09: {kind: 'i', size: 1}, 0x0b: {kind: 'i', size: 2},
	0x0c: {kind: 'i', size: 4}, 0x0d: {kind: 'f', size: 4}, 0x0e: {kind: 'f', size: 8},
}

func isIDX(in *input) bool {
	return in.starts("\x00\x00") && len(in.head) > 3 && idxTypes[in.head[2]].size > 0
}

func readIDX(t *Table) error {
	return t.readArray("IDX", func(r io.Reader) (*array, int64, error) {
		code, dims, err := idx.Header(r)
		a, known := idxTypes[code]
		if err == nil && !known {
			err = fmt.Errorf("its values have the unknown IDX type %#02x", code)
		}
		a.dims, a.order = dims, binary.BigEndian
		return &a, int64(4 + 4*len(dims)), err
	})
}
