package ingest

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// A column of any name is an identifier if it makes many small groups of rows that are far more alike than chance.
const (
	leastGroups     = 20
	leastAlike      = 0.75 // the share of rows that are nearer to one of their own group than to one of the next
	comparisons     = 1000
	comparedColumns = 100 // of a wider table; of the others, only words may be an identifier
)

// withoutIdentifier looks for an identifier by its content, among the inputs and the columns that are left out.
// It returns the inputs that remain. An input is given up only if it has far more values than rows to a value,
// unlike a variety or a year, and the user has not said how the rows are split.
func (r *reading) withoutIdentifier(inputs []input) []input {
	if r.time != nil || r.Height > 0 {
		return inputs
	}
	var owner *table.Column
	var most [][]int
	for j, c := range r.table.Columns {
		if j >= comparedColumns && !c.Text || !r.mayIdentify(c) {
			continue
		}
		// A measurement that is constant for each owner makes such groups too, but no more of them.
		groups := smallGroups(c)
		finer := len(groups) > len(most) || len(groups) == len(most) && owner != nil && c.Text && !owner.Text
		if finer && r.alike(groups, c, inputs) {
			owner, most = c, groups
		}
	}
	if owner == nil {
		return inputs
	}
	at := slices.IndexFunc(inputs, func(in input) bool { return in.Column == owner })
	meanSize := len(slices.Concat(most...)) / len(most)
	switch {
	case at < 0:
		r.keepIdentifier(owner)
	case r.group != nil:
	case 4*meanSize > len(most) || r.TestPath != "" || r.set.Parts != nil:
		note(r.set, "%q is an input, and the rows that share a value of it are alike; "+
			"if the model is to predict for new values of it, name it in File.Group", owner.Name)
	default:
		r.keepIdentifier(owner)
		r.decide(owner, data.Ignored, "an identifier, since the rows that share it are alike")
		r.set.Columns = slices.Delete(r.set.Columns, at, at+1)
		inputs = slices.Delete(inputs, at, at+1)
	}
	return inputs
}

// mayIdentify reports whether a column has words or whole numbers, and neither its name nor a setting gives it another use.
func (r *reading) mayIdentify(c *table.Column) bool {
	switch {
	case c.Target, c == r.part, c == r.weight, c.Declared && c.Text, categoryName.MatchString(c.Name):
		return false
	case r.namedAs[c] != "":
		return r.namedAs[c] == data.Ignored
	}
	measured := func(column data.Column) bool {
		return column.Name == c.Name && (column.Date || column.Notation.Unit != "")
	}
	return c.Text || isWhole(c) && !slices.ContainsFunc(r.set.Columns, measured)
}

func isWhole(c *table.Column) bool {
	for row := range c.Rows() {
		x := c.Value(row)
		if x != math.Trunc(x) && !math.IsNaN(x) {
			return false
		}
	}
	return true
}

// smallGroups returns the rows of each of a column's values that repeats, in the order of the values.
// It returns nil unless those groups are many and small, and have half the rows.
func smallGroups(c *table.Column) (groups [][]int) {
	value := c.Value
	if c.Text {
		_, codes := levelsOf(c)
		value = func(row int) float64 { return float64(input{Column: c, codes: codes}.value(row)) }
	}
	byValue := map[float64][]int{}
	largest := min(c.Rows()/4, 10*int(math.Sqrt(float64(c.Rows()))))
	for row := range c.Rows() {
		x := value(row)
		if math.IsNaN(x) {
			continue
		}
		rows := byValue[x]
		if len(rows) >= largest {
			return nil
		}
		byValue[x] = append(rows, row)
	}
	grouped := 0
	for _, x := range slices.Sorted(maps.Keys(byValue)) {
		rows := byValue[x]
		if len(rows) > 1 {
			groups, grouped = append(groups, rows), grouped+len(rows)
		}
	}
	n := len(groups)
	if n < leastGroups || grouped > 2*n*n || 2*grouped < c.Rows() {
		return nil
	}
	return groups
}

// alike reports whether the rows of a column's groups are nearer to one another, in the other inputs and the target,
// than to the rows of the next group. Those are about as near if the column is a quantity on which the others depend.
func (r *reading) alike(groups [][]int, c *table.Column, inputs []input) bool {
	others := slices.DeleteFunc(slices.Clone(inputs), func(in input) bool { return in.Column == c })
	others = others[:min(len(others), comparedColumns)]
	draw, nearer := random.New(0, "identifier"), 0
	for range comparisons {
		at := draw.IntN(len(groups) - 1)
		own, next := groups[at], groups[at+1]
		first := draw.IntN(len(own))
		second := (first + 1 + draw.IntN(len(own)-1)) % len(own)
		rows := comparison{own[first], own[second], next[draw.IntN(len(next))], draw.IntN(r.table.Rows)}
		if !r.tied(rows.row, rows.mate, others) && r.votes(rows, others) > 0 {
			nearer++
		}
	}
	return nearer >= leastAlike*comparisons
}

// tied reports whether two rows share a known identifier or are copies, which keeps them together anyway.
func (r *reading) tied(a, b int, inputs []input) bool {
	shared := func(id data.Identifier) bool { return id.Keys[a] == id.Keys[b] && id.Keys[a] != 0 }
	differs := func(in input) bool { return cmp.Compare(in.value(a), in.value(b)) != 0 }
	return slices.ContainsFunc(r.set.Identifiers, shared) || !slices.ContainsFunc(inputs, differs)
}

// comparison is a row, another of its group, one of the next group, and one drawn from all.
type comparison struct{ row, mate, neighbour, stranger int }

// votes sums the votes of some inputs and of the first target.
func (r *reading) votes(rows comparison, inputs []input) (sum int) {
	for _, in := range inputs {
		sum += rows.vote(func(row int) float64 { return float64(in.value(row)) }, in.Text)
	}
	if targets := len(r.set.Targets); targets > 0 {
		return sum + rows.vote(func(row int) float64 { return r.set.Y[row*targets] }, false)
	}
	return sum + rows.vote(func(row int) float64 { return float64(r.set.Labels[row]) }, true)
}

// vote is 1 if the mate is nearer than the neighbour in one column, and −1 if it is further.
// It is 0 if a value is missing, or if they differ by little beside the stranger's distance.
func (c comparison) vote(value func(row int) float64, category bool) int {
	distance := func(other int) float64 {
		d := math.Abs(value(c.row) - value(other))
		if category {
			return min(d, 1)
		}
		return d
	}
	lead := distance(c.neighbour) - distance(c.mate)
	if math.Abs(lead) > distance(c.stranger)/5 {
		return cmp.Compare(lead, 0)
	}
	return 0
}
