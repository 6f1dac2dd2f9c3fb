package data

import (
	"hash/fnv"
	"math"
	"slices"
	"sync"

	"github.com/hybridnet-go/lab/internal/compute/cores"
)

// rowKeys are hashes of what a set's rows hold, a value a row. They do not depend on where
// a row is, or on how its file was written. Splits and model files depend on every bit of them.
type rowKeys struct {
	precise []int    // the columns that are hashed in full, and not as float32
	inputs  []uint64 // of the inputs
	whole   []uint64 // of the inputs and the target
	own     []uint64 // of those, and of how many equal rows came before; so no two are equal
}

// mix adds x to the hash h, by SplitMix64's finaliser. It takes a number at a time, where package hash takes bytes.
func mix(h, x uint64) uint64 {
	h = (h ^ x) + 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// HashWord returns the hash of a word, such as a level or an identifier.
func HashWord(word string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(word)) // a hash never fails
	return h.Sum64()
}

func hashWords(words []string) []uint64 {
	hashes := make([]uint64, len(words))
	for i, word := range words {
		hashes[i] = HashWord(word)
	}
	return hashes
}

const missingBits = 1

// bitsOf gives every NaN the same bits, and both zeros.
func bitsOf(x float64, precise bool) uint64 {
	switch {
	case math.IsNaN(x):
		return missingBits
	case x == 0:
		return 0
	case precise:
		return math.Float64bits(x)
	}
	return math.Float64bits(float64(float32(x)))
}

// keys hashes the rows. A category counts by its name, since its index moves when a file gains a level.
func (s *Set) keys(precise []int) rowKeys {
	k := rowKeys{precise: precise, inputs: s.hashInputs(s.allColumns(), precise)}
	k.whole = make([]uint64, len(k.inputs))
	classes, targets := hashWords(s.Classes), len(s.Targets)
	for i, h := range k.inputs {
		if label := s.Labels[i]; label != Unlabelled && len(classes) > 0 {
			h = mix(h, classes[label])
		}
		for _, y := range s.Y[i*targets:][:targets] {
			h = mix(h, bitsOf(y, false))
		}
		k.whole[i] = h
	}
	k.own = make([]uint64, len(k.inputs))
	before := repeated(k.whole)
	for i, h := range k.whole {
		count, repeats := before[h]
		k.own[i] = mix(h, uint64(count))
		if repeats {
			before[h]++
		}
	}
	return k
}

// repeated returns the keys that occur more than once, each with the value 0. Most tables have
// few, and sorting finds them in a fraction of the memory that a map of all the keys would take.
func repeated(keys []uint64) map[uint64]int32 {
	sorted, found := slices.Clone(keys), map[uint64]int32{}
	slices.Sort(sorted)
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			found[sorted[i]] = 0
		}
	}
	return found
}

func (s *Set) allColumns() []int {
	columns := make([]int, s.Inputs())
	for j := range columns {
		columns[j] = j
	}
	return columns
}

// hashInputs hashes some columns of a table, or whole images.
func (s *Set) hashInputs(columns, precise []int) []uint64 {
	n, hashes := s.Inputs(), make([]uint64, len(s.Labels))
	if s.Image != (Shape{}) {
		cores.Each(len(hashes), n, func(i int) { hashes[i] = s.hashImage(i, n) })
		return hashes
	}
	levels, inFull := make([][]uint64, n), make([]bool, n)
	for j, c := range s.Columns {
		levels[j], inFull[j] = hashWords(c.Levels), slices.Contains(precise, j)
	}
	_ = cores.Rows(len(hashes), n, func(lo, hi int) error { // nothing here fails
		row := make([]float64, n)
		for i := lo; i < hi; i++ {
			s.Row(row, i)
			var h uint64
			for _, j := range columns {
				x := row[j]
				cell := bitsOf(x, inFull[j])
				if len(levels[j]) > 0 && x >= 0 && x < float64(len(levels[j])) {
					cell = levels[j][int(x)]
				} else if slices.Contains(s.Columns[j].Marks, x) {
					cell = missingBits
				}
				h = mix(h, cell)
			}
			hashes[i] = h
		}
		return nil
	})
	return hashes
}

// hashImage mixes in eight pixels at a time. Those of a Matrix that is being evaluated may be Values.
func (s *Set) hashImage(i, n int) (h uint64) {
	var pixels []uint8
	if s.Pixels != nil {
		pixels = s.Pixels[i*n:][:n]
	}
	for j := len(pixels); j < n; j++ {
		pixels = append(pixels, uint8(s.At(i, j)))
	}
	for some := range slices.Chunk(pixels, 8) {
		var word uint64
		for _, p := range some {
			word = word<<8 | uint64(p)
		}
		h = mix(h, word)
	}
	return h
}

// preciseColumns returns the columns that are held in full, if it takes those to tell the rows
// apart. Otherwise float32 does, which more ways of saving a row leave as it was.
func (s *Set) preciseColumns() (columns []int) {
	for j := range s.Exact {
		if s.isExact(j) {
			columns = append(columns, j)
		}
	}
	if columns == nil {
		return nil
	}
	_, rounded := numbered(s.hashInputs(s.allColumns(), nil))
	_, inFull := numbered(s.hashInputs(s.allColumns(), columns))
	if 10*len(rounded) >= 9*len(inFull) {
		return nil
	}
	return columns
}

// numbered numbers the distinct keys in their order of appearance. It returns each key's number, and how many
// have each.
func numbered(keys []uint64) (numbers, counts []int32) {
	numbers = make([]int32, len(keys))
	found, number := map[uint64]int32{}, int32(0)
	for i, key := range keys {
		if i == 0 || key != keys[i-1] { // a sparse column has long runs
			var known bool
			number, known = found[key]
			if !known {
				number = int32(len(counts))
				found[key], counts = number, append(counts, 0)
			}
		}
		numbers[i] = number
		counts[number]++
	}
	return numbers, counts
}

func keysAt(keys []uint64, rows []int32) []uint64 {
	picked := make([]uint64, len(rows))
	for i, row := range rows {
		picked[i] = keys[row]
	}
	return picked
}

// content is what a set's rows have in common with each other, whatever its split.
type content struct {
	rowKeys
	rare   []bool   // chance would hardly give another row these inputs
	copies []uint64 // a key that the row shares with those that repeat it more than chance explains, or 0
}

// lastContent is that of the set that was asked last, since the runs of a study follow one another.
var lastContent struct {
	sync.Mutex
	digest string
	*content
}

// contentOf returns the content of a set with the given digest, which may be empty.
func (s *Set) contentOf(digest string) *content {
	if s.altered {
		digest = ""
	}
	lastContent.Lock()
	defer lastContent.Unlock()
	if digest == "" || digest != lastContent.digest {
		c := &content{rowKeys: s.keys(s.preciseColumns())}
		s.findCopies(c)
		lastContent.digest, lastContent.content = digest, c
	}
	return lastContent.content
}
