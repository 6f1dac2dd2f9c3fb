package ingest

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// likelihood is how sure a column's name is to be an identifier's.
type likelihood int

const (
	no      likelihood = iota
	counter            // as "No", which is also nitric oxide
	perhaps            // as "subject", which may be a school's
	surely
)

const enough = 8 // values, to tell a name from a category or a count

const owners = `patient|subject|participant|person|animal|speaker|customer|client|user|sample|record|case|serial`

var (
	sureName = regexp.MustCompile(`(?i:(^|[^\pL])(id|uuid|guid|qid|pid|identifier|mrn)$|^id[^\pL]|^(` + owners +
		`).?(id|no\.?|nb?r|num|number|code|#)$|^(patient|participant|unnamed: 0|row.?(names|id))$)|\p{Ll}(Id|ID)$`)
	ownerName   = regexp.MustCompile(`(?i)^(` + owners + `)$`)
	ownerPrefix = regexp.MustCompile(`(?i)^(` + owners + `)`)
	counterName = regexp.MustCompile(
		`(?i)^(row.?)?(index|idx|(s[lr]?\W*)?no\.?|nr\.?|num|number|#|row|obs|observation|seq|rank|order|\.\.\.1)$`)
	categoryName = regexp.MustCompile(
		`(?i)categor|type|zip|post.?code|postal|gender|status|` +
			`(^|[^\pL])(cat|sex|kind|region|country|product|brand)([^\pL]|id$|$)`)
	serialWord = regexp.MustCompile(`^(\D+)\d+$`)
)

func identifierName(name string) likelihood {
	switch {
	case strings.HasPrefix(name, "column ") || strings.HasPrefix(name, "feature "): // the many that are made up
	case categoryName.MatchString(name):
	case sureName.MatchString(name):
		return surely
	case ownerName.MatchString(name):
		return perhaps
	case counterName.MatchString(name):
		return counter
	}
	return no
}

// identifier says what sort of name for a row or its owner a column is, if any.
// The set keeps the identifiers, whose rows a split holds together.
func (r *reading) identifier(c *table.Column, words []string, present int) string {
	distinct := len(words)
	if !c.Text {
		if c.Exact == nil || !isWhole(c) {
			return ""
		}
		distinct = len(slices.Compact(slices.Sorted(slices.Values(c.Exact)))) - c.Missing // no NaN equals another
	}
	named, unique := identifierName(c.Name), distinct == present
	counts := !c.Text && unique && c.Min >= 0 && c.Min <= 1 && float64(c.Max)-float64(c.Min) < float64(present)
	// A dose or a day may count too, so a count needs more than its values to be left out.
	suspect := counts && present >= enough && len(r.table.Columns) > len(r.targets)+1
	guessed := c.Text && !c.Declared && distinct > manyLevels && !categoryName.MatchString(c.Name)
	switch {
	case c == r.table.Columns[0] && c.Nameless && !r.table.Unnamed && (unique || !c.Text):
		return "row names"
	case distinct <= 2 && !unique && !ownerPrefix.MatchString(c.Name): // a flag or a category, as has_id is
		return ""
	case counts && named != surely && (named != no || suspect && c.Nameless):
		return "row numbers"
	case suspect && named == no && r.sortedByClass():
		return "row numbers, it seems, which give away the class in a file that is sorted by it"
	case namesOwners(named, distinct, words): // this and the other empty cases are identifiers
	case named == counter && !c.Text && distinct >= enough && slices.IsSorted(c.Exact):
	case !c.Text:
		// A first column of large numbers that hardly repeat, as in the UCI repository's medical sets.
		if !c.Nameless || c.Min < 1000 || present < 50 || 10*distinct < 9*present || len(r.table.Columns) < 4 {
			return ""
		}
	case distinct >= enough && isProse(words) && (unique || guessed && (2*distinct > present || areLong(words))):
		return "free text"
	case unique && present >= enough, guessed && (2*distinct > present || isSerial(words)):
	default:
		return ""
	}
	if !counts || r.TestPath == "" { // two files may each count from 1
		r.keepIdentifier(c)
	}
	if unique {
		return "an identifier"
	}
	return "an identifier that repeats"
}

func (r *reading) keepIdentifier(c *table.Column) {
	id := data.Identifier{Name: c.Name, Keys: keysOf(c, r.table.Rows), Ignored: r.namedAs[c] == data.Ignored}
	r.set.Identifiers = append(r.set.Identifiers, id)
}

// sortedByClass reports whether each class's rows come together, so that a row's number gives its class away.
func (r *reading) sortedByClass() bool {
	return len(slices.Compact(slices.Clone(r.set.Labels))) == len(r.set.Classes)
}

// namesOwners reports whether a column's name and its distinct values are those of an identifier.
func namesOwners(named likelihood, distinct int, words []string) bool {
	return named == surely || named == perhaps && (distinct >= enough || len(words) > 0 && isSerial(words))
}

func areLong(words []string) bool { return len(strings.Join(words, "")) > 50*len(words) }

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
		if n, err := strconv.ParseInt(word, 10, 53); err == nil && strconv.FormatInt(n, 10) == word {
			ofWords[i] = ofNumber(float64(n))
		} else if !c.IsMark(word) {
			ofWords[i] = data.HashWord(word)
		}
	}
	keys := make([]uint64, rows)
	for i := range keys {
		if c.Text && c.Word(i) >= 0 {
			keys[i] = ofWords[c.Word(i)]
		} else if !c.Text && !math.IsNaN(c.Value(i)) {
			keys[i] = ofNumber(c.Value(i))
		}
	}
	return keys
}
