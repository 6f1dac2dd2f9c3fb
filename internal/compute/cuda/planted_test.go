//go:build linux && (amd64 || arm64)

package cuda

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/computetest"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
	"github.com/hybridnet-go/lab/internal/compute/cuda/kernels"
	"github.com/hybridnet-go/lab/internal/compute/cuda/standin"
)

// The suite is run in other processes with faults planted in the kernels and in the device, and must find each.
func TestSuiteFindsPlantedFaults(t *testing.T) {
	standin.Value(t, "cards")
	source := kernels.Source()
	for right, wrong := range map[string]string{
		"a.x(i, j) * a.y(0, i)":                         "a.x(i, j) * a.y(0, i / 2)",
		"a.dst(i, j) = a.value":                         "a.dst(i, j + 1) = a.value",
		"sums[warp][lane] = sum;\n    __syncthreads();": "sums[warp][lane] = sum;",
		"if (lane == 0) a.dst(0, i) = sum;":             "if (lane == 0) a.dst(0, i) = sum + 0 * a.x(i + 1000, 0);",
		"if (lane == 0) a.totals(0, total) += sum;":     "if (lane == 0) a.totals(0, total) = sum;",
		"int other = 1; other < SHARES":                 "int other = 2; other < SHARES",
		"a.clock->tick();":                              "{}",
	} {
		if strings.Count(source, right) != 1 {
			t.Fatalf("the kernels no longer have %q once", right)
		}
		source = strings.Replace(source, right, wrong, 1)
	}
	faulty := standin.Folder(t, source)
	for _, c := range []struct{ fault, test, plant, finding string }{
		{"none", "Multiply", "nothing", ""},
		{"a wrong index", "ScaleRows", "nothing", ", want "},
		{"a write one past the end", "Fill", "nothing", "is no result|, want "},
		{"a read far past the end", "DotRows", "nothing", "SIGSEGV|, want "},
		{"a missing barrier", "SumColumns", "nothing", ", want "},
		{"a total overwritten", "Loss,_squared", "nothing", ", want "},
		{"terms left out of a narrow product", "Product", "nothing", ", want "},
		{"a lost tick", "recorded_steps_are_replayed", "nothing", "did not start with row"},
		{"a missing synchronise", "Multiply", "synchronise", "is no result|, want "},
		{"a call from a thread with no context", "Multiply", "context", "error 201"},
	} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^TestWithPlantedFault$/^"+c.test+"$", "-test.v")
		cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+faulty, plantSetting+"="+c.plant)
		said, err := cmd.CombinedOutput()
		found := err != nil && regexp.MustCompile(c.finding).Match(said)
		if c.finding == "" {
			found = err == nil && strings.Contains(string(said), "--- PASS: TestWithPlantedFault/"+c.test)
		}
		if !found {
			t.Errorf("with the fault %q the suite ended with %v:\n%.1000s", c.fault, err, said)
		}
	}
}

const plantSetting = "HYBRIDNET_TEST_PLANT"

// forgetful is a driver with one call left out.
type forgetful struct {
	driver.Driver
	omits string
}

func (f forgetful) Synchronize(s driver.Stream) error {
	if f.omits == "synchronise" {
		return nil
	}
	return f.Driver.Synchronize(s)
}

func (f forgetful) SetCurrent(c driver.Context) error {
	if f.omits == "context" {
		c = 0
	}
	return f.Driver.SetCurrent(c)
}

func TestWithPlantedFault(t *testing.T) {
	plant := os.Getenv(plantSetting)
	if plant == "" {
		t.Skip("TestSuiteFindsPlantedFaults runs this")
	}
	computetest.Run(t, func() compute.Device {
		d := open(t, compute.Float32)
		d.lib.Driver = forgetful{d.lib.Driver, plant}
		return d
	})
}
