package cpu

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
)

// Pool implements compute.Device.
func (d *Device) Pool(p compute.Pool) {
	n, values := p.X.Rows, p.Out(p.In.Channels).Values()
	job := rowsJob{
		dst: target(p.Y, n, values), other: target(p.Choice, n, values), a: source(p.X, n, p.In.Values()),
		window: p.Window, cost: scalarCost * values, row: maxRow,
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

// rank orders values, and then pixels the other way, as one integer: a branch on the data would be mispredicted.
func rank(x float32, pixel int) int64 {
	bits := int32(math.Float32bits(x + 0)) // −0 equals 0
	if x != x {
		bits = math.MaxInt32
	}
	return int64(bits^(bits>>31&math.MaxInt32))<<32 | int64(^uint32(pixel))
}

func maxRow(j *rowsJob, s *scratch, i int) {
	w, x, y, choice := j.window, j.a.row(i), j.dst.row(i), j.other.span(i, 0, j.cols, s.spare)
	channels, width := w.In.Channels, w.In.Width
	for at, corner := range windows(w) {
		upper, lower := x[corner*channels:], x[(corner+(w.Size-1)*width)*channels:]
		for c := range channels {
			best := rank(upper[c], corner)
			if w.Size == 2 {
				best = max(best, rank(upper[c+channels], corner+1), rank(lower[c], corner+width), rank(lower[c+channels], corner+width+1))
			}
			for u := 0; u < w.Size && w.Size != 2; u++ {
				for pixel := corner + u*width; pixel < corner+u*width+w.Size; pixel++ {
					best = max(best, rank(x[pixel*channels+c], pixel))
				}
			}
			pixel := int(^uint32(best))
			y[at+c], choice[at+c] = x[pixel*channels+c], float32(pixel)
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
