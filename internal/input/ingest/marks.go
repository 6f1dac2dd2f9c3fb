package ingest

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// varied is how many different numbers show a column's range.
const varied = 10

var (
	nines    = regexp.MustCompile(`^(-9|-?(9+[6-9]|77+|88+)(\.9+)?)$`)
	typeEnds = []float32{
		math.MinInt16, math.MinInt16 + 1, math.MaxInt16, math.MaxUint16, math.MinInt32, math.MaxInt32, math.MaxUint32,
	}
)

// isPlaceholder reports whether loggers and surveys write a number for a missing one, as they do 999, 998,
// 888 and the end of a type's range.
func isPlaceholder(x float64) bool {
	return slices.Contains(typeEnds, float32(x)) || math.Abs(x) >= 1e20 ||
		nines.MatchString(strconv.FormatFloat(x, 'f', -1, 32))
}

// sortedValues returns the numbers that a column has, in order.
func sortedValues(c *table.Column) []float64 {
	values := make([]float64, 0, c.Rows()-c.Missing)
	for row := range c.Rows() {
		if x := c.Value(row); !math.IsNaN(x) {
			values = append(values, x)
		}
	}
	slices.Sort(values)
	return values
}

// rowsWith counts a number among sorted ones.
func rowsWith(sorted []float64, x float64) int {
	first, _ := slices.BinarySearch(sorted, x)
	after, _ := slices.BinarySearch(sorted, math.Nextafter(x, math.Inf(1)))
	return after - first
}

// marksIn returns the numbers at a column's ends that may stand for a missing value. They are placeholders or repeated
// negative whole numbers, and lie apart from all the rest. A zero or a cap is therefore never one.
func marksIn(c *table.Column) []float64 {
	const most, repeated = 4, 3
	negative := func(x float64) bool { return x < 0 && x == math.Trunc(x) }
	if !negative(c.Low) && !isPlaceholder(c.Low) && !isPlaceholder(c.High) {
		return nil
	}
	all := sortedValues(c)
	values := slices.Compact(slices.Clone(all))
	likely := func(x float64) bool {
		return isPlaceholder(x) || negative(x) && rowsWith(all, x) >= repeated && len(values) > varied
	}
	low, high := 0, len(values) // the rest is values[low:high]
	for low < most && high-low > 2 && values[low] < 0 && likely(values[low]) {
		low++
	}
	for len(values)-high < most && high-low > 2 && values[high-1] > 0 && likely(values[high-1]) {
		high--
	}
	apart := func(x float64) bool {
		rest := values[low:high]
		gap, span := max(rest[0]-x, x-rest[len(rest)-1]), rest[len(rest)-1]-rest[0]
		if x < 0 && rest[0] >= 0 && len(rest) >= varied { // the only negative numbers
			return isPlaceholder(x) && x < -9 || gap > min(rest[varied/2]-rest[0], 2*span)
		}
		if x > 0 && len(rest) < varied && span > float64(len(rest)) { // levels such as 6, 24 and 96, and no codes
			return x > 20*max(-rest[0], rest[len(rest)-1])
		}
		if x > 0 && len(rest) >= varied { // a long tail may well end in a cap of 99999
			span *= max(1, span/(2*(rest[len(rest)/2]-rest[0])))
		}
		return gap > 2*span
	}
	for {
		switch {
		case low > 0 && !apart(values[low-1]):
			low--
		case high < len(values) && !apart(values[high]):
			high++
		default:
			return slices.Concat(values[:low], values[high:])
		}
	}
}

// newMarks returns the marks of a later file's column, which may have few rows, by the range of the first file's.
// The later file's ordinary numbers widen that range, so 99 is real beside 85 and 120.
func newMarks(c *table.Column, low, high float64) []float64 {
	apart := func(x float64) bool {
		return max(low-x, x-high) > 2*(high-low) || x < 0 && x != -9 && low >= 0
	}
	if !apart(c.Low) && !apart(c.High) {
		return nil
	}
	own := marksIn(c)
	var suspects []float64
	for _, x := range slices.Compact(sortedValues(c)) {
		if isPlaceholder(x) || slices.Contains(own, x) {
			suspects = append(suspects, x)
		} else {
			low, high = min(low, x), max(high, x)
		}
	}
	return slices.DeleteFunc(suspects, func(x float64) bool { return !apart(x) })
}

