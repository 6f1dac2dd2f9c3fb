package data

import (
	"cmp"
	"math"
	"slices"
)

// Equal rows are copies of one observation, or observations that are alike by chance, as most
// are in a table of few categories. What tells them apart is how crowded a row's surroundings
// are: where chance repeats a row, it also gives many that differ from it in a column or two.

const (
	rareChance  = 1e-3 // that a table of this size has a row again, below which it has not by chance
	fewPatterns = 10   // a table with fewer distinct rows is one of categories, however wide it is
	usual       = 0.7  // the share of the rows above which a value says nothing of a row
	manyRows    = 20   // more equal rows are one common case, if their targets differ or they are a quarter of all
)

// pattern is the rows that have the same inputs.
type pattern struct {
	row      int32 // the first
	rows     int32
	agreeing int32 // that have the target of the first
}

// findCopies fills in which rows are rare and which are copied. A copy may have another date, as it may
// another identifier.
func (s *Set) findCopies(c *content) {
	c.copies = make([]uint64, len(s.Labels))
	columns := s.allColumns()
	c.rare = s.findCopiesIn(c, columns, c.inputs)
	undated := slices.DeleteFunc(columns, func(j int) bool { return s.Columns != nil && s.Columns[j].Date })
	if len(undated) < s.Inputs() {
		s.findCopiesIn(c, undated, s.hashInputs(undated, c.precise))
	}
}

// findCopiesIn goes by some columns, whose hashes are given. A test set that the user names has no say.
func (s *Set) findCopiesIn(c *content, columns []int, hashes []uint64) (rare []bool) {
	rows := s.withoutGivenTest(s.Labelled())
	patterns, numbers := s.patternsOf(rows, hashes)
	repeats, regression := len(patterns) < len(rows), len(s.Targets) > 0
	chances := make([]float64, len(patterns))
	if repeats || regression { // a grid of measurements may not repeat, and yet be the next file's too
		chances = s.chances(patterns, columns, c.precise)
	}
	byInputs := unexplained(chances, func(i int) int32 { return patterns[i].rows })
	byTargets := byInputs
	isNumber := func(j int) bool { return s.Columns != nil && s.Columns[j].Levels == nil }
	if repeats && regression && len(patterns) > 2*manyRows && slices.ContainsFunc(columns, isNumber) {
		byTargets = s.unexplainedTargets(patterns, chances)
	}
	rare = make([]bool, len(s.Labels))
	for i, row := range rows {
		p := numbers[i]
		rare[row] = byInputs[p] || chances[p] < rareChance
		if byInputs[p] || byTargets[p] {
			c.copies[row] = hashes[row]
		}
	}
	return rare
}

// patternsOf returns the patterns of rows that have these hashes, and each row's index among them.
func (s *Set) patternsOf(rows []int32, hashes []uint64) (patterns []pattern, numbers []int32) {
	patterns, numbers = make([]pattern, 0, len(rows)), make([]int32, len(rows))
	counted := repeated(hashes) // the patterns up to that of a hash, once it has been met
	for i, row := range rows {
		count, repeats := counted[hashes[row]]
		if count == 0 {
			patterns = append(patterns, pattern{row: row})
			count = int32(len(patterns))
		}
		if repeats {
			counted[hashes[row]] = count
		}
		numbers[i] = count - 1
		p := &patterns[numbers[i]]
		p.rows++
		if s.sameTarget(row, p.row) {
			p.agreeing++
		}
	}
	return patterns, numbers
}

func (s *Set) sameTarget(a, b int32) bool {
	n := len(s.Targets)
	return s.Labels[a] == s.Labels[b] && slices.Equal(s.Y[int(a)*n:][:n], s.Y[int(b)*n:][:n])
}

// withoutGivenTest returns those of rows that a file does not itself put in the test set.
func (s *Set) withoutGivenTest(rows []int32) []int32 {
	if s.Parts == nil {
		return rows
	}
	rows, _ = partition(rows, func(i int) bool { return s.Parts[rows[i]] == Testing })
	return rows
}

// unexplainedTargets is the test of a regression's patterns whose rows all have one target too.
// That is how copies show in a table of only one or two numbers. Many equal rows are rather one case
// of a target that the inputs decide.
func (s *Set) unexplainedTargets(patterns []pattern, ofInputs []float64) []bool {
	targets := make([]uint64, len(patterns))
	for i, p := range patterns {
		for _, y := range s.TargetsOf([]int32{p.row}) {
			targets[i] = mix(targets[i], bitsOf(y, true))
		}
	}
	numbers, counts := numbered(targets)
	chances := make([]float64, len(patterns))
	for i := range chances {
		chances[i] = ofInputs[i] * float64(counts[numbers[i]]) / float64(len(patterns))
	}
	return unexplained(chances, func(i int) int32 {
		if p := patterns[i]; p.agreeing == p.rows && p.rows <= manyRows {
			return p.rows
		}
		return 1
	})
}

