package cuda

import (
	"fmt"
	"sync"

	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
	"github.com/hybridnet-go/lab/internal/compute/cuda/kernels"
)

// card is what a process's devices on one GPU share. Starting one takes a large
// part of a second, so it is never closed.
type card struct {
	driver.Card
	lib       *driver.Library
	blas      *driver.BLAS
	context   driver.Context
	functions []driver.Function // as in entries

	// quiet is held through a capture, and by whatever may wait for the whole card, which would spoil one.
	quiet sync.Mutex
}

func (c *card) String() string { return fmt.Sprintf("cuda:%d (%s)", c.Ordinal, c.Name) }

var started struct {
	sync.Mutex
	cards map[driver.Card]*card
}

// Cards describes the machine's GPUs, and starts none. The error wraps [driver.ErrAbsent] if it has none.
func Cards() ([]driver.Card, error) {
	_, all, err := look()
	return all, err
}

func look() (*driver.Library, []driver.Card, error) {
	lib, err := driver.Open()
	if err != nil {
		return nil, nil, err
	}
	all, err := lib.Cards()
	return lib, all, err
}

func openCard(ordinal int) (*card, error) {
	lib, all, err := look()
	if err != nil {
		return nil, err
	}
	if ordinal >= len(all) {
		return nil, fmt.Errorf("there is no cuda:%d; the last GPU here is cuda:%d", ordinal, len(all)-1)
	}
	started.Lock()
	defer started.Unlock()
	if c := started.cards[all[ordinal]]; c != nil {
		return c, nil
	}
	c := &card{Card: all[ordinal], lib: lib}
	if err := c.start(); driver.OutOfMemory(err) {
		return nil, fmt.Errorf("%v cannot be used: its memory is full; nvidia-smi shows what has it", c)
	} else if err != nil {
		return nil, fmt.Errorf("%v cannot be used: %w", c, err)
	}
	if started.cards == nil {
		started.cards = map[driver.Card]*card{}
	}
	started.cards[c.Card] = c
	return c, nil
}

func (c *card) start() (err error) {
	if c.Capability < kernels.Capability {
		return fmt.Errorf("it is too old, with compute capability %.1f where %.1f is needed", float64(c.Capability)/10,
			kernels.Capability/10.0)
	}
	c.blas, err = c.lib.FindBLAS(c.Card)
	if err != nil {
		return err
	}
	c.context, err = c.lib.Retain(c.Ordinal)
	if err != nil {
		return err
	}
	return c.with(func() error {
		module, err := c.lib.Load(kernels.PTX)
		if err != nil {
			return fmt.Errorf("the driver cannot compile the kernels: %w", err)
		}
		c.functions = make([]driver.Function, len(entries))
		for i, e := range entries {
			c.functions[i], err = c.lib.Function(module, e.name)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Libraries says what the device works through.
func (d *Device) Libraries() string {
	return fmt.Sprintf("a driver for CUDA %v, through %s; cuBLAS %s (%s)", d.lib.Version, d.lib.Name(),
		d.blas.Version, d.blas.Path)
}
