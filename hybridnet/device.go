package hybridnet

import (
	"fmt"
	"os"
	"strings"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

const deviceSetting = "HYBRIDNET_DEVICE"

// openDevice is a variable so that tests can have a device with little memory.
var openDevice = func(f Fitter) (compute.Device, error) {
	name, setting := f.Device, "Fitter.Device"
	if name == "" {
		name, setting = os.Getenv(deviceSetting), deviceSetting
	}
	switch {
	case name == "" || name == "auto" || name == "cpu":
		return cpu.Open(f.Threads)
	case name == "cuda" || strings.HasPrefix(name, "cuda:"):
		return nil, fmt.Errorf("%s is %q, but this version trains only on the CPU; use \"auto\" or \"cpu\"", setting, name)
	}
	return nil, fmt.Errorf("%s is %q; use \"auto\" or \"cpu\"", setting, name)
}