// unexplained reports which patterns have more rows than their chances explain. A pattern's own
// rows may show that. So may all the patterns of about its chance, if over twice as many
// of them repeat as should, by three deviations: each is then more likely a copy than not.
// And where most patterns are copied, so are the others that repeat.
func unexplained(chances []float64, rows func(pattern int) int32) []bool {
	band := func(chance float64) int {
		_, exponent := math.Frexp(max(chance, rareChance))
		return (1 - exponent) / 2
	}
	bands := band(0) + 1
	expected, observed := make([]float64, bands), make([]float64, bands)
	for i, chance := range chances {
		expected[band(chance)] += chance
		if rows(i) > 1 {
			observed[band(chance)]++
		}
	}
	copied, count := make([]bool, len(chances)), 0
	for i, chance := range chances {
		if repeats := rows(i) - 1; repeats > 0 {
			want := 2*expected[band(chance)] + 1
			many := chance < 0.25 && math.Pow(chance, float64(repeats)) < rareChance*rareChance*rareChance
			copied[i] = chance < rareChance || many || observed[band(chance)] > want+3*math.Sqrt(want)
		}
		if copied[i] {
			count++
		}
	}
	for i := 0; i < len(copied) && 2*count > len(copied); i++ {
		copied[i] = rows(i) > 1 && chances[i] < 1
	}
	return copied
}

// chances estimates, for each pattern, the chance that a table of this size has such a row.
func (s *Set) chances(patterns []pattern, columns, precise []int) []float64 {
	if len(patterns) < fewPatterns {
		return slices.Repeat([]float64{1}, len(patterns))
	}
	cellsOf := func(j int, of []pattern) []uint64 {
		cells, inFull := make([]uint64, len(of)), slices.Contains(precise, j)
		for i, p := range of {
			cells[i] = bitsOf(s.At(int(p.row), j), inFull)
		}
		return cells
	}
	chances := make([]float64, len(patterns))
	if order := columnOrder(patterns, columns, cellsOf); order != nil {
		chances = crowding(patterns, order, cellsOf)
	}
	var rows int32
	for _, p := range patterns {
		rows += p.rows
	}
	for i, p := range patterns {
		oneCase := p.rows > manyRows && (4*p.agreeing < 3*p.rows || 4*p.rows > rows)
		if oneCase || p.rows > 1 && s.blank(p.row, columns) {
			chances[i] = 1
		}
	}
	return chances
}

// columnReader returns the bits that some patterns have in a column.
type columnReader func(j int, of []pattern) []uint64

// columnOrder returns the columns from the least varied to the most, as a sample has them.
// It returns nil as soon as they are so varied that even their commonest values would never meet by chance.
func columnOrder(patterns []pattern, columns []int, cellsOf columnReader) []int {
	const sampled, never = 500, 1e-12
	sample := make([]pattern, min(len(patterns), sampled))
	for i := range sample {
		sample[i] = patterns[i*len(patterns)/len(sample)]
	}
	commonest, bound := map[int]float64{}, float64(len(patterns))
	for _, j := range columns {
		present := slices.DeleteFunc(cellsOf(j, sample), func(cell uint64) bool { return cell == missingBits })
		_, counts := numbered(present)
		others := len(present) - int(slices.Max(append(counts, 0))) // than the commonest value
		commonest[j] = 1 - float64(others)/float64(len(sample))
		if commonest[j] < usual {
			bound *= commonest[j]
		}
		if bound < never {
			return nil
		}
	}
	byVariety := func(a, b int) int { return cmp.Compare(commonest[b], commonest[a]) }
	return slices.SortedStableFunc(slices.Values(columns), byVariety)
}

// crowding returns how many distinct rows are to be expected at each pattern, and at most 1.
// It takes the columns one by one. While other patterns agree with this one so far, they are
// counted, so columns that depend on each other (one-hot ones, say) do not make a row seem rare.
// From there on the columns are taken for independent:
//
//	expected = max over j of  (patterns that agree up to column j) × ∏ over k > j of (share of its value in column k)
//
// Missing values come together, and so do usual ones, such as a one-hot column's zeros. They are no part of
// the product.
func crowding(patterns []pattern, order []int, cellsOf columnReader) []float64 {
	n := float64(len(patterns))
	expected, prefixes := slices.Repeat([]float64{n}, len(patterns)), make([]uint64, len(patterns))
	accompanied := make([]int32, len(patterns)) // those that another still agrees with
	for i := range accompanied {
		accompanied[i] = int32(i)
	}
	for _, j := range order {
		cells := cellsOf(j, patterns)
		value, withValue := numbered(cells)
		for i, cell := range cells {
			share := float64(withValue[value[i]]) / n
			if cell != missingBits && share < usual {
				expected[i] *= share
			}
			prefixes[i] = mix(prefixes[i], cell)
		}
		prefix, withPrefix := numbered(keysAt(prefixes, accompanied))
		still := accompanied[:0]
		for at, i := range accompanied {
			if agreeing := withPrefix[prefix[at]]; agreeing > 1 {
				expected[i], still = max(expected[i], float64(agreeing)), append(still, i)
			}
		}
		accompanied = still
	}
	for i := range expected {
		expected[i] = min(expected[i], 1)
	}
	return expected
}

// blank reports whether a row has nothing but zeros and missing values in the columns.
func (s *Set) blank(row int32, columns []int) bool {
	return !slices.ContainsFunc(columns, func(j int) bool { return bitsOf(s.At(int(row), j), true) > missingBits })
}
