package train

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// A Solved head has no dense output layer. Its last layer passes the features on as
// they are, and a Solution, which the stage's solver finds, turns them into its outputs.
type Solved interface {
	Head
	// Open makes a solution again from its Facts' State, and its tensors by their own names.
	// They come from a file, so it must check that they fit each other and their site.
	Open(state json.RawMessage, tensors safetensors.Source, site Site) (Solution, error)
}

// A Site is the place of a solution in a net.
type Site struct {
	Inputs, Features int // how many values the first layer takes, and the last gives
	Output           LayerSettings
}

// A Solution is a function of the features that has been fitted whole, such as a Gaussian process.
type Solution interface {
	// Outputs sets dst to the head's outputs for the rows of x, which are on d. If only those
	// that the head's Predict reads are wanted, it may leave the others at zero.
	Outputs(ctx context.Context, d compute.Device, dst []float32, x compute.Matrix, predictOnly bool) error
	// Expansions returns the function, in parts that each give some of the standardised targets or the
	// classes' means. A classifier has a link, which makes those logits.
	Expansions() ([]kernel.Expansion, *score.Link)
}

// A Widener is a solution whose deviations may also depend on the net's own inputs.
type Widener interface {
	Solution
	Widens() bool
	// Widen corrects the outputs for some rows, given what the first layer takes for them.
	Widen(ctx context.Context, outputs, inputs []float32) error
}

// Facts are what a model's record holds of a solution.
type Facts struct {
	Description string          `json:"description"`         // of what was chosen and learned, for a summary
	HeldRows    int             `json:"held_rows,omitempty"` // how many of the data's rows its tensors hold
	Evidence    *float64        `json:"evidence,omitempty"`  // the logarithm of a Gaussian process's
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

	validation *score.Score // if it was solved after the passes that chose the layers below it
}

// SetSolution gives a Solved head its solution. If that has learned from the validation
// rows too, heldOut has their outputs from before it did; otherwise it is nil.
func (f *Fit) SetSolution(s Solution, facts Facts, tensors safetensors.Map, heldOut []float32) {
	facts.Shapes = map[string]safetensors.Shape{}
	for name, t := range tensors {
		facts.Shapes[name] = safetensors.Shape{Rows: t.Rows, Cols: t.Cols, Ints: t.Ints != nil}
	}
	f.solved = solved{Solution: s, facts: &facts, tensors: tensors, heldOut: heldOut}
}

// Outputs returns the head's outputs for the feed's n rows from first on.
func (f *Fit) Outputs(ctx context.Context, first, n int) ([]float32, error) {
	if f.solved.Solution == nil {
		return f.Feed.Apply(ctx, f.Inference, first, n)
	}
	return f.outputsOf(ctx, f.solved.Solution, first, n)
}

// outputsOf is Outputs for a given solution.
func (f *Fit) outputsOf(ctx context.Context, s Solution, first, n int) ([]float32, error) {
	width := f.Head.Outputs()
	outputs := make([]float32, n*width)
	var failure error
	err := f.Feed.Chunks(ctx, first, first+n, func(at int, x compute.Matrix) {
		dst := outputs[(at-first)*width:][:x.Rows*width]
		if failure == nil {
			failure = s.Outputs(ctx, f.Device, dst, f.Inference.Forward(x), false)
		}
		if failure == nil {
			failure = Widen(ctx, s, dst, func() ([]float32, error) { return f.Feed.inputs(at, at+x.Rows) })
		}
	})
	return outputs, cmp.Or(err, failure)
}

// Widen corrects a solution's outputs if it is a Widener, and only then asks for the net's inputs.
func Widen(ctx context.Context, s Solution, outputs []float32, inputs func() ([]float32, error)) error {
	w, ok := s.(Widener)
	if !ok || !w.Widens() {
		return nil
	}
	values, err := inputs()
	if err != nil {
		return err
	}
	return w.Widen(ctx, outputs, values)
}

// ValidationOutputs returns the head's outputs for the validation rows, from weights that have not learned from them.
func (f *Fit) ValidationOutputs(ctx context.Context) ([]float32, error) {
	if f.solved.heldOut != nil {
		return f.solved.heldOut, nil
	}
	return f.Outputs(ctx, len(f.Set.Train), len(f.Set.Validation))
}
