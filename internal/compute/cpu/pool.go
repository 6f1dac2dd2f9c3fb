package cpu

import (
	"github.com/hybridnet-go/lab/internal/compute"
)

// Pool implements compute.Device.
func (d *Device) Pool(p compute.Pool) {
	n, values := p.X.Rows, p.Out(p.In.Channels).Values()
	job := rowsJob{
		dst: target(p.Y, n, values), other: target(p.Choice, n, values), a: source(p.X, n, p.In.Values()),
		window: p.Window, cost: p.In.Values(), row: maxRow,
	}
	if p.Average {
		job.row = averageRow
	}
	d.eachRow(p.Y, job)
}

// PoolGrad implements compute.Device.
func (d *Device) PoolGrad(p compute.PoolGrad) {
	n, values := p.DX.Rows, p.Out(p.In.Channels).Values()
	job := rowsJob{
		dst: target(p.DX, n, p.In.Values()), a: source(p.DY, n, values), b: source(p.Choice, n, values),
		window: p.Window, cost: scalarCost * values, row: maxGradRow,
	}
	if p.Average {
		job.row = averageGradRow
	}
	d.eachRow(p.DX, job)
}

// windows yields, for each output pixel, where its values start and the number of the first pixel under the window.
func windows(w compute.Window) func(yield func(at, corner int) bool) {
	return func(yield func(int, int) bool) {
		out, at := w.Out(w.In.Channels), 0
		for y := range out.Height {
			for x := range out.Width {
				if !yield(at, (y*w.In.Width+x)*w.Stride) {
					return
				}
				at += out.Channels
			}
		}
	}
}

// maxRow finds the largest under the window at every place along a row of the image, and then picks those
// that the stride reaches. With few channels that is far quicker than visiting only those.
func maxRow(j *rowsJob, s *scratch, i int) {
	w, x, y, choice := j.window, j.a.row(i), j.dst.row(i), j.other.span(i, 0, j.cols, s.spare)
	out, channels, width := w.Out(w.In.Channels), w.In.Channels, w.In.Width
	best, which, _, _, _ := s.rows(((out.Width-1)*w.Stride + 1) * channels)
	for row := range out.Height {
		top := row * w.Stride * width
		copy(best, x[top*channels:])
		clear(which)
		for u := range w.Size {
			for offset := max(1, u*width); offset < u*width+w.Size; offset++ {
				j.level.larger(best, which, x[(top+offset)*channels:], float32(offset))
			}
		}
		for col := range out.Width {
			from, to, corner := col*w.Stride*channels, (row*out.Width+col)*channels, float32(top+col*w.Stride)
			values, offsets, y, choice := best[from:][:channels], which[from:][:channels], y[to:][:channels],
				choice[to:][:channels]
			for c, value := range values {
				y[c], choice[c] = value, corner+offsets[c]
			}
		}
	}
}

func maxGradRow(j *rowsJob, _ *scratch, i int) {
	dx, dy, choice, channels := j.dst.row(i), j.a.row(i), j.b.row(i), j.window.In.Channels
	clear(dx)
	for at := 0; at < len(dy); at += channels {
		for c, pixel := range choice[at : at+channels] {
			dx[int(pixel)*channels+c] += dy[at+c]
		}
	}
}

func averageRow(j *rowsJob, _ *scratch, i int) {
	w, x, channels := j.window, j.a.row(i), j.window.In.Channels
	clear(j.dst.row(i))
	for at, corner := range windows(w) {
		y := j.dst.row(i)[at:][:channels]
		for tap := range w.Size * w.Size {
			j.level.affine(y, x[(corner+tap/w.Size*w.In.Width+tap%w.Size)*channels:], y, 1/float32(w.Size*w.Size))
		}
	}
}

func averageGradRow(j *rowsJob, _ *scratch, i int) {
	w, dy, channels := j.window, j.a.row(i), j.window.In.Channels
	clear(j.dst.row(i))
	for at, corner := range windows(w) {
		for tap := range w.Size * w.Size {
			dx := j.dst.row(i)[(corner+tap/w.Size*w.In.Width+tap%w.Size)*channels:][:channels]
			j.level.affine(dx, dy[at:], dx, 1/float32(w.Size*w.Size))
		}
	}
}
