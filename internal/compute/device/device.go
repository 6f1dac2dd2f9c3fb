// Package device opens the device that a user's setting names.
package device

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/cuda"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
)

// Setting names the variable that stands in for an empty Fitter.Device.
const Setting = "HYBRIDNET_DEVICE"

// Choice is a checked setting.
type Choice struct {
	CPU, GPU bool // which it allows
	ordinal  int  // of the GPU; -1 for any
	source   string
}

// Parse takes a Fitter's Device.
func Parse(name string) (Choice, error) {
	source := "Fitter.Device"
	if name == "" {
		name, source = os.Getenv(Setting), Setting
	}
	c := Choice{ordinal: -1, source: fmt.Sprintf("%s is %q", source, name)}
	number, numbered := strings.CutPrefix(name, "cuda:")
	ordinal, err := strconv.ParseUint(number, 10, 16)
	switch {
	case name == "" || name == "auto":
		c.CPU, c.GPU = true, true
	case name == "cpu":
		c.CPU = true
	case name == "cuda":
		c.GPU = true
	case numbered && err == nil:
		c.GPU, c.ordinal = true, int(ordinal)
	default:
		return c, fmt.Errorf(`%s; use "auto", "cpu", "cuda", or a GPU by its number, as in "cuda:0"`, c.source)
	}
	_, err = cuda.GraphsOff() // or a slip there would pass for a GPU that does not work
	return c, err
}

// Open returns the first GPU that is allowed and works, or else the CPU if that is
// allowed. If it has passed over a GPU for the CPU, the note says why.
func (c Choice) Open(threads int, precision compute.Precision) (d compute.Device, note string, err error) {
	if c.GPU {
		d, err = c.firstGPU(precision)
		if err == nil {
			return d, "", nil
		}
		if !c.CPU {
			return nil, "", fmt.Errorf(`%s, but %w. With "auto" the CPU is used instead`, c.source, err)
		}
		if !errors.Is(err, driver.ErrAbsent) {
			note = fmt.Sprintf("The CPU was used, because %v. %s=cpu stops this note.", err, Setting)
		}
	}
	processor, err := cpu.Open(threads)
	if err != nil {
		return nil, "", err
	}
	processor.Allow(precision)
	return processor, note, nil
}

func (c Choice) firstGPU(precision compute.Precision) (compute.Device, error) {
	ordinals, err := c.ordinals()
	for _, ordinal := range ordinals {
		d, failure := cuda.Open(ordinal, precision)
		if failure == nil {
			return d, nil
		}
		if err == nil {
			err = failure
		}
	}
	return nil, err
}

func (c Choice) ordinals() (all []int, err error) {
	if c.ordinal >= 0 {
		return []int{c.ordinal}, nil
	}
	cards, err := cuda.Cards()
	for _, card := range cards {
		all = append(all, card.Ordinal)
	}
	return all, err
}

// GPUs lists, as "cuda:N", the usable GPUs that a Fitter's Device allows.
// It is empty if runs with that setting train on the CPU, or not at all.
func GPUs(setting string) (names []string) {
	c, err := Parse(setting)
	if err != nil || !c.GPU {
		return nil
	}
	ordinals, _ := c.ordinals() // a fit will say what is wrong
	for _, ordinal := range ordinals {
		if d, err := cuda.Open(ordinal, compute.Float32); err == nil {
			d.Close()
			names = append(names, fmt.Sprint("cuda:", ordinal))
		}
	}
	return names
}
