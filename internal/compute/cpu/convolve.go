package cpu

import "github.com/hybridnet-go/lab/internal/compute"

// A convolution is a product at each pixel, whose rows are the examples. With the
// channels last, the values under one row of the window lie side by side, so tiles read
// the images where they are. Taps that fall on the padding are left out, which on
// small images is half of them. The gradient of the inputs is the same work, with the
// window slid the other way.

// slabBytes is how much of a packed panel stays in the L2 cache beside the images.
const slabBytes = 640 << 10

// reach is what one place along an axis sums: so many neighbouring places of the other
// image, from the first on, against as many taps in the order in which they are packed.
type reach struct{ first, count, tap int }

// forward appends the reach of each output along an axis.
func forward(all []reach, w compute.Window, inputs, outputs int) []reach {
	for at := range outputs {
		start := at*w.Stride - w.Padding
		first := max(0, start)
		all = append(all, reach{first, max(0, min(inputs, start+w.Size)-first), first - start})
	}
	return all
}

// backward appends the reach of each input along an axis.
func backward(all []reach, w compute.Window, inputs, outputs int) []reach {
	for at := range inputs {
		first, last := ceilDiv(max(0, at+w.Padding-w.Size+1), w.Stride), min(outputs-1, (at+w.Padding)/w.Stride)
		r := reach{first: first, count: max(0, last-first+1)}
		if r.count > 0 {
			r.tap = turned(w, at+w.Padding-first*w.Stride)
		}
		all = append(all, r)
	}
	return all
}

// turned returns a tap's place when they are packed for going back. An input meets every
// Stride-th tap, in falling order, so those are made neighbours.
func turned(w compute.Window, tap int) (place int) {
	for phase := range tap % w.Stride {
		place += ceilDiv(w.Size-phase, w.Stride)
	}
	return place + (w.Size-1-tap)/w.Stride
}

// slideJob sets dst's images from src's. A task takes one panel of channels, for a block of examples and pixels.
type slideJob struct {
	*Device
	dst, slope, src view
	to, from        compute.Image
	size, wide      int     // the window's height and width
	reaches         []reach // down, and then across
	packed, bias    []float32
	fn              compute.Map

	n, examples, pixels int // all the examples; and a block's
}

// Convolve implements compute.Device.
func (d *Device) Convolve(p compute.Convolve) {
	n, out, j := p.X.Rows, p.Out(p.W.Cols), &d.sliding
	*j = slideJob{
		Device: d, n: n, to: out, from: p.In, size: p.Size, fn: p.Map,
		dst: target(p.Y, n, out.Values()), slope: target(p.Slope, n, out.Values()), src: source(p.X, n, p.In.Values()),
		reaches: forward(forward(j.reaches[:0], p.Window, p.In.Height, out.Height), p.Window, p.In.Width, out.Width),
	}
	j.packed = d.packWhole(p.W, false, false, p.Depth(), out.Channels)
	j.pair(p.Window)
	j.slide(source(p.Bias, 1, out.Channels).values)
}

// convolveBack sets the gradient of the inputs.
func (d *Device) convolveBack(p *compute.ConvolveGrad, out compute.Image) {
	n, j := p.X.Rows, &d.sliding
	*j = slideJob{
		Device: d, n: n, to: p.In, from: out, size: p.Size,
		dst: target(p.DX, n, p.In.Values()), src: source(p.DY, n, out.Values()),
		reaches: backward(backward(j.reaches[:0], p.Window, p.In.Height, out.Height), p.Window, p.In.Width, out.Width),
		packed:  grown(&d.work[0], p.Size*p.Size*out.Channels*ceilDiv(p.In.Channels, d.level.panel)*d.level.panel),
	}
	d.rows = rowsJob{
		Device: d, n: p.Size * p.Size, per: 1, window: p.Window, a: source(p.W, p.Depth(), out.Channels),
		row: packTurned,
	}
	d.team.run(&d.rows, d.rows.n)
	j.pair(compute.Window{Size: p.Size, Stride: p.Stride, Padding: p.Size - 1 - p.Padding})
	j.slide(nil)
}

// packTurned packs the transpose of one tap's weights.
func packTurned(j *rowsJob, _ *scratch, tap int) {
	w, filters, panel := j.window, j.a.cols, j.level.panel
	place := turned(w, tap/w.Size)*w.Size + turned(w, tap%w.Size)
	weights := operand{j.a.values[tap*w.In.Channels*j.a.stride:], 1, j.a.stride}
	j.level.packBlock(j.sliding.packed[place*filters*panel:], weights, filters, w.In.Channels,
		w.Size*w.Size*filters*panel)
}

