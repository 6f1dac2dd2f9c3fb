package ingest

import (
	"fmt"
	"hash/fnv"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hybridnet-go/lab/internal/data"
	"github.com/hybridnet-go/lab/internal/table"
)

// likelihood is how sure a column's name is to be an identifier's.
type likelihood int

const (
	no likelihood = iota
	perhaps
	surely
)

const owners = `patient|subject|participant|customer|user|sample|record|case|row|serial`

var (
	sureName     = regexp.MustCompile(`(?i:(^|[^\pL])(id|uuid|guid|qid|identifier|mrn)$|^id[^\pL]|^(` + owners + `)id$|^unnamed: 0$|^row.?names$)|\p{Ll}(Id|ID)$`)
	possibleName = regexp.MustCompile(`(?i)^(index|idx|no\.?|nr\.?|#|(` + owners + `)(.?(no\.?|nr|num|number|code|#))?)$`)
	measurement  = regexp.MustCompile(`^-?[\d.,]+ ?[\pL°/]{1,6}$`)
	serialWord   = regexp.MustCompile(`^(\D+)\d+$`)
)

func identifierName(name string) likelihood {
	switch {
	case strings.HasPrefix(name, "column ") || strings.HasPrefix(name, "feature "): // the many that are made up
		return no
	case sureName.MatchString(name):
		return surely
	case possibleName.MatchString(name):
		return perhaps
	}
	return no
}

// identifier says what sort of name for a row or its owner a column is, if any. The
// set keeps those that a training row could share with another, to warn of that.
func (r *reading) identifier(c *table.Column, words []string, present int) string {
	const enough = 8 // rows, to tell that none repeats
	distinct := len(words)
	if !c.Text {
		if c.Exact == nil || slices.ContainsFunc(c.Exact, func(x float64) bool { return x != math.Trunc(x) && !math.IsNaN(x) }) {
			return ""
		}
		distinct = len(slices.Compact(slices.Sorted(slices.Values(c.Exact)))) - c.Missing // no NaN equals another
	}
	named, unique := identifierName(c.Name), distinct == present
	counts := !c.Text && unique && c.Min >= 0 && c.Min <= 1 && float64(c.Max)-float64(c.Min) < float64(present)
	switch {
	case c == r.table.Columns[0] && c.Nameless && !r.table.Unnamed && (unique || !c.Text):
		return "row names"
	case counts && (named != no || present >= enough && len(r.table.Columns) > len(r.targets)+1):
		return "row numbers"
	case named == surely, named == perhaps && distinct >= enough:
	case !c.Text:
		// A first column of large numbers that hardly repeat, as in the UCI repository's medical sets.
		if !c.Nameless || c.Min < 1000 || present < 50 || 10*distinct < 9*present || len(r.table.Columns) < 4 {
			return ""
		}
	case unique && present >= enough, distinct > manyLevels && 2*distinct > present:
		if isProse(words) {
			return "free text"
		} else if !slices.ContainsFunc(words, func(word string) bool { return !measurement.MatchString(word) }) {
			return fmt.Sprintf("numbers with units, such as %q; remove those", words[0])
		}
	case distinct > manyLevels && !c.Declared && isProse(words) && len(strings.Join(words, "")) > 50*distinct:
		return "free text"
	case distinct <= manyLevels || c.Declared || !isSerial(words):
		return ""
	}
	if !unique || r.TestPath != "" {
		r.set.Identifiers = append(r.set.Identifiers, data.Identifier{Name: c.Name, Keys: keysOf(c, r.table.Rows)})
	}
	if unique {
		return "an identifier"
	}
	return "an identifier that repeats"
}

func isProse(words []string) bool {
	words = words[:min(len(words), 100)]
	return strings.Count(strings.Join(words, ""), " ") >= 2*len(words)
}

// isSerial reports whether words are one prefix with a number, as P017.
func isSerial(words []string) bool {
	first := serialWord.FindStringSubmatch(words[0])
	return first != nil && !slices.ContainsFunc(words, func(word string) bool {
		digits, found := strings.CutPrefix(word, first[1])
		return !found || strings.Trim(digits, "0123456789") != ""
	})
}

// keysOf hashes a column's cells, a whole number alike whether it was read as one or as a word.
func keysOf(c *table.Column, rows int) []uint64 {
	ofNumber := func(x float64) uint64 { return math.Float64bits(x) + 1 }
	ofWords := make([]uint64, len(c.Words))
	for i, word := range c.Words {
		if n, err := strconv.ParseInt(word, 10, 53); err == nil {
			ofWords[i] = ofNumber(float64(n))
		} else if !table.IsMark(word, false) {
			h := fnv.New64a()
			_, _ = h.Write([]byte(word)) // a hash never fails
			ofWords[i] = h.Sum64()
		}
	}
	keys := make([]uint64, rows)
	for i := range keys {
		if c.Text && c.Word(i) >= 0 {
			keys[i] = ofWords[c.Word(i)]
		} else if !c.Text && !math.IsNaN(c.Exact[i]) {
			keys[i] = ofNumber(c.Exact[i])
		}
	}
	return keys
}
