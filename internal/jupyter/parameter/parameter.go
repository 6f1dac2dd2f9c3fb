// Package parameter carries the values of a notebook's parameters from the command
// line to its cells, which are other processes, through the environment.
package parameter

import (
	"fmt"
	"go/token"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Variable returns the name of the environment variable that sets a parameter.
func Variable(name string) string { return "HYBRIDNET_PARAM_" + name }

// Check checks a declaration.
func Check[T comparable](name string, preset T, allowed []T) error {
	if !token.IsIdentifier(name) && !token.IsKeyword(name) {
		return fmt.Errorf("a parameter cannot be named %q: use letters, digits and _, and start with a letter", name)
	}
	if len(allowed) > 0 && !slices.Contains(allowed, preset) {
		return fmt.Errorf("the default of the parameter %s is %#v, which is not among %s: list it there too",
			name, preset, list(allowed))
	}
	return nil
}

// Parse returns the value that text gives a parameter, whose kind is string,
// int, float64 or bool. If any values are allowed, it must be one of them.
func Parse[T comparable](name, text string, allowed []T) (value T, err error) {
	var want string
	switch v := reflect.ValueOf(&value).Elem(); v.Kind() {
	case reflect.String:
		v.SetString(text)
	case reflect.Bool:
		b, err := strconv.ParseBool(text)
		v.SetBool(b)
		if err != nil {
			want = "true or false"
		}
	case reflect.Int:
		n, err := strconv.Atoi(text)
		v.SetInt(int64(n))
		if err != nil {
			want = "a whole number"
		}
	default:
		x, err := strconv.ParseFloat(text, 64)
		v.SetFloat(x)
		if err != nil || math.IsNaN(x) {
			want = "a number"
		}
	}
	if len(allowed) > 0 && (want != "" || !slices.Contains(allowed, value)) {
		want = list(allowed)
	}
	if want != "" {
		return value, fmt.Errorf("the parameter %s is set to %q, and must be %s", name, text, want)
	}
	return value, nil
}

func list[T any](values []T) string {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = fmt.Sprintf("%#v", v)
	}
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// VectorVariable is set for a report that takes figures as PDF too. Other notebooks are spared their size and time.
const VectorVariable = "HYBRIDNET_VECTOR_FIGURES"
