package tpe

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Dim is one setting: a range of numbers, or a choice.
type Dim struct {
	Name      string
	Low, High float64
	Log       bool
	Whole     bool
	Choices   []string
}

// Value is a number, or a choice's index and label.
type Value struct {
	X      float64
	Choice string
}

// Point is a trial's values by name. Trials need not have the same names.
type Point map[string]Value

// Value returns the value that is the number, or has the index, x.
func (d Dim) Value(x float64) Value {
	if d.Choices != nil {
		return Value{x, d.Choices[int(x)]}
	}
	return Value{X: x}
}

// Between returns the value that lies a share of the way from Low to High, on d's scale.
//
// It is rounded to about four digits. So a value as it is printed is the very value, and
// machines whose exponentials differ in the last bit all but surely agree on it.
func (d Dim) Between(share float64) float64 {
	size := d.High - d.Low
	x := d.Low + share*size
	switch {
	case share <= 0 || size == 0:
		return d.Low
	case share >= 1:
		return d.High
	case d.Log:
		x = math.Exp(math.Log(d.Low) + share*(math.Log(d.High)-math.Log(d.Low)))
		size = min(size, x)
	}
	if d.Whole {
		return math.Round(x) + 0 // never −0
	}
	power := int(math.Floor(math.Log10(size)+1e-9)) - 3
	text := strconv.FormatFloat(math.Round(x/math.Pow10(power)), 'f', 0, 64) + "e" + strconv.Itoa(power)
	if rounded, err := strconv.ParseFloat(text, 64); err == nil {
		x = rounded + 0
	}
	return min(max(x, d.Low), d.High)
}

// Share is the inverse of Between.
func (d Dim) Share(x float64) float64 {
	if d.Log {
		return (math.Log(x) - math.Log(d.Low)) / (math.Log(d.High) - math.Log(d.Low))
	}
	return (x - d.Low) / (d.High - d.Low)
}

// cells is how many values a dimension has, or 0 for a continuum. Each has an equal part of the unit interval.
func (d Dim) cells() float64 {
	switch {
	case d.Choices != nil:
		return float64(len(d.Choices))
	case d.Whole || d.Low == d.High:
		return d.High - d.Low + 1
	}
	return 0
}

// at returns the number or index at u in the unit interval.
func (d Dim) at(u float64) float64 {
	if n := d.cells(); n > 0 {
		return d.Low + min(math.Floor(u*n), n-1)
	}
	return d.Between(u)
}

// place returns where in the unit interval a point lies, if it has a value that d could take.
func (d Dim) place(p Point) (u float64, ok bool) {
	v, ok := p[d.Name]
	if d.Choices != nil {
		i := slices.Index(d.Choices, v.Choice)
		return (float64(i) + 0.5) / d.cells(), ok && i >= 0
	}
	if !ok || v.Choice != "" || v.X < d.Low || v.X > d.High {
		return 0, false
	}
	if n := d.cells(); n > 0 {
		return (v.X - d.Low + 0.5) / n, true
	}
	return d.Share(v.X), true
}

// dimKey is a Dim that can be compared. One name may have other ranges in other branches.
type dimKey struct {
	name       string
	low, high  float64
	log, whole bool
	choices    string
}

func (d Dim) key() dimKey {
	return dimKey{d.Name, d.Low, d.High, d.Log, d.Whole, strings.Join(d.Choices, "\n")}
}
