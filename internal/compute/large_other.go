//go:build !linux

package compute

// Large is make for what may be many megabytes.
func Large[T uint8 | float32 | float64](n int) []T { return make([]T, n) }
