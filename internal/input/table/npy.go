package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// NumPy's format is a magic string, a version, the length of a Python dictionary that
// describes the array, that dictionary, and the values. Package npyio is not
// used, since it takes memory on the header's word and panics on a damaged one.

const npyMagic = "\x93NUMPY"

var (
	npyType  = regexp.MustCompile(`'descr':\s*'([<>|=]?)([a-zA-Z])(\d{0,5})`)
	npyShape = regexp.MustCompile(`'shape':\s*\(([\d\s,L]*)\)`)
	npyOrder = regexp.MustCompile(`'fortran_order':\s*(True|False)`)
	npySizes = map[byte][]int{'f': {2, 4, 8}, 'i': {1, 2, 4, 8}, 'u': {1, 2, 4, 8}, 'b': {1}}
)

func isNPY(in *input) bool { return in.starts(npyMagic) }

func readNPY(t *Table) error { return t.readArray("npy", npyHeader) }

func npyHeader(r io.Reader) (*array, int64, error) {
	var start [12]byte
	if err := readFull(r, start[:10]); err != nil {
		return nil, 0, err
	}
	if string(start[:6]) != npyMagic {
		return nil, 0, errors.New("it is not a NumPy array")
	}
	before := 10
	if start[6] > 1 {
		before = 12
		if readFull(r, start[10:]) != nil {
			return nil, 0, errors.New("its header is cut short")
		}
	}
	length := binary.LittleEndian.Uint32(start[8:])
	if length > headSize {
		return nil, 0, fmt.Errorf("its header claims to be %d bytes long, and the limit is %d; it is damaged",
			length, headSize)
	}
	text := make([]byte, length)
	if err := readFull(r, text); err != nil {
		return nil, 0, err
	}
	a, err := npyArray(string(text))
	return a, int64(before) + int64(length), err
}

func npyArray(dictionary string) (*array, error) {
	kind, shape, order := npyType.FindStringSubmatch(dictionary), npyShape.FindStringSubmatch(dictionary),
		npyOrder.FindStringSubmatch(dictionary)
	switch {
	case shape == nil || order == nil:
		return nil, errors.New("its header is damaged")
	case kind == nil:
		return nil, errors.New("it is an array of records; save a plain array, or each field as one array of " +
			"an npz file")
	case kind[2] == "O":
		return nil, errors.New("it holds pickled Python objects; save it as array.astype(float) or array.astype(str)")
	}
	a := &array{kind: kind[2][0], order: binary.LittleEndian, fortran: order[1] == "True"}
	if kind[1] == ">" {
		a.order = binary.BigEndian
	}
	a.size, _ = strconv.Atoi(kind[3])
	if a.kind == 'U' { // no digits give 0, which is refused
		a.size *= 4
	}
	if !slices.Contains(npySizes[a.kind], a.size) && (!a.isText() || a.size == 0) {
		return nil, fmt.Errorf("its values have the type %s%s; save them as real numbers or strings", kind[2], kind[3])
	}
	for _, field := range strings.FieldsFunc(shape[1], func(c rune) bool { return c < '0' || c > '9' }) {
		n, _ := strconv.ParseInt(field, 10, 64) // one too large gives the largest, which is refused
		a.dims = append(a.dims, n)
	}
	return a, nil
}
