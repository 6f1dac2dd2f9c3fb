package train

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/nn"
)

// prefixShare is the part of a device's memory that the frozen layers' outputs may take.
const prefixShare = 0.25

// A Feed is a stage's rows on its device, as the first unfrozen layer sees them. The training rows come first,
// then the validation rows and then the test rows. The frozen layers' outputs are kept if they fit, and
// computed batch by batch if not; on the CPU both ways give the same bits.
type Feed struct {
	// Targets has the head's targets for the training rows. Only Copy and Gather may read it.
	Targets compute.Matrix
	// Weights has one row, of what multiplies each training row's loss. It is absent if they count alike.
	Weights compute.Matrix

	d     compute.Device
	table compute.Matrix // the preprocessed rows
	input compute.Matrix // room for some of them

	jitter compute.Jitter // its Src is room for a batch, if the run augments its images
	frozen *nn.Inference
	kept   compute.Matrix // frozen's outputs for the training and validation rows, if present
}

// makeFeed puts the rows on the device, and passes them through the frozen layers.
func (f *Fit) makeFeed(ctx context.Context) error {
	d, set := f.Device, f.Set
	inputs, err := f.Preprocessor.Table(set, slices.Concat(set.Train, set.Validation, set.Test))
	if err != nil {
		return err
	}
	targets, err := f.Head.Targets(set)
	if err != nil {
		return err
	}
	frozen := f.Net.Stack.Frozen()
	f.Feed = &Feed{
		d: d, table: d.Table(inputs), Targets: d.Table(targets),
		input:  d.Alloc(max(f.batch(), nn.Chunk), inputs.Cols),
		frozen: frozen.Inference(d, inputs.Cols, f.batch()),
	}
	if weights := f.trainingWeights(); weights != nil {
		f.Feed.Weights = d.Alloc(1, len(weights))
		d.Write(f.Feed.Weights, linalg.Narrow(mat.NewDense(1, len(weights), weights)))
	}
	augments := f.Crop > 0 || f.Flip
	if augments {
		f.Feed.jitter = compute.Jitter{
			Image: f.inputShape(), Shift: f.Crop, Flip: f.Flip, Key: f.Scope.Key("augmentation"),
			Src: d.Alloc(f.batch(), inputs.Cols),
		}
	}
	if len(frozen) == 0 {
		return nil
	}
	if augments {
		f.Observer.Note("With Run.Crop or Flip, the frozen layers run at every step. " +
			"Without them their outputs are computed once, which is far quicker.")
		return nil
	}
	f.Status("computing the frozen layers' outputs")
	return f.Feed.keep(ctx, len(set.Train)+len(set.Validation))
}

// Width is that of a row.
func (f *Feed) Width() int { return f.frozen.Outputs() }

// keep computes the frozen layers' outputs for the first rows, if they fit.
func (f *Feed) keep(ctx context.Context, rows int) error {
	if 4*float64(rows)*float64(f.Width()) > prefixShare*float64(f.d.Capacity()) {
		return nil
	}
	kept := f.d.Alloc(rows, f.Width())
	err := f.Chunks(ctx, 0, rows, func(at int, x compute.Matrix) { f.d.Copy(kept.Slice(at, at+x.Rows), x) })
	if err == nil {
		f.kept = kept
	}
	return err
}

// Chunks visits the rows from lo to hi−1, at most nn.Chunk at a time. It stops if ctx is cancelled.
func (f *Feed) Chunks(ctx context.Context, lo, hi int, visit func(at int, x compute.Matrix)) error {
	for at := lo; at < hi; at += nn.Chunk {
		if err := ctx.Err(); err != nil {
			return err
		}
		end := min(at+nn.Chunk, hi)
		if end <= f.kept.Rows {
			visit(at, f.kept.Slice(at, end))
			continue
		}
		x := f.input.Top(end - at)
		f.d.Copy(x, f.table.Slice(at, end))
		visit(at, f.frozen.Forward(x))
	}
	return nil
}

// inputs returns the rows from lo to hi−1, at most nn.Chunk of them, as the first layer takes them.
func (f *Feed) inputs(lo, hi int) ([]float32, error) {
	x := f.input.Top(hi - lo)
	f.d.Copy(x, f.table.Slice(lo, hi))
	return compute.Download(f.d, x)
}

// Apply returns net's outputs for the n rows from first on.
func (f *Feed) Apply(ctx context.Context, net *nn.Inference, first, n int) ([]float32, error) {
	width := net.Outputs()
	outputs := make([]float32, n*width)
	var failure error
	err := f.Chunks(ctx, first, first+n, func(at int, x compute.Matrix) {
		failure = cmp.Or(failure, f.d.Read(outputs[(at-first)*width:][:x.Rows*width], net.Forward(x)))
	})
	return outputs, cmp.Or(err, failure)
}

// applyTo is Apply for outputs that stay on the device, in y.
func (f *Feed) applyTo(ctx context.Context, y compute.Matrix, net *nn.Inference, first int) error {
	return f.Chunks(ctx, first, first+y.Rows, func(at int, x compute.Matrix) {
		f.d.Copy(y.Slice(at-first, at-first+x.Rows), net.Forward(x))
	})
}

// gather sets dst to the current step's batch.
func (f *Feed) gather(dst compute.Matrix) {
	switch {
	case f.kept.Present():
		f.d.Gather(dst, f.kept)
	case f.frozen.Empty():
		f.gatherInputs(dst)
	default:
		x := f.input.Top(dst.Rows)
		f.gatherInputs(x)
		f.d.Copy(dst, f.frozen.Forward(x))
	}
}

func (f *Feed) gatherInputs(dst compute.Matrix) {
	if !f.jitter.Src.Present() {
		f.d.Gather(dst, f.table)
		return
	}
	jitter := f.jitter
	jitter.Dst = dst
	jitter.Src = jitter.Src.Top(dst.Rows)
	f.d.Gather(jitter.Src, f.table)
	f.d.Jitter(jitter)
}
