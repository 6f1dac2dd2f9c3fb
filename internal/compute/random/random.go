// Package random is the library's counter-based randomness.
//
// Every use has a stream of its own, named by a seed and a label, so one use
// never shifts another's numbers. A draw is a pure function of key and counter,
// which lets a device make it anywhere, in any order.
package random

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/cores"
)

// Key identifies a stream.
type Key [2]uint32

// NewKey returns the key of the stream that name has under seed.
func NewKey(seed uint64, name string) Key {
	sum := sha256.Sum256(append(binary.LittleEndian.AppendUint64(nil, seed), name...))
	return Key{binary.LittleEndian.Uint32(sum[:]), binary.LittleEndian.Uint32(sum[4:])}
}

// Block returns the 128 bits at the counter (lo, hi). It is Philox4x32-10 of
// Salmon, Moraes, Dror and Shaw (2011).
func (k Key) Block(lo, hi uint64) [4]uint32 {
	c0, c1, c2, c3 := uint32(lo), uint32(lo>>32), uint32(hi), uint32(hi>>32)
	k0, k1 := k[0], k[1]
	for range 10 {
		p, q := 0xD2511F53*uint64(c0), 0xCD9E8D57*uint64(c2)
		c0, c1, c2, c3 = uint32(q>>32)^c1^k0, uint32(q), uint32(p>>32)^c3^k1, uint32(p)
		k0 += 0x9E3779B9
		k1 += 0xBB67AE85
	}
	return [4]uint32{c0, c1, c2, c3}
}

// Stream reads a key's blocks in order. Its distributions are written out here
// because stored results depend on them, and math/rand's may change.
type Stream struct {
	key   Key
	words uint64 // 64-bit words drawn so far
	block [4]uint32

	spare    float64 // the second of the last pair of normal draws
	hasSpare bool
}

// New returns the stream that name has under seed.
func New(seed uint64, name string) *Stream {
	return &Stream{key: NewKey(seed, name)}
}

// Uint64 returns the next 64 bits.
func (s *Stream) Uint64() uint64 {
	i := s.words % 2 * 2
	if i == 0 {
		s.block = s.key.Block(s.words/2, 0)
	}
	s.words++
	return uint64(s.block[i]) | uint64(s.block[i+1])<<32
}

// Float64 returns a uniform draw from [0, 1).
func (s *Stream) Float64() float64 {
	return unit(s.Uint64())
}

func unit(word uint64) float64 { return float64(int64(word>>11)) / (1 << 53) }

// IntN returns a uniform draw from [0, n), with a bias under n/2⁶⁴.
func (s *Stream) IntN(n int) int {
	hi, _ := bits.Mul64(s.Uint64(), uint64(n))
	return int(hi)
}

// Normal returns a draw from N(0, 1), by Marsaglia's polar method.
func (s *Stream) Normal() float64 {
	if s.hasSpare {
		s.hasSpare = false
		return s.spare
	}
	for {
		u, v := 2*s.Float64()-1, 2*s.Float64()-1
		if r := u*u + v*v; r > 0 && r < 1 {
			f := polarFactor(r)
			s.spare, s.hasSpare = v*f, true
			return u * f
		}
	}
}

// Normals gives a new stream's first n normal draws to put, a run at a time and several runs at once.
// They are Normal's, each attempt of which takes one block. The stream must not be used again.
func (s *Stream) Normals(n int, put func(first int, draws []float64)) {
	const attempts = 1 << 12
	runs := make([][]float64, min(64, n/attempts+1))
	starts := make([]int, len(runs)+1)
	for block := uint64(0); starts[len(runs)] < n; block += attempts * uint64(len(runs)) {
		cores.Each(len(runs), 8*attempts,
			func(i int) { runs[i] = s.key.polar(runs[i], block+uint64(i)*attempts, attempts) })
		starts[0] = starts[len(runs)]
		for i, run := range runs {
			starts[i+1] = min(n, starts[i]+len(run))
		}
		cores.Each(len(runs), attempts, func(i int) { put(starts[i], runs[i][:starts[i+1]-starts[i]]) })
	}
}

// polar returns the normal draws of so many blocks from the first on, in room if that will do.
func (k Key) polar(room []float64, first uint64, blocks int) []float64 {
	draws, n := slices.Grow(room[:0], 2*blocks)[:2*blocks], 0
	for i := range uint64(blocks) {
		b := k.Block(first+i, 0)
		u, v := 2*unit(uint64(b[0])|uint64(b[1])<<32)-1, 2*unit(uint64(b[2])|uint64(b[3])<<32)-1
		// Without a branch, which would be mispredicted: as integers, r − 1 and 0 − r must both be negative.
		r := math.Float64bits(u*u + v*v)
		draws[n], draws[n+1] = u, v
		n += 2 * int((r-math.Float64bits(1))&-r>>63)
	}
	for i := 0; i < n; i += 2 {
		u, v := draws[i], draws[i+1]
		f := polarFactor(u*u + v*v)
		draws[i], draws[i+1] = u*f, v*f
	}
	return draws[:n]
}

func polarFactor(r float64) float64 { return math.Sqrt(-2 * math.Log(r) / r) }

// Perm returns a uniformly random order of 0, …, n-1.
func (s *Stream) Perm(n int) []int32 {
	p := make([]int32, n)
	for i := range p {
		j := s.IntN(i + 1)
		p[i] = p[j]
		p[j] = int32(i)
	}
	return p
}

// Scope names a family of streams, such as those of one layer in one stage.
type Scope struct {
	Seed uint64
	Name string
}

// In returns the scope of a part of s.
func (s Scope) In(part string) Scope { return Scope{s.Seed, s.Name + "/" + part} }

// Key returns the key for one use within s.
func (s Scope) Key(use string) Key { return NewKey(s.Seed, s.In(use).Name) }

// Stream returns the stream for one use within s.
func (s Scope) Stream(use string) *Stream { return &Stream{key: s.Key(use)} }
