package hybridnet

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/nn/probe"
	"github.com/hybridnet-go/lab/kernels"
)

// Register lets runs with your own kernel or [Function] be stored, saved and
// loaded. Give any value of its type, and a label such as "cauchy/v1". Do so before
// Fit or Load, in an init function; a label names one type, the last to be given it. A run with code that is
// not registered trains every time, and its model says why.
//
// The label and the value's fields go into the run's key, but code cannot be
// hashed. So a model keeps what the code gave on a few probe inputs: if that has
// changed, Fit trains again and Load refuses. An edit that the probes miss is not
// noticed. Change the label whenever you change the code.
func Register(label string, own any) error {
	switch v := own.(type) {
	case kernels.Kernel:
		own = byValue(v)
		if codec.Knows(own) {
			return fmt.Errorf("hybridnet: %T is built in, and needs no label", own)
		}
	case Function:
		own = byValue(v)
	default:
		return notOwn(own)
	}
	if own == nil || label == "" {
		return errors.New(`hybridnet: Register needs a value that is not nil, and a label such as "cauchy/v1"`)
	}
	codec.Register(label, own)
	return nil
}

func notOwn(v any) error {
	return fmt.Errorf("hybridnet: a %T is neither a kernels.Kernel nor a hybridnet.Function; "+
		"compare its methods with theirs", v)
}

// Check tries your own kernel or [Function] on random rows of the given width, and
// says what is wrong and where. It compares gradients with finite differences, and
// a kernel with its mirror image and with the mean over its frequencies. A formula is only read.
func Check(own any, inputs int) (err error) {
	if inputs < 1 || inputs > 1<<20 {
		return fmt.Errorf("hybridnet: Check cannot try rows of %d inputs; a few are enough", inputs)
	}
	switch v := byValue(own).(type) {
	case nil:
		return errors.New("hybridnet: Check needs a kernel or a Function that is not nil")
	case Formula:
		err = checkFormula(v, inputs)
	case Custom:
		return Check(v.Function, inputs)
	case kernels.Kernel:
		err = checkKernel(v, inputs)
	case Function:
		err = probe.CheckLayer(Custom{v}.spec(inputs))
	default:
		return notOwn(own)
	}
	if err == nil {
		err = probe.CheckMethods(reflect.TypeOf(own))
	}
	if err != nil {
		return fmt.Errorf("hybridnet: %T: %w", own, err)
	}
	return nil
}

// checkFormula reads a formula for so many inputs. Its gradients are automatic, and need no trying.
func checkFormula(f Formula, inputs int) error {
	if _, err := f.resolve(); err != nil {
		return err
	}
	return nn.Check(f.build(nn.Flat(inputs), random.Scope{}))
}

// checkKernel checks a kernel's settings, and tries any of the user's code that it is or holds.
func checkKernel(k kernels.Kernel, inputs int) error {
	form, err := kernel.Of(k)
	if err == nil {
		err = form.Fits(inputs)
	}
	for _, own := range form.OwnCode() {
		err = cmp.Or(err, probe.CheckKernel(own, inputs))
	}
	return err
}

// fingerprint returns what the user's code within a layer gives on probe inputs.
func fingerprint(l Layer, inputs int) (values []canon.Number) {
	for _, part := range within(l) {
		run := part.traits().fingerprint
		if run != nil {
			values = append(values, run(inputs)...)
		}
		for _, own := range kernelOf(part).OwnCode() {
			values = append(values, probe.Kernel(own, inputs)...)
		}
	}
	return values
}
