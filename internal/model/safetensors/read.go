package safetensors

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
)

// maxHeader is the format's own limit.
const maxHeader = 100_000_000

// ErrForeign is the error for a sound safetensors file that Write did not make.
var ErrForeign = errors.New("a safetensors file from another program")

// Header is all of a file but its tensors' values.
type Header struct {
	Metadata map[string]string

	entries   map[string]entry
	checksums map[string]uint32
	start     int64 // of the values
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// ReadHeader reads and checks the header of a file of the given size. Whatever
// the header claims, nothing in this package takes more memory than that size warrants.
func ReadHeader(r io.ReaderAt, size int64) (*Header, error) {
	var start [9]byte
	if size < int64(len(start)) {
		return nil, damaged("it has only %d bytes", size)
	}
	if _, err := r.ReadAt(start[:], 0); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(start[:])
	if length > maxHeader || start[8] != '{' {
		return nil, damaged("it does not start as a safetensors file does, so it may be some other kind of file")
	}
	if int64(length) > size-8 {
		return nil, damaged("it is cut short, within its header")
	}
	text := make([]byte, length)
	if _, err := r.ReadAt(text, 8); err != nil {
		return nil, err
	}
	h := &Header{entries: map[string]entry{}, start: 8 + int64(length)}
	if err := h.parse(text); err != nil {
		return nil, damaged("its header is not valid: %v", err)
	}
	if h.Metadata["checksum"] == "" && h.Metadata["checksums"] == "" {
		return nil, ErrForeign
	}
	if h.Metadata["checksum"] != headerChecksum(h.Metadata, h.entries) ||
		json.Unmarshal([]byte(h.Metadata["checksums"]), &h.checksums) != nil {
		return nil, damaged("its header fails its checksum")
	}
	// Go's decoder ignores the case of a field's name, and Python's does not.
	for _, field := range []string{`"dtype"`, `"shape"`, `"data_offsets"`} {
		if bytes.Count(text, []byte(field)) < len(h.entries) {
			return nil, damaged("a tensor has no %s", field)
		}
	}
	return h, h.checkLayout(size - h.start)
}

func (h *Header) parse(text []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil {
		return err
	}
	for name, field := range fields {
		var e entry
		var err error
		if name == metadataKey {
			err = json.Unmarshal(field, &h.Metadata)
		} else {
			err = json.Unmarshal(field, &e)
			h.entries[name] = e
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h *Header) checkLayout(available int64) error {
	var total int64
	for name, e := range h.entries {
		lo, hi := e.Offsets[0], e.Offsets[1]
		if hi > available {
			return damaged("it is cut short, before the end of %s", name)
		}
		size, known := valueSizes[e.Type]
		if !known || len(e.Shape) != 2 || min(e.Shape[0], e.Shape[1]) < 0 || lo < 0 ||
			float64(size)*float64(e.Shape[0])*float64(e.Shape[1]) != float64(hi)-float64(lo) {
			return damaged("the type, shape and place of %s do not agree", name)
		}
		total += hi - lo
	}
	if total != available {
		return damaged("it has %d bytes of values, and its header lists %d", available, total)
	}
	return nil
}

// Names lists the tensors in order.
func (h *Header) Names() []string { return slices.Sorted(maps.Keys(h.entries)) }

// Shape is a tensor's size, and whether it is of integers.
type Shape struct {
	Rows, Cols int
	Ints       bool
}

// Shape returns a tensor's shape, if the file has it.
func (h *Header) Shape(name string) (Shape, bool) {
	e, ok := h.entries[name]
	if !ok {
		return Shape{}, false
	}
	return Shape{e.Shape[0], e.Shape[1], e.Type == "I32"}, true
}

// copy sends a tensor's bytes to w and checks them.
func (h *Header) copy(w io.Writer, r io.ReaderAt, name string) error {
	e, sum := h.entries[name], crc32.New(castagnoli())
	size := e.Offsets[1] - e.Offsets[0]
	n, err := io.Copy(io.MultiWriter(w, sum), io.NewSectionReader(r, h.start+e.Offsets[0], size))
	if err == nil && (n != size || sum.Sum32() != h.checksums[name]) {
		return damaged("%s fails its checksum", name)
	}
	return err
}

// Verify checks every tensor and keeps none.
func (h *Header) Verify(r io.ReaderAt) error {
	for _, name := range h.Names() {
		if err := h.copy(io.Discard, r, name); err != nil {
			return err
		}
	}
	return nil
}

// Read returns a tensor, checked.
func (h *Header) Read(r io.ReaderAt, name string) (Tensor, error) {
	e, ok := h.entries[name]
	if !ok {
		return Tensor{}, damaged("it has no %s", name)
	}
	t := Tensor{Rows: e.Shape[0], Cols: e.Shape[1]}
	raw := bytes.NewBuffer(make([]byte, 0, e.Offsets[1]-e.Offsets[0]))
	if err := h.copy(raw, r, name); err != nil {
		return Tensor{}, err
	}
	var values any
	switch e.Type {
	case "I32":
		t.Ints = make([]int32, t.Rows*t.Cols)
		values = t.Ints
	case "F64":
		t.Doubles = make([]float64, t.Rows*t.Cols)
		values = t.Doubles
	default:
		t.Floats = make([]float32, t.Rows*t.Cols)
		values = t.Floats
	}
	_, err := binary.Decode(raw.Bytes(), binary.LittleEndian, values)
	return t, err
}

// ReadAll returns every tensor, checked.
func (h *Header) ReadAll(r io.ReaderAt) (map[string]Tensor, error) {
	tensors := map[string]Tensor{}
	for _, name := range h.Names() {
		t, err := h.Read(r, name)
		if err != nil {
			return nil, err
		}
		tensors[name] = t
	}
	return tensors, nil
}
