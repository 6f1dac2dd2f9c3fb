package train

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// A Solved head has no dense output layer. Its last layer passes the features on as
// they are, and a Solution, which the stage's solver finds, turns them into its outputs.
type Solved interface {
	Head
	// Open makes a solution again from its Facts' State, and its tensors by their own names.
	// They come from a file, so it must check that they fit each other and so many features.
	Open(state json.RawMessage, tensors safetensors.Source, features int) (Solution, error)
}

// A Solution is a function of the features that has been fitted whole, such as a Gaussian process.
type Solution interface {
	// Outputs sets dst to the head's outputs for the rows of x, which are on d. If only those
	// that the head's Predict reads are wanted, it may leave the others at zero.
	Outputs(ctx context.Context, d compute.Device, dst []float32, x compute.Matrix, predictOnly bool) error
}

// Facts are what a model's record holds of a solution.
type Facts struct {
	Description string          `json:"description"`         // of what was chosen and learned, for a summary
	HeldRows    int             `json:"held_rows,omitempty"` // how many of the data's rows its tensors hold
	State       json.RawMessage `json:"state,omitempty"`     // the head's own

	// Shapes are those of its tensors. SetSolution fills them in.
	Shapes map[string]safetensors.Shape `json:"shapes"`
}

// solved is a solution, with all that the model is to keep of it.
type solved struct {
	Solution
	facts   *Facts
	tensors safetensors.Map
	heldOut []float32
}

// SetSolution gives a Solved head its solution. If that has learned from the validation
// rows too, heldOut has their outputs from before it did; otherwise it is nil.
func (f *Fit) SetSolution(s Solution, facts Facts, tensors safetensors.Map, heldOut []float32) {
	facts.Shapes = map[string]safetensors.Shape{}
	for name, t := range tensors {
		facts.Shapes[name] = safetensors.Shape{Rows: t.Rows, Cols: t.Cols, Ints: t.Ints != nil}
	}
	f.solved = solved{s, &facts, tensors, heldOut}
}

// Outputs returns the head's outputs for the feed's n rows from first on.
func (f *Fit) Outputs(ctx context.Context, first, n int) ([]float32, error) {
	if f.solved.Solution == nil {
		return f.Feed.Apply(ctx, f.Inference, first, n)
	}
	width := f.Head.Outputs()
	outputs := make([]float32, n*width)
	var failure error
	err := f.Feed.Chunks(ctx, first, first+n, func(at int, x compute.Matrix) {
		if failure == nil {
			dst := outputs[(at-first)*width:][:x.Rows*width]
			failure = f.solved.Outputs(ctx, f.Device, dst, f.Inference.Forward(x), false)
		}
	})
	return outputs, cmp.Or(err, failure)
}

// ValidationOutputs returns the head's outputs for the validation rows, from weights that have not learned from them.
func (f *Fit) ValidationOutputs(ctx context.Context) ([]float32, error) {
	if f.solved.heldOut != nil {
		return f.solved.heldOut, nil
	}
	return f.Outputs(ctx, len(f.Set.Train), len(f.Set.Validation))
}
