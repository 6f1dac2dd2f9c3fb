// Package safetensors reads and writes safetensors files of float32, float64 and
// int32 matrices, with checksums.
//
// A file is the length of its header in eight little-endian bytes, that header
// in JSON, and the tensors' values one after another. The format has no
// checksums of its own, so two entries of the metadata carry them: "checksums"
// is a JSON object of each tensor's CRC-32C, and "checksum" is the CRC-32C of
// the other entries and of the tensors' names, types and shapes.
package safetensors

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
)

// Tensor is a matrix of one of three types, row by row.
type Tensor struct {
	Rows, Cols int
	Floats     []float32
	Doubles    []float64 // instead of Floats
	Ints       []int32   // likewise

	// Stride, if it is more than Cols, is how far apart the rows of Floats start. Only writing heeds it.
	Stride int
}

// valueSizes has the bytes that a value takes, by the format's name for its type.
var valueSizes = map[string]int64{"F32": 4, "F64": 8, "I32": 4}

func (t Tensor) typeName() string {
	switch {
	case t.Doubles != nil:
		return "F64"
	case t.Ints != nil:
		return "I32"
	}
	return "F32"
}

// WriteTo writes t's values as a file holds them.
func (t Tensor) WriteTo(w io.Writer) (int64, error) {
	switch {
	case t.Doubles != nil:
		return writeValues(w, slices.Chunk(t.Doubles, pieceSize))
	case t.Ints != nil:
		return writeValues(w, slices.Chunk(t.Ints, pieceSize))
	case t.Stride > t.Cols:
		return writeValues(w, t.spacedRows)
	}
	return writeValues(w, slices.Chunk(t.Floats, pieceSize))
}

func (t Tensor) spacedRows(yield func([]float32) bool) {
	for i := range t.Rows {
		if !yield(t.Floats[i*t.Stride:][:t.Cols]) {
			return
		}
	}
}

// pieceSize is how many values are encoded at a time.
const pieceSize = 1 << 14

// writeValues goes piece by piece, so as not to copy a large tensor.
func writeValues[T float32 | float64 | int32](w io.Writer, pieces iter.Seq[[]T]) (written int64, err error) {
	var encoded []byte
	flush := func() error {
		n, err := w.Write(encoded)
		written, encoded = written+int64(n), encoded[:0]
		return err
	}
	for piece := range pieces {
		encoded, _ = binary.Append(encoded, binary.LittleEndian, piece) // these types encode
		if len(encoded) < 4*pieceSize {
			continue
		}
		if err := flush(); err != nil {
			return written, err
		}
	}
	if len(encoded) > 0 {
		err = flush()
	}
	return written, err
}

// ErrDamaged is wrapped by every error that is the fault of a file's content.
var ErrDamaged = errors.New("damaged")

const metadataKey = "__metadata__"

type entry struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

func castagnoli() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) }

func headerChecksum(metadata map[string]string, entries map[string]entry) string {
	sum := crc32.New(castagnoli())
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if key != "checksum" {
			_, _ = io.WriteString(sum, key+"\n"+metadata[key]+"\n") // a hash never fails
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		_, _ = fmt.Fprintln(sum, name, entries[name].Type, entries[name].Shape)
	}
	return strconv.FormatUint(uint64(sum.Sum32()), 10)
}

// Write writes a file. Equal arguments give equal bytes.
func Write(w io.Writer, metadata map[string]string, tensors map[string]Tensor) error {
	names := slices.Sorted(maps.Keys(tensors))
	// With the widest values first, each lies at a multiple of its size, as a reader that maps the file needs.
	valueSize := func(name string) int64 { return valueSizes[tensors[name].typeName()] }
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(valueSize(b), valueSize(a)) })
	header, entries, checksums := map[string]any{}, map[string]entry{}, map[string]uint32{}
	var offset int64
	for _, name := range names {
		t, sum := tensors[name], crc32.New(castagnoli())
		size, _ := t.WriteTo(sum) // a hash never fails
		if size != valueSize(name)*int64(t.Rows)*int64(t.Cols) {
			panic(fmt.Sprintf("safetensors: %s has %d values for its %d×%d shape", name, size/valueSize(name),
				t.Rows, t.Cols))
		}
		e := entry{t.typeName(), []int{t.Rows, t.Cols}, [2]int64{offset, offset + size}}
		header[name], entries[name], checksums[name], offset = e, e, sum.Sum32(), offset+size
	}
	sums, err := json.Marshal(checksums)
	if err != nil {
		return err
	}
	all := map[string]string{"checksums": string(sums)}
	maps.Copy(all, metadata)
	all["checksum"] = headerChecksum(all, entries)
	header[metadataKey] = all

	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	for len(text)%8 != 0 {
		text = append(text, ' ')
	}
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)); err != nil {
		return err
	}
	for _, name := range names {
		if _, err := tensors[name].WriteTo(w); err != nil {
			return err
		}
	}
	return nil
}
