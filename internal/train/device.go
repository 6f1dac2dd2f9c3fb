package train

import (
	"errors"
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/device"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// OffTheCard is the advice for a GPU that has run out of memory.
const OffTheCard = "end what else nvidia-smi shows on the card, or set " + device.Setting + "=cpu"

// WorthGPU reports whether so many multiply-adds take a processor longer than a GPU takes to start.
func WorthGPU(work float64) bool { return work >= 5e10 || Testing.NothingIsSmall }

// worthLaunching reports whether they take it longer than a GPU takes over the smallest step.
func worthLaunching(work float64) bool { return work >= 5e6 || Testing.NothingIsSmall }

// open moves the fit to a device. It comes before anything is put on the one that it has.
func (f *Fit) open(choice device.Choice) error {
	d, note, err := choice.Open(f.Threads, f.Precision)
	if err != nil {
		return err
	}
	if f.Device != nil {
		f.Device.Close()
	}
	f.Device = d
	if Testing.WrapDevice != nil {
		f.Device = Testing.WrapDevice(d)
	}
	if note != "" {
		f.Observer.Note(note)
	}
	return nil
}

// preferGPU moves the fit to a GPU, if the setting leaves that open and the recipe is worth one.
func (f *Fit) preferGPU() error {
	if !f.Devices.GPU || !f.Devices.CPU {
		return nil
	}
	step := f.stepWork(f.Layers)
	all := step * float64(f.batches()) * float64(f.mostEpochs())
	if !(worthLaunching(step) && WorthGPU(all)) && !WorthGPU(f.solvingWork()+f.machineWork()) {
		return nil
	}
	return f.open(f.Devices)
}

// stepWork estimates the multiply-adds of a training step with the given layers.
func (f *Fit) stepWork(layers []Layer) float64 {
	const passes = 3 // forward, and back to both the inputs and the weights
	var row float64
	shape := f.inputShape()
	for _, layer := range layers {
		l := layer.Settings.Build(shape, random.Scope{})
		row += float64(nn.Landmarks(l)) * float64(shape.Values())
		shape = nn.ShapeOf(l)
		for _, t := range l.Tensors() {
			row += float64(t.Rows) * float64(t.Cols) * float64(shape.Pixels())
		}
	}
	return passes * row * float64(f.batch())
}

// Close frees the device and passes on its notes. It returns err, with advice if the device caused it.
func (f *Fit) Close(err error) error {
	traits := f.Device.Traits()
	for _, note := range traits.Notes {
		f.Observer.Note(note)
	}
	if traits.Remote && f.Net != nil {
		f.noteHostLayers()
	}
	f.Device.Close()
	if errors.Is(err, compute.ErrMemory) {
		return fmt.Errorf("%w; lower Run.Batch from %d or the layers' sizes (Units, Features, Landmarks, Filters), %s",
			err, f.Batch, OffTheCard)
	}
	return err
}

func (f *Fit) noteHostLayers() {
	for i, level := range f.Net.Stack {
		if nn.OnHost(level.Layer) {
			f.Observer.Note(fmt.Sprintf("The Go code of %s runs on the host, "+
				"so the GPU waits while its rows go there and back. The CPU may be faster.", f.Net.Layers[i].Name(i)))
		}
	}
}

// precisionNotes is for a run that asked for more speed than its device has.
func (f *Fit) precisionNotes() []string {
	if f.Precision == f.Device.Traits().Precision {
		return nil
	}
	return []string{fmt.Sprintf("It was trained in float32, because %s has no %s arithmetic.", f.Device.Name(), f.Precision)}
}
