package cpu

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Capacity is the machine's memory, or the container's limit if that is less.
func (d *Device) Capacity() int64 {
	total := int64(assumedCapacity)
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) == nil {
		total = int64(info.Totalram) * int64(info.Unit)
	}
	text, _ := os.ReadFile("/sys/fs/cgroup/memory.max") // absent, or "max", where there is no limit
	if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
		total = min(total, limit)
	}
	return total
}
