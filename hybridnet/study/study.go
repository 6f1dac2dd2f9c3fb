package study

import (
	"fmt"
	"reflect"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/search"
)

// Study is a [Grid] or a [Search].
type Study interface {
	course() (*search.Course, error)
}

// runFunc returns a study's function as package search calls it.
func runFunc(f func(*Trial) hybridnet.Run) func(*search.Trial) hybridnet.Run {
	return func(t *search.Trial) hybridnet.Run { return f((*Trial)(t)) }
}

func errNoFunction(kind string) error {
	return fmt.Errorf("%s.Run is nil; give it a func(t *study.Trial) hybridnet.Run", kind)
}

// isNil reports whether an interface is nil, or holds a nil pointer.
func isNil(v any) bool {
	p := reflect.ValueOf(v)
	return v == nil || p.Kind() == reflect.Pointer && p.IsNil()
}
