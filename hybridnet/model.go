package hybridnet

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// Model is a trained network and the account of its training. Its fields are for
// reading: changing one changes nothing that its methods compute. The methods
// are safe for concurrent use.
type Model struct {
	Run    Run    // with the defaults filled in, and with what was chosen from the data
	Chosen string // says what that was, if the run named no Trainer
	Key    string // what the store knows the run by
	Parent *Model // the stage before, if any. That of a model from Load has no weights.

	History []Epoch // of this run's own stage
	Stop    Stop    // why training ended

	// Best is the index in History of the epoch whose weights were kept. It is -1 if
	// none finished, or if none beat the model that Continue or Retrain started from.
	Best int

	Validation, Test Score // of the weights that were kept
	Baseline         Score // on the test rows, of always giving the training rows' shares of the classes, or their mean

	ValidationBaseline Score // the same on the validation rows

	Layers  []LayerInfo       // of all the stages, and then the output layer
	Columns []datasets.Column // the inputs, in the order that Predict takes them; nil for images
	Image   datasets.Shape    // the size of an input image; zero for a table
	Classes []string          // the outputs, in the order that Predict gives them
	Targets []string          // the same of a regression

	// Positive is the one of two classes that average precision is of: the rarer, unless the data names one.
	Positive string

	Device    string   // what trained it
	FromStore bool     // this call did not train it
	Notes     []string // what its user should know, such as that it could not be stored

	core *core
}

// Epoch is one pass over the training rows. The training score is taken batch
// by batch as the weights change, with dropout on.
type Epoch struct {
	Train, Validation Score
	Time              time.Duration // validation included
}

// Stop is why training ended.
type Stop string

// The reasons to stop.
const (
	Completed   Stop = "all epochs done"
	Stalled     Stop = "no progress" // for Patience epochs
	Diverged    Stop = "diverged"
	Interrupted Stop = "interrupted" // or paused, or still under way elsewhere
)

// LayerInfo describes one of a model's layers.
type LayerInfo struct {
	Layer   Layer // with every value resolved, γ included
	Outputs int
	Image   datasets.Shape // of the outputs, if they are images of more than one pixel
	Stage   int            // that made it, from 1
	Frozen  bool           // in the last stage

	Tensors        []string // the names that Model.Tensor takes
	Learned, Fixed int      // how many numbers those hold, of each sort

	// Spread is, for a kernel layer, the median over its inputs of what its kernel
	// takes (for RBF, γ‖x−y‖²), before and after training. A layer below can rescale
	// the inputs, so γ sets only the first of these.
	Spread [2]float64
}

// core is the part of a model that its user cannot change.
type core struct {
	record
	run     Run
	layers  []LayerInfo
	tensors tensorSource // nil for an earlier stage read from a file

	device string // the Fitter's

	mu        sync.Mutex
	predictor *predictor // on the CPU, made at the first prediction there
}

// tensorSource returns the named tensor, which must not be changed.
type tensorSource func(name string) (safetensors.Tensor, error)

var errNoWeights = errors.New("the model has no weights; only one that Fit or Load returned has, " +
	"an unfinished one from the store has none, and a file keeps none for the stages before its last")

func (m *Model) check() error {
	if m == nil {
		return errors.New("hybridnet: the model is nil; look at the error that Fit or Load returned with it")
	}
	if m.core == nil || m.core.tensors == nil {
		return fmt.Errorf("hybridnet: %w", errNoWeights)
	}
	return nil
}

// layer checks a layer's number, and turns Output into one.
func (m *Model) layer(i int) (int, error) {
	if err := m.check(); err != nil {
		return 0, err
	}
	last := len(m.core.layers) - 1
	if i == Output {
		return last, nil
	}
	if i < 0 || i > last {
		return 0, fmt.Errorf("hybridnet: there is no layer %d; the layers are 0 to %d, "+
			"and hybridnet.Output also names the last", i, last)
	}
	return i, nil
}

// Tensor returns a copy of one of a layer's matrices, such as its "weights",
// "frequencies" or "landmarks". Each layer's documentation names its own, and so does [LayerInfo].
func (m *Model) Tensor(layer int, name string) (*mat.Dense, error) {
	layer, err := m.layer(layer)
	if err != nil {
		return nil, err
	}
	if l := m.core.layers[layer]; !slices.Contains(l.Tensors, name) {
		return nil, fmt.Errorf("hybridnet: layer %d (%s) has no tensor %q; it has %q", layer, kindOf(l.Layer),
			name, l.Tensors)
	}
	t, err := m.core.tensors(tensorName(layer, name))
	if err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	return denseOf(t), nil
}

func tensorName(layer int, name string) string { return fmt.Sprintf("layers.%d.%s", layer, name) }

func denseOf(t safetensors.Tensor) *mat.Dense { return mat.NewDense(t.Rows, t.Cols, t.Float64s()) }