// pair fills a vector that few channels would leave half empty, by taking neighbouring pixels
// for one with more channels and a wider window. The added weights are zeros, which change no sum.
func (j *slideJob) pair(w compute.Window) {
	channels, panel := j.to.Channels, j.level.panel
	group := j.level.lanes / channels
	for group > 1 && j.to.Width%group != 0 {
		group--
	}
	j.wide = j.size
	if group < 2 || w.Stride != 1 {
		return
	}
	j.wide, j.to.Width, j.to.Channels = j.size+group-1, j.to.Width/group, group*channels
	j.reaches = forward(j.reaches[:j.to.Height], compute.Window{Size: j.wide, Stride: group, Padding: w.Padding},
		j.from.Width, j.to.Width)
	run, narrow := j.size*j.from.Channels, j.packed
	j.packed = grown(&j.work[2], j.size*j.wide*j.from.Channels*panel)
	clear(j.packed)
	for row := range j.size * run {
		for member := range group {
			copy(j.packed[((row/run*j.wide+member)*j.from.Channels+row%run)*panel+member*channels:],
				narrow[row*panel:][:channels])
		}
	}
}

func (j *slideJob) slide(bias []float32) {
	if j.n == 0 {
		return
	}
	panels := ceilDiv(j.to.Channels, j.level.panel)
	step := j.step(min(j.to.Channels, j.level.panel))
	j.pixels = ceilDiv(j.to.Pixels(), ceilDiv(j.to.Pixels(), (blockRows*blockCols/tileRows-line)/step))
	// of examples, to give every thread a few tasks
	blocks := ceilDiv(4*j.team.size(), panels*ceilDiv(j.to.Pixels(), j.pixels))
	j.examples = tileRows * min(blockRows*blockCols/tileRows/(j.pixels*step+line), ceilDiv(j.n, tileRows*blocks))
	j.bias = grown(&j.work[1], j.pixels*j.to.Channels)
	clear(j.bias)
	for at := 0; at < len(j.bias) && bias != nil; at += len(bias) {
		copy(j.bias[at:], bias)
	}
	j.team.run(j, panels*ceilDiv(j.n, j.examples)*ceilDiv(j.to.Pixels(), j.pixels))
}

// slabbed reports whether a panel is so long that the window is taken a row at a time.
func (j *slideJob) slabbed() bool { return 4*j.size*j.wide*j.from.Channels*j.level.panel > slabBytes }

// step is the distance between pixels in a block of sums. Tiles write whole vectors, but
// if each is written once, and in order, the next pixel can overwrite the spare lanes.
func (j *slideJob) step(cols int) int {
	if cols == j.to.Channels && !j.slabbed() {
		return cols
	}
	return ceilDiv(cols, j.level.lanes) * j.level.lanes
}

func (j *slideJob) task(worker, index int) {
	l, bands, blocks := j.level, ceilDiv(j.to.Pixels(), j.pixels), ceilDiv(j.n, j.examples)
	first, top, left := index%bands*j.pixels, index/bands%blocks*j.examples, index/bands/blocks*l.panel
	pixels, examples, cols := min(j.pixels, j.to.Pixels()-first), min(j.examples, j.n-top), min(l.panel,
		j.to.Channels-left)
	s, step, channels := j.scratchFor(worker, j.pixels*cols), j.step(cols), j.from.Channels
	panel, w := j.packed[left*j.size*j.wide*channels:], &s.walk
	*w = walk{
		rowStep: j.src.stride, colStep: 1, bStep: l.panel, cStep: pixels*step + line,
		aJump: j.from.Width * channels, bJump: j.wide * channels * l.panel,
	}
	slab := j.size // rows of taps at a time
	if j.slabbed() {
		slab = 1
	}
	for lo := 0; lo < j.size; lo += slab {
		for i := 0; i < examples; i += tileRows {
			tile, src := l.tileFor(examples-i, cols), j.src.values[(top+i)*j.src.stride:]
			for p, y, x := 0, first/j.to.Width, first%j.to.Width; p < pixels; p, x = p+1, x+1 {
				if x == j.to.Width {
					y, x = y+1, 0
				}
				down, across, sums := j.reaches[y], j.reaches[j.to.Height+x], s.block[i*w.cStep+p*step:]
				tap := max(lo, down.tap)
				w.k, w.runs = across.count*channels, min(lo+slab, down.tap+down.count)-tap
				if w.k > 0 && w.runs > 0 {
					at := ((down.first+tap-down.tap)*j.from.Width + across.first) * channels
					tile(&sums[0], &src[at], &panel[(tap*j.wide+across.tap)*channels*l.panel], w, tap > down.tap)
				} else if lo == 0 && down.count*across.count == 0 {
					for r := range min(tileRows, examples-i) {
						clear(sums[r*w.cStep:][:cols])
					}
				}
			}
		}
	}
	run := cols // values that are side by side in both the block and the image
	if step == j.to.Channels {
		run, pixels = pixels*cols, 1
	}
	for i := range examples {
		for p := range pixels {
			at, sums := (first+p)*j.to.Channels+left, s.block[i*w.cStep+p*step:][:run]
			l.finish(j.fn, j.dst.span(top+i, at, run, nil), j.slope.span(top+i, at, run, s.spare), sums,
				j.bias[left:], sums, 1, 0)
		}
	}
}
