// Package describe puts runs, models and numbers into words, for figures,
// tables and progress lines.
//
// Settings are read by reflection, so a new layer, trainer or field shows up
// without a change here.
package describe

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
)

// maxDepth ends the descent into a user's value that points to itself.
const maxDepth = 10

// Value writes a layer, trainer or other setting much as it is written in Go,
// without package names and zero fields: RFF{Kernel: RBF{Gamma: 0.5}, Features: 64}.
func Value(v any) string { return literal(reflect.ValueOf(v), 0) }

func literal(v reflect.Value, depth int) string {
	v, text, ok := leaf(v, depth)
	if ok {
		return text
	}
	var parts []string
	if v.Kind() != reflect.Struct {
		for i := range v.Len() {
			parts = append(parts, literal(v.Index(i), depth+1))
		}
		return list(v, strings.Join(parts, ", "))
	}
	for name, field := range fields(v) {
		switch {
		case field.IsZero():
		case isFormula(name, field):
			parts = append(parts, name+": "+strconv.Quote(field.String()))
		default:
			parts = append(parts, name+": "+literal(field, depth+1))
		}
	}
	return v.Type().Name() + "{" + strings.Join(parts, ", ") + "}"
}

// list encloses a slice's contents. A named one has its name, by which alone a Sum differs from a Product.
func list(v reflect.Value, contents string) string {
	if v.Type().Name() == "" {
		return "[" + contents + "]"
	}
	return v.Type().Name() + "{" + contents + "}"
}

// isFormula reports whether a field is the text of a layer, kernel or loss.
func isFormula(name string, field reflect.Value) bool {
	return name == "Expr" && field.Kind() == reflect.String
}

// leaf follows pointers and interfaces. It returns the text of a value that
// has no parts worth listing, or else the struct or short list that it found.
func leaf(v reflect.Value, depth int) (_ reflect.Value, text string, ok bool) {
	for ; ; v = v.Elem() {
		indirect := v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface
		if !v.IsValid() || indirect && v.IsNil() {
			return v, "none", true
		}
		if v.Kind() == reflect.Interface {
			continue
		}
		switch x := v.Interface().(type) {
		case datasets.Source:
			return v, x.String(), true
		case mat.Matrix:
			r, c := x.Dims()
			return v, fmt.Sprintf("%d×%d matrix", r, c), true
		}
		if !indirect {
			break
		}
	}
	switch v.Kind() {
	case reflect.Struct:
		return v, "…", depth > maxDepth
	case reflect.Slice, reflect.Array:
		text = Plural(v.Len(), "value")
		if v.Type().Name() != "" {
			text = list(v, text)
		}
		return v, text, v.Len() > 8 || depth > maxDepth
	case reflect.Float32, reflect.Float64:
		return v, Number(v.Float(), 4), true
	case reflect.Map:
		if v.Len() > 8 || depth > maxDepth {
			return v, Plural(v.Len(), "value"), true
		}
		var pairs []string
		for key, value := range v.Seq2() {
			pairs = append(pairs, literal(key, depth+1)+": "+literal(value, depth+1))
		}
		slices.Sort(pairs)
		return v, "{" + strings.Join(pairs, ", ") + "}", true
	case reflect.Func, reflect.Chan:
		return v, v.Kind().String(), true
	}
	text = fmt.Sprint(v.Interface())
	if text == "" {
		text = "none"
	}
	return v, text, true
}

// fields yields a struct's exported fields.
func fields(v reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for i := range v.NumField() {
			if f := v.Type().Field(i); f.IsExported() && !yield(f.Name, v.Field(i)) {
				return
			}
		}
	}
}
