//go:build !linux

package cpu

// Capacity is a guess on this system.
func (d *Device) Capacity() int64 { return assumedCapacity }
