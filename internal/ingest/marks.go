package ingest

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"sort"
	"strconv"

	"github.com/hybridnet-go/lab/internal/data"
	"github.com/hybridnet-go/lab/internal/table"
)

var nines = regexp.MustCompile(`^(-9|-?99+(\.9+)?)$`)

// isPlaceholder reports whether loggers and surveys write a number for a missing one: it is all nines, or the end of a type's range.
func isPlaceholder(x float64) bool {
	ends := []float32{math.MinInt16, math.MinInt16 + 1, math.MaxInt16, math.MaxUint16, math.MinInt32, math.MaxInt32, math.MaxUint32}
	return slices.Contains(ends, float32(x)) || math.Abs(x) >= 1e20 || nines.MatchString(strconv.FormatFloat(x, 'f', -1, 32))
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

// marksIn returns the numbers at a column's ends that stand for a missing value. They are placeholders or repeated
// negative whole numbers, and lie apart from all the rest. A zero or a cap is therefore never one.
func marksIn(c *table.Column) []float64 {
	const most, repeated, varied = 3, 3, 10
	negative := func(x float64) bool { return x < 0 && x == math.Trunc(x) }
	if !negative(c.Low) && !isPlaceholder(c.Low) && !isPlaceholder(c.High) {
		return nil
	}
	all := sortedValues(c)
	values := slices.Compact(slices.Clone(all))
	likely := func(x float64) bool {
		first, _ := slices.BinarySearch(all, x)
		rows := sort.Search(len(all)-first, func(i int) bool { return all[first+i] > x })
		if c.Target && (x == 99 || !isPlaceholder(x) && 4*rows > len(all)) { // a class, or an outcome such as a lost stake
			return false
		}
		return isPlaceholder(x) || negative(x) && rows >= repeated && len(values) > varied
	}
	low, high := 0, len(values) // the rest is values[low:high]
	for low < most && high-low > 2 && likely(values[low]) {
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

// blank makes a column's marks missing, and says so.
func blank(set *data.Set, c *table.Column, marks []float64) {
	for _, mark := range marks {
		rows := c.Blank(mark)
		if rows == nil { // it is the one before, to a float32
			continue
		}
		note(set, "in %q, %v is taken for missing in %s, the first being %s; if it is a real value, name the column in File.Numbers",
			c.Name, float32(mark), plural(len(rows), "row"), c.Where(rows[0]))
	}
}

// absurdTarget names one of up to five values that lie far beyond all the others. How far
// they must lie grows with the tail that the others have, so that an honest long one passes.
func absurdTarget(c *table.Column) string {
	const most, enough = 5, 20
	distances := slices.Compact(sortedValues(c))
	if len(distances) < enough {
		return ""
	}
	middle := distances[len(distances)/2]
	for i, y := range distances {
		distances[i] = math.Abs(y - middle)
	}
	slices.Sort(distances)
	n := len(distances)
	usual := distances[n*9/10-1]
	for i := max(n-most, n*9/10); i < n; i++ {
		next := distances[i-1]
		limit := next * max(20, 10*next/usual)
		beyond := func(y float64) bool { return math.Abs(y-middle) > limit }
		far := slices.DeleteFunc(slices.Clone(c.Exact), func(y float64) bool { return !beyond(y) })
		if len(far) > 0 && len(far) <= most {
			return fmt.Sprintf("%s: the target %q is %v, but the others lie within %.4g of %.10g",
				c.Where(slices.IndexFunc(c.Exact, beyond)), c.Name, far[0], next, middle)
		}
	}
	return ""
}
