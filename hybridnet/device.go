package hybridnet

import (
	"errors"
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/device"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Precision is what the factors of a training step's large products may be rounded
// to, for speed. The zero Precision is float32. Weights, sums, kernels' distances,
// validation and prediction are float32 in all.
type Precision string

// The lower precisions. They need a GPU of the Ampere generation or later, or for BF16 a
// processor with AVX-512's bf16 instructions; any other device computes in float32, and the model has a note
// that says so.
const (
	TF32 Precision = "tf32" // 11 significant bits
	BF16 Precision = "bf16" // 8
)

func (r *Run) resolvePrecision() error {
	if r.Precision != "" && r.Precision != TF32 && r.Precision != BF16 {
		return fmt.Errorf("Run.Precision is %q; use hybridnet.TF32 or BF16, or leave it out for float32", r.Precision)
	}
	return nil
}

// wrapDevice lets tests watch and disturb the devices that train.
var wrapDevice = func(d compute.Device) compute.Device { return d }

// openDevice gives the stage the device that it starts on. Under auto that is the CPU, until preferGPU knows better.
func (s *stage) openDevice() error {
	choice, err := device.Parse(s.Device)
	if err != nil {
		return err
	}
	choice.GPU = !choice.CPU
	return s.open(choice)
}

func (s *stage) open(choice device.Choice) error {
	d, note, err := choice.Open(s.Threads, compute.Precision(s.run.Precision))
	if err != nil {
		return err
	}
	if s.d != nil {
		s.d.Close()
	}
	s.d = wrapDevice(d)
	if note != "" {
		s.note("%s", note)
	}
	return nil
}

// preferGPU moves the stage to a GPU, if the setting leaves that open and the planned layers are worth one.
// It comes before anything is put on the device.
func (s *stage) preferGPU() error {
	choice, err := device.Parse(s.Device)
	if err != nil || !choice.GPU || !choice.CPU {
		return err
	}
	step := s.stepWork()
	all := step * float64(s.batches()) * float64(s.mostEpochs())
	if step < worthLaunching || all < worthGPU {
		return nil
	}
	return s.open(choice)
}

// rowWork estimates the multiply-adds that take one row through the planned layers.
func (s *stage) rowWork(plan []planned) (work float64) {
	shape := inputShape(s.set.Schema, s.pre)
	for _, p := range plan {
		l := p.Layer.build(shape, p.scope)
		work += float64(nn.Landmarks(l)) * float64(shape.Values())
		shape = nn.ShapeOf(l)
		for _, t := range l.Tensors() {
			work += float64(t.Rows) * float64(t.Cols) * float64(shape.Pixels())
		}
	}
	return work
}

const offTheCard = "end what else nvidia-smi shows on the card, or set " + device.Setting + "=cpu"

// closeDevice takes its notes, and adds advice to an error that it caused.
func (s *stage) closeDevice(err error) error {
	traits := s.d.Traits()
	for _, note := range traits.Notes {
		s.note("%s", note)
	}
	for i := 0; traits.Remote && s.net != nil && i < len(s.net.stack); i++ {
		if nn.OnHost(s.net.stack[i].Layer) {
			s.note("The Go code of %s runs on the host, so the GPU waits while its rows go there and back. "+
				"The CPU may be faster.", nameOf("layer", i, s.net.layers[i].Layer))
		}
	}
	s.d.Close()
	if errors.Is(err, compute.ErrMemory) {
		return fmt.Errorf("%w; lower Run.Batch from %d or the layers' sizes (Units, Features, Landmarks, Filters), %s",
			err, s.run.Batch, offTheCard)
	}
	return err
}

// precisionNotes is for a run that asked for more speed than its device has.
func (s *stage) precisionNotes() []string {
	if compute.Precision(s.run.Precision) == s.d.Traits().Precision {
		return nil
	}
	return []string{
		fmt.Sprintf("It was trained in float32, because %s has no %s arithmetic.", s.d.Name(), s.run.Precision),
	}
}

// Tests lower these.
var (
	// worthGPU is how many multiply-adds take a processor about as long as a GPU takes to start.
	worthGPU = 5e10
	// worthLaunching is how many take it about as long as a GPU takes over the smallest step.
	worthLaunching = 5e6
)

// predictionGPU returns the GPU to predict so many rows on, or nil for the CPU.
func (c *core) predictionGPU(rows int) (compute.Device, error) {
	choice, err := device.Parse(c.device)
	var work float64
	for _, l := range c.layers {
		work += float64(rows) * float64(l.Learned+l.Fixed)
	}
	if err != nil || !choice.GPU || choice.CPU && work < worthGPU {
		return nil, err
	}
	d, _, err := choice.Open(0, compute.Float32)
	if err != nil || !d.Traits().Remote {
		return nil, err
	}
	return d, nil
}
