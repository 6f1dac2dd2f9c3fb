package hybridnet

import (
	"fmt"
	"math"
	"reflect"
)

// maxSize keeps products of sizes within an int. Memory is the real limit.
const maxSize = 1 << 30

func checkSize(field string, n int) error {
	if n < 0 || n > maxSize {
		return fmt.Errorf("%s is %d; give a number from 1 to 2³⁰, or 0 for the default", field, n)
	}
	return nil
}

// checkPositive accepts 0 and the positive numbers that a float32 can hold.
func checkPositive(field string, x float64) error {
	if x == 0 || x >= math.SmallestNonzeroFloat32 && x <= math.MaxFloat32 {
		return nil
	}
	return fmt.Errorf("%s is %v; give a positive number that fits a float32, or leave it at 0", field, x)
}

func checkFraction(field string, x float64) error {
	if x >= 0 && float32(x) < 1 {
		return nil
	}
	return fmt.Errorf("%s is %v; give a number that is at least 0 and under 1", field, x)
}

// byValue returns what an interface holds a pointer to, if that is a T as well.
// Go lets &Dense{} stand for Dense{}, and the two must be one run.
func byValue[T any](v T) T {
	p := reflect.ValueOf(v)
	if p.Kind() != reflect.Pointer {
		return v
	}
	if p.IsNil() {
		var none T
		return none
	}
	if value, ok := reflect.TypeAssert[T](p.Elem()); ok {
		return value
	}
	return v
}
