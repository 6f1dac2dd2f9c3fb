package describe

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
)

// Options returns a short, distinct label for each of the values that a setting may take.
// A struct is called by its type and the fields in which it differs from the others, but for
// those left at zero: "SGD, rate 0.1".
func Options(options []any) []string {
	var runs []hybridnet.Run
	all := make([][]setting, len(options))
	for i, o := range options {
		var w walker
		switch o := o.(type) {
		case hybridnet.Run:
			runs = append(runs, o)
		case hybridnet.Net:
			w.net(o, nil)
		default:
			if v, _, isLeaf := leaf(reflect.ValueOf(o), 0); !isLeaf && v.Kind() == reflect.Struct {
				w.value("", "", "", v, 0)
			}
		}
		all[i] = w.list
	}
	if len(runs) == len(options) {
		return Labels(runs)
	}
	differs := differing(all)
	labels := make([]string, len(options))
	for i, o := range options {
		labels[i] = Value(o)
		if all[i] != nil {
			kind, given := all[i][0], slices.DeleteFunc(slices.Clone(all[i]),
				func(s setting) bool { return s.value == "0" })
			labels[i] = differences(given, kind.value, func(p place) bool { return p == kind.place || differs(p) })
		}
		if x, ok := o.(float64); ok {
			labels[i] = Number(x, 12)
		}
		labels[i] = Line(strings.TrimSpace(labels[i]))
	}
	return distinct(labels)
}

// differing returns whether the lists have more than one value at a place.
func differing(all [][]setting) func(place) bool {
	values := map[place][]string{}
	for _, s := range slices.Concat(all...) {
		if !slices.Contains(values[s.place], s.value) {
			values[s.place] = append(values[s.place], s.value)
		}
	}
	return func(p place) bool { return len(values[p]) > 1 }
}

// distinct numbers the labels that repeat an earlier one.
func distinct(labels []string) []string {
	seen := map[string]int{}
	for i, label := range labels {
		seen[label]++
		if seen[label] > 1 {
			labels[i] += fmt.Sprintf(" (%d)", seen[label])
		}
	}
	return labels
}
