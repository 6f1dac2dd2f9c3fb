package cpu

import (
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
)

// pieceValues is about how much of an image is worked on at once, in the L1 cache.
const pieceValues = 768

// normsJob is what batch normalisation's rows share.
type normsJob struct {
	channels, piece int
	examples        int
	x, dy, slope    view

	// Each has a value for every channel, repeated through a piece.
	centre, gain, shift, tilt []float32

	sums   []float32 // two for each row and channel
	totals []float64
}

func (d *Device) setNorms(p compute.Channels, x compute.Matrix) (j *normsJob, scale, mean, variance []float32) {
	c, j := p.Scale.Cols, &d.norms
	piece := min(x.Cols, ceilDiv(pieceValues, c)*c)
	repeats := grown(&d.work[1], 4*piece)
	*j = normsJob{
		channels: c, piece: piece, examples: p.Examples, x: source(x, x.Rows, x.Cols/c*c),
		centre: repeats[:piece], gain: repeats[piece:][:piece], shift: repeats[2*piece:][:piece],
		tilt: repeats[3*piece:],
		sums: grown(&d.work[0], 2*c*x.Rows), totals: slices.Grow(j.totals[:0], 2*c)[:2*c],
	}
	return j, source(p.Scale, 1, c).values, target(p.Mean, 1, c).values, target(p.Variance, 1, c).values
}

// repeat fills a piece from its first pixel.
func (j *normsJob) repeat(pieces ...[]float32) {
	for _, piece := range pieces {
		for n := j.channels; n < len(piece); n *= 2 {
			copy(piece[n:], piece[:n])
		}
	}
}

// sumNorms returns Σg and Σg·(x − centre) for each channel of some rows. g is dy·slope, which replaces dy;
// with no dy it is x − centre.
func (d *Device) sumNorms(x compute.Matrix) (first, second []float64) {
	j := &d.norms
	d.eachRow(x, rowsJob{row: sumNormsRow})
	clear(j.totals)
	for i := range x.Rows {
		for c, sum := range j.sums[2*j.channels*i:][:2*j.channels] {
			j.totals[c] += float64(sum)
		}
	}
	return j.totals[:j.channels], j.totals[j.channels:]
}

func sumNormsRow(rows *rowsJob, s *scratch, i int) {
	j, l := &rows.norms, rows.level
	first, second, moved, _, _ := s.rows(j.piece)
	clear(first)
	clear(second)
	for at := 0; at < rows.cols; at += j.piece {
		n := min(j.piece, rows.cols-at)
		l.affine(moved[:n], j.centre, j.x.row(i)[at:], -1)
		g := j.dy.span(i, at, n, moved)
		if j.slope.present() {
			l.multiply(g, g, j.slope.row(i)[at:])
		}
		l.affine(first[:n], g, first, 1)
		l.multiply(moved[:n], moved, g)
		l.affine(second[:n], moved, second, 1)
	}
	for half, piece := range [...][]float32{first, second} {
		for pixels := j.piece / j.channels; pixels > 1; pixels -= pixels / 2 {
			l.affine(piece[:pixels/2*j.channels], piece[(pixels-pixels/2)*j.channels:], piece, 1)
		}
		copy(j.sums[(2*i+half)*j.channels:], piece[:j.channels])
	}
}

// Normalize implements compute.Device.
func (d *Device) Normalize(p compute.Normalize) {
	j, scale, mean, variance := d.setNorms(p.Channels, p.X)
	if p.Examples > 0 {
		// About one pixel, so that a large mean does not swamp the variance.
		copy(j.centre, j.x.row(0)[:j.channels])
		j.repeat(j.centre)
		first, second := d.sumNorms(p.X.Top(p.Examples))
		count := float64(p.Examples * p.X.Cols / j.channels)
		for c := range mean {
			off := first[c] / count
			mean[c], variance[c] = float32(float64(j.centre[c])+off), float32(max(0, second[c]/count-off*off))
		}
	}
	for c := range mean {
		j.centre[c], j.gain[c] = mean[c], float32(float64(scale[c])/math.Sqrt(float64(variance[c])+compute.Fuzz))
	}
	copy(j.shift, source(p.Shift, 1, j.channels).values)
	j.repeat(j.centre, j.gain, j.shift)
	d.eachRow(p.X, rowsJob{
		dst: target(p.Y, p.X.Rows, p.X.Cols), other: target(p.Slope, p.X.Rows, p.X.Cols), fn: p.Map,
		row: func(rows *rowsJob, s *scratch, i int) {
			j, l := &rows.norms, rows.level
			for at := 0; at < rows.cols; at += j.piece {
				moved, _, _, _, _ := s.rows(min(j.piece, rows.cols-at))
				l.affine(moved, j.centre, j.x.row(i)[at:], -1)
				l.multiply(moved, moved, j.gain)
				l.finish(rows.fn, rows.dst.span(i, at, len(moved), nil), rows.other.span(i, at, len(moved), s.spare),
					moved, j.shift, moved, 1, 0)
			}
		},
	})
}

// NormalizeGrad sets, with x̂ the normalised x and M the examples' pixels,
//
//	dx = Scale/σ·(g − (Σg + x̂·Σgx̂)/M),
//
// where only the examples have the second term, and the sums are over all the rows.
func (d *Device) NormalizeGrad(p compute.NormalizeGrad) {
	j, scale, mean, variance := d.setNorms(p.Channels, p.X)
	j.dy, j.slope = target(p.DY, p.X.Rows, p.X.Cols), source(p.Slope, p.X.Rows, p.X.Cols)
	copy(j.centre, mean)
	j.repeat(j.centre)
	first, second := d.sumNorms(p.X)
	dScale, dShift := target(p.DScale, 1, j.channels).values, target(p.DShift, 1, j.channels).values
	count := float64(max(1, p.Examples) * p.X.Cols / j.channels)
	for c := range mean {
		inverse := 1 / math.Sqrt(float64(variance[c])+compute.Fuzz)
		dScale[c], dShift[c] = float32(second[c]*inverse), float32(first[c])
		j.gain[c], j.shift[c], j.tilt[c] = float32(float64(scale[c])*inverse), float32(first[c]/count),
			float32(second[c]*inverse*inverse/count)
	}
	j.repeat(j.gain, j.shift, j.tilt)
	d.eachRow(p.X, rowsJob{row: func(rows *rowsJob, s *scratch, i int) {
		j, l := &rows.norms, rows.level
		for at := 0; at < rows.cols; at += j.piece {
			moved, _, _, _, _ := s.rows(min(j.piece, rows.cols-at))
			g := j.dy.span(i, at, len(moved), nil)
			if i < j.examples {
				l.affine(moved, j.centre, j.x.row(i)[at:], -1)
				l.multiply(moved, moved, j.tilt)
				l.affine(moved, j.shift, moved, 1)
				l.affine(g, moved, g, -1)
			}
			l.multiply(g, g, j.gain)
		}
	}})
}
