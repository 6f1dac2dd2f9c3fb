// Package cpuonly is imported by a package's tests, to keep their runs on the CPU where
// there is a GPU: they expect its name and its bits. A test that wants a GPU asks for it.
package cpuonly

import (
	"os"

	"github.com/hybridnet-go/lab/internal/compute/device"
)

func init() {
	_ = os.Setenv(device.Setting, "cpu") // the name is valid
}
