package hybridnet_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

// meaningful are the absurd values that do mean something, such as "never" or "all the rows".
var meaningful = strings.Fields(`Run.Epochs=1000000000 Run.Batch=1000000000 Run.Patience=1000000000
	Nystrom.Refresh=1000000000 Nystrom.Redraw=1000000000 Conv.Stride=1000000000 Pool.Stride=1000000000
	Split.Test=-1 Split.Validation=-1 Polynomial.Offset=-1
	Split.PerClass=1000000000 Split.PerClass=9223372036854775807`)

// This finds new fields itself, in the types that TestEveryFieldIsInTheKey must know.
func TestEveryAbsurdNumberIsRefusedBeforeMemoryIsTaken(t *testing.T) {
	for _, setting := range append(slices.Clone(settings), datasets.Split{Source: datasets.Titanic}) {
		kind := reflect.TypeOf(setting)
		if strings.HasSuffix(kind.PkgPath(), "_test") {
			continue // a user's own fields are the user's to check
		}
		if kind.Kind() != reflect.Struct {
			continue
		}
		for field := range kind.Fields() {
			base := setting
			if in := changes[kind.Name()+"."+field.Name].in; in != nil {
				base = in
			}
			for _, value := range map[reflect.Kind][]any{
				reflect.Int:     {-1, math.MinInt, 1_000_000_000, math.MaxInt},
				reflect.Float64: {-1.0, math.NaN(), math.Inf(1), math.Inf(-1), 1e300},
			}[field.Type.Kind()] {
				name := fmt.Sprintf("%s.%s=%v", kind.Name(), field.Name, value)
				t.Run(name, func(t *testing.T) {
					absurd := reflect.New(kind).Elem()
					absurd.Set(reflect.ValueOf(base))
					absurd.FieldByIndex(field.Index).Set(reflect.ValueOf(value))
					steps, err := firstStep(t, runWith(absurd.Interface()))
					switch {
					case slices.Contains(meaningful, name):
						if steps == 0 {
							t.Error("it is refused: ", err)
						}
					case steps > 0 || err == nil:
						t.Errorf("it trains, and ends with %v", err)
					case !strings.Contains(err.Error(), field.Name) && !strings.Contains(err.Error(), "("+kind.Name()+")"):
						t.Error("the error names neither the field nor the layer: ", err)
					}
				})
			}
		}
	}
}

// firstStep fits r for at most a step, in little memory.
func firstStep(t *testing.T, r hn.Run) (steps int, err error) {
	var before, after runtime.MemStats
	device := newSpy(t)
	device.capacity = 8 << 30
	runtime.ReadMemStats(&before)
	_, err = interrupt(t, hn.Fitter{}, r, device, 1)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > 32<<20 {
		t.Errorf("%d bytes were taken", taken)
	}
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	return device.steps, err
}
