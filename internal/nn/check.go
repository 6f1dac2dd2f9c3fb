package nn

import (
	"fmt"
	"math"
	"reflect"
)

// maxSize keeps products of sizes within an int. Memory is the real limit.
const maxSize = 1 << 30

// Absent reports whether x is nil, or holds a nil pointer.
func Absent(x any) bool {
	v := reflect.ValueOf(x)
	return x == nil || v.Kind() == reflect.Pointer && v.IsNil()
}

// Finite reports whether x is neither infinite nor NaN.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// CheckSize accepts a count, or 0 for its default.
func CheckSize(field string, n int) error {
	if n < 0 || n > maxSize {
		return fmt.Errorf("%s is %d; give a number from 1 to 2³⁰, or 0 for the default", field, n)
	}
	return nil
}

// CheckPositive accepts 0 and the positive numbers that a float32 can hold.
func CheckPositive(field string, x float64) error {
	if x == 0 || x >= math.SmallestNonzeroFloat32 && x <= math.MaxFloat32 {
		return nil
	}
	return fmt.Errorf("%s is %v; give a positive number that fits a float32, or leave it at 0", field, x)
}

// CheckFraction accepts a number in [0, 1).
func CheckFraction(field string, x float64) error {
	if x >= 0 && float32(x) < 1 {
		return nil
	}
	return fmt.Errorf("%s is %v; give a number that is at least 0 and under 1", field, x)
}