// targetMarks is marksIn for a target, where a mark costs its rows. So it must be a number such as −999, or ten times
// the size of any other. One that is neither is real, but a rare placeholder or −1 is named in doubt.
func targetMarks(c *table.Column) (marks []float64, doubt string) {
	suspects, all := marksIn(c), sortedValues(c)
	isSuspect := func(y float64) bool { return slices.Contains(suspects, y) }
	rest := slices.DeleteFunc(slices.Compact(slices.Clone(all)), isSuspect)
	for _, y := range suspects {
		size, rows := max(-rest[0], rest[len(rest)-1], 10), rowsWith(all, y)
		usual := 4*rows > len(all)
		switch {
		case isPlaceholder(y) && (y <= -99 || y > 100*size), !usual && math.Abs(y) > 10*size:
			marks = append(marks, y)
		case !usual && len(rest) >= varied && (isPlaceholder(y) || y == -1):
			doubt = fmt.Sprintf("%s: the target %q is %v, as in %s, which may be real or mean missing: "+
				"the others are %.6g to %.6g",
				c.Where(slices.Index(c.Exact, y)), c.Name, y, plural(rows, "row"), rest[0], rest[len(rest)-1])
		}
	}
	return marks, doubt
}

// blank makes a column's marks missing, and says so.
func blank(set *data.Set, c *table.Column, marks []float64) {
	for _, mark := range marks {
		rows := c.Blank(mark)
		if rows == nil { // it is the one before, to a float32
			continue
		}
		note(set, "in %q, %v is taken for missing in %s, the first being %s; if it is a real value, "+
			"name the column in File.Numbers",
			c.Name, float32(mark), plural(len(rows), "row"), c.Where(rows[0]))
	}
}

// absurdTarget names one of a few values that lie far beyond all the others. How far
// they must lie grows with the tail that the others have, so that an honest long one passes.
func absurdTarget(c *table.Column) string {
	distances := slices.Compact(sortedValues(c))
	n := len(distances)
	if n < 3 {
		return ""
	}
	middle, few := distances[(n-1)/2], min(max(5, n/10), c.Rows()/10)
	for i, y := range distances {
		distances[i] = math.Abs(y - middle)
	}
	slices.Sort(distances)
	for i := max(n-few, 2); i < n; i++ {
		next, usual := distances[i-1], distances[i/2]
		limit := next * max(20, 4*next/usual)
		if distances[i] <= limit {
			continue
		}
		beyond := func(y float64) bool { return math.Abs(y-middle) > limit }
		far := slices.DeleteFunc(slices.Clone(c.Exact), func(y float64) bool { return !beyond(y) })
		if len(far) <= few {
			return fmt.Sprintf("%s: the target %q is %v, but apart from %s it lies within %.4g of %.10g",
				c.Where(slices.IndexFunc(c.Exact, beyond)), c.Name, far[0], plural(len(far), "row"), next, middle)
		}
	}
	return ""
}

// cleanTarget blanks a target's marks and returns them. A doubtful or absurd value is an error if it is
// strict, and else gets a note.
func cleanTarget(set *data.Set, c *table.Column, strict bool) ([]float64, error) {
	marks, doubt := targetMarks(c)
	blank(set, c, marks)
	doubt = cmp.Or(doubt, absurdTarget(c))
	if doubt != "" && strict {
		return nil, fmt.Errorf("%s; correct it, list it in File.Missing, or name the column in File.Numbers or "+
			"Categories to keep it", doubt)
	}
	if doubt != "" {
		note(set, "%s", doubt)
	}
	return marks, nil
}
