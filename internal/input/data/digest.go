package data

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"slices"
)

// Digest returns the digest of all that a run on an unsplit set depends on, and that of its inputs alone.
// The second is of their float32 values, by which a model of the first release knows its rows too.
func (s *Set) Digest() (all, inputs string) {
	h := sha256.New()
	hashValues(h, s.Values)
	hashValues(h, s.Pixels)
	inputs = hex.EncodeToString(h.Sum(nil))
	_ = json.NewEncoder(h).Encode(s.Schema) // it encodes, and a hash never fails
	hashValues(h, s.Labels)
	hashValues(h, s.Y)
	for j := range s.Exact {
		if s.isExact(j) {
			_, _ = fmt.Fprintln(h, "exact", j)
			hashValues(h, s.Exact[j])
		}
	}
	if s.Decisions != nil {
		_, _ = fmt.Fprintln(h, "file", len(s.Groups), len(s.Times), len(s.Parts))
		hashValues(h, s.Groups)
		hashValues(h, s.Times)
		hashValues(h, s.Parts)
	}
	if s.Weights != nil {
		_, _ = fmt.Fprintln(h, "weights")
		hashValues(h, s.Weights)
	}
	return hex.EncodeToString(h.Sum(nil)), inputs
}

// hashValues goes piece by piece, so as not to copy a large table.
func hashValues[T ~uint8 | int32 | uint64 | float32 | float64](h hash.Hash, values []T) {
	const piece = 4096
	buffer := make([]byte, 8*piece)
	for some := range slices.Chunk(values, piece) {
		n, _ := binary.Encode(buffer, binary.LittleEndian, some) // the buffer is large enough
		_, _ = h.Write(buffer[:n])
	}
}
