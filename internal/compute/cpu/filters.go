package cpu

import "github.com/hybridnet-go/lab/internal/compute"

const (
	// fewWeights is the most that are summed in several shares of the batch, to make more tasks.
	fewWeights = 1 << 17
	// mostShares bounds those, and does not depend on the threads, so neither does a sum.
	mostShares = 16
	// widePixels is the fewest pixels of an image that are worth a tile's start and end.
	widePixels = 64
	// narrowBatch is how many smaller images a tile sums at once.
	narrowBatch = 32
)

// filtersJob sums the gradient of a convolution's weights. A task takes a panel of
// filters and a band of W's rows, over one share of the examples.
type filtersJob struct {
	*Device
	compute.Window
	out      compute.Image
	x, dy    view
	shares   []float32 // each a matrix like W, unless there is one and that is dw
	dw       view
	n, share int
	band     int
}

// ConvolveGrad implements compute.Device.
func (d *Device) ConvolveGrad(p compute.ConvolveGrad) {
	n, out, j := p.X.Rows, p.Out(p.W.Cols), &d.filters
	if p.DX.Present() {
		d.convolveBack(&p, out)
	}
	if !p.DW.Present() {
		return
	}
	depth, weights := p.Depth(), p.Depth()*out.Channels
	*j = filtersJob{
		Device: d, Window: p.Window, out: out, n: n, share: max(n, 1),
		x: source(p.X, n, p.In.Values()), dy: source(p.DY, n, out.Values()), dw: target(p.DW, depth, out.Channels),
		band: ceilDiv(ceilDiv(depth, ceilDiv(depth, 2*blockRows)), tileRows) * tileRows,
	}
	if weights <= fewWeights {
		j.share = max(8, ceilDiv(n, mostShares))
	}
	shares := max(1, ceilDiv(n, j.share))
	if shares > 1 {
		j.shares = grown(&d.work[0], shares*weights)
	}
	d.team.run(j, shares*ceilDiv(depth, j.band)*ceilDiv(out.Channels, d.level.panel))
	for at := weights; at < len(j.shares); at += weights {
		d.level.affine(j.shares[:weights], j.shares[at:], j.shares, 1)
	}
	for row := 0; row < depth && shares > 1; row++ {
		copy(j.dw.row(row), j.shares[row*out.Channels:])
	}
}

// outputs returns those places along an axis at which a tap is not on the padding, and the input under it at the first.
func (j *filtersJob) outputs(tap, inputs, outputs int) (first, count, input int) {
	first = ceilDiv(max(0, j.Padding-tap), j.Stride)
	end := min(outputs, ceilDiv(max(0, inputs+j.Padding-tap), j.Stride))
	return first, end - first, first*j.Stride + tap - j.Padding
}

func (j *filtersJob) task(worker, index int) {
	l, s, depth, filters := j.level, j.scratchFor(worker, 0), j.Depth(), j.out.Channels
	bands, panels := ceilDiv(depth, j.band), ceilDiv(filters, l.panel)
	top, left, share := index%bands*j.band, index/bands%panels*l.panel, index/bands/panels
	bottom, cols := min(top+j.band, depth), min(l.panel, filters-left)
	clear(s.block[:(bottom-top)*l.panel])
	batch, end := 1, min(j.n, (share+1)*j.share)
	if j.out.Pixels() < widePixels {
		batch = narrowBatch
	}
	// With no padding, all the values under a row of the window meet the same outputs. Else only a tap's do.
	run := j.In.Channels
	if j.Padding == 0 {
		run *= j.Size
	}
	for i := share * j.share; i < end; i += batch {
		for row := top; row < bottom; {
			rows := min(bottom, (row/run+1)*run) - row
			j.sum(s, s.block[(row-top)*l.panel:], row, rows, left, i, min(batch, end-i))
			row += rows
		}
	}
	for row := top; row < bottom; row++ {
		dst := j.dw.row(row)
		if j.shares != nil {
			dst = j.shares[(share*depth+row)*filters:]
		}
		copy(dst[left:][:cols], s.block[(row-top)*l.panel:])
	}
}

// sum adds some examples' part of some rows of the gradient, which meet the same outputs.
func (j *filtersJob) sum(s *scratch, sums []float32, row, rows, left, first, examples int) {
	l, channels, filters, tap := j.level, j.In.Channels, j.out.Channels, row/j.In.Channels
	y, down, inY := j.outputs(tap/j.Size, j.In.Height, j.out.Height)
	x, across, inX := j.outputs(tap%j.Size, j.In.Width, j.out.Width)
	if down <= 0 || across <= 0 {
		return
	}
	a := j.x.values[first*j.x.stride+(inY*j.In.Width+inX)*channels+row%channels:]
	b := j.dy.values[first*j.dy.stride+(y*j.out.Width+x)*filters+left:]
	aDown, bDown := j.Stride*j.In.Width*channels, j.out.Width*filters
	// A tile has two loops. They take the columns and the rows, or for small images the examples and the columns.
	s.walk = walk{
		k: across, rowStep: 1, colStep: j.Stride * channels, bStep: filters, cStep: l.panel, runs: down,
		aJump: aDown, bJump: bDown,
	}
	calls := 1
	if j.out.Pixels() < widePixels {
		s.walk = walk{
			k: examples, rowStep: 1, colStep: j.x.stride, bStep: j.dy.stride, cStep: l.panel, runs: across,
			aJump: j.Stride * channels, bJump: filters,
		}
		calls = down
	}
	for call := range calls {
		for i := 0; i < rows; i += tileRows {
			l.tileFor(rows-i, filters-left)(&sums[i*l.panel], &a[call*aDown+i], &b[call*bDown], &s.walk, true)
		}
	}
}
