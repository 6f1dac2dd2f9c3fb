package hybridnet

import (
	"cmp"
	"context"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
)

// prefixShare is the part of a device's memory that the frozen layers' outputs may take.
const prefixShare = 0.25

// feed is a data set on a device, as the first unfrozen layer sees it. The frozen
// layers' outputs are kept if they fit and computed batch by batch if not, on the CPU to the same bits.
type feed struct {
	d compute.Device
	*tables
	input compute.Matrix // room for some of the table's rows

	jitter compute.Jitter // its Src is room for a batch, if the run augments its images
	frozen *nn.Inference
	kept   compute.Matrix // frozen's outputs for the training and validation rows, if present

	squared     bool           // the loss, else cross-entropy
	batch, grad compute.Matrix // a batch's targets, and the gradient of its loss

	// These three lie side by side in results, so that an epoch is read back at once.
	totals     compute.Matrix // the epoch's summed loss and right answers so far
	outputs    compute.Matrix // the net's, for the epoch's rows in their order so far
	validation compute.Matrix // and for the validation rows
	results    compute.Matrix
}

func newFeed(s *stage, frozen nn.Stack) (*feed, error) {
	t, err := newTables(s)
	if err != nil {
		return nil, err
	}
	return t.feed(s, frozen), nil
}

// feed returns a feed of the tables, which any number may share. All else that it holds comes from s.d.Alloc.
func (t *tables) feed(s *stage, frozen nn.Stack) *feed {
	table := t.table
	d, batch, rows, width := s.d, s.batch(), len(s.set.Train), s.set.Outputs()
	results, split := d.Alloc(1, 2+(rows+len(s.set.Validation))*width), 2+rows*width
	jitter := compute.Jitter{
		Image: inputShape(s.set.Schema, s.pre), Shift: s.run.Crop, Flip: s.run.Flip, Key: s.scope().Key("augmentation"),
	}
	if jitter.Shift > 0 || jitter.Flip {
		jitter.Src = d.Alloc(batch, table.Cols)
	}
	return &feed{
		d: d, tables: t, jitter: jitter, squared: s.task.regression(),
		input:  d.Alloc(max(batch, nn.Chunk), table.Cols),
		frozen: frozen.Inference(d, table.Cols, batch),
		batch:  d.Alloc(batch, width), grad: d.Alloc(batch, width),
		results: results, totals: results.Columns(0, 2), outputs: results.Columns(2, split).Reshape(rows, width),
		validation: results.Columns(split, results.Cols).Reshape(len(s.set.Validation), width),
	}
}

func (f *feed) width() int { return f.frozen.Outputs() }

// keep computes the frozen layers' outputs for the first rows, if they fit.
func (f *feed) keep(ctx context.Context, rows int) error {
	if f.jitter.Src.Present() || 4*float64(rows)*float64(f.width()) > prefixShare*float64(f.d.Capacity()) {
		return nil
	}
	kept := f.d.Alloc(rows, f.width())
	err := f.chunks(ctx, 0, rows, func(at int, x compute.Matrix) { f.d.Copy(kept.Slice(at, at+x.Rows), x) })
	if err == nil {
		f.kept = kept
	}
	return err
}

// chunks visits the rows from lo to hi−1, a few hundred at a time.
func (f *feed) chunks(ctx context.Context, lo, hi int, visit func(at int, x compute.Matrix)) error {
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

// apply returns net's outputs for the n rows from first on.
func (f *feed) apply(ctx context.Context, net *nn.Inference, first, n int) ([]float32, error) {
	width := net.Outputs()
	outputs := make([]float32, n*width)
	var failure error
	err := f.chunks(ctx, first, first+n, func(at int, x compute.Matrix) {
		failure = cmp.Or(failure, f.d.Read(outputs[(at-first)*width:][:x.Rows*width], net.Forward(x)))
	})
	return outputs, cmp.Or(err, failure)
}

func (f *feed) applyTo(ctx context.Context, y compute.Matrix, net *nn.Inference, first int) error {
	return f.chunks(ctx, first, first+y.Rows, func(at int, x compute.Matrix) {
		f.d.Copy(y.Slice(at-first, at-first+x.Rows), net.Forward(x))
	})
}

// validate ends an epoch, and returns its results. On the CPU they are the feed's own memory, which the next
// step changes.
func (f *feed) validate(ctx context.Context, net *nn.Inference) (totals, outputs, validation []float32, err error) {
	if err := f.applyTo(ctx, f.validation, net, f.outputs.Rows); err != nil {
		return nil, nil, nil, err
	}
	all, _, err := compute.Borrow(f.d, f.results)
	split := 2 + f.outputs.Rows*f.outputs.Cols
	return all[:2], all[2:split], all[split:], err
}

// gather sets dst to the current step's batch.
func (f *feed) gather(dst compute.Matrix) {
	f.d.Gather(f.batch.Top(dst.Rows), f.targets)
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

func (f *feed) gatherInputs(dst compute.Matrix) {
	if !f.jitter.Src.Present() {
		f.d.Gather(dst, f.table)
		return
	}
	jitter := f.jitter
	jitter.Dst, jitter.Src = dst, jitter.Src.Top(dst.Rows)
	f.d.Gather(jitter.Src, f.table)
	f.d.Jitter(jitter)
}

// loss accounts for the net's outputs on the current batch, and returns their gradient.
func (f *feed) loss(outputs compute.Matrix) compute.Matrix {
	grad := f.grad.Top(outputs.Rows)
	f.d.Loss(compute.Loss{
		Squared: f.squared, Outputs: outputs, Targets: f.batch.Top(outputs.Rows), Grad: grad, History: f.outputs,
		Totals: f.totals,
	})
	return grad
}

// losses sets dst to each example's loss on the current batch, and accounts for nothing.
func (f *feed) losses(dst, outputs compute.Matrix) {
	f.d.Loss(compute.Loss{Squared: f.squared, Outputs: outputs, Targets: f.batch.Top(outputs.Rows), Each: dst})
}
