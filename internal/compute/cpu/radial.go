package cpu

import (
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/chain"
)

func sidesOf(x, y compute.Matrix, rows, cols int) [2]view {
	return [2]view{source(x, rows, x.Cols), source(y, cols, x.Cols)}
}

// Radial implements compute.Device.
func (d *Device) Radial(p compute.Radial) {
	r, c := p.K.Rows, p.K.Cols
	job := rowsJob{
		dst: target(p.K, r, c), other: target(p.Slope, r, c), more: [2]view{target(p.Near, r, c)},
		a: source(p.RowNorms, 1, r), b: source(p.ColNorms, 1, c), sides: sidesOf(p.X, p.Y, r, c),
		x: [5]float32{p.Gamma}, kind: int(p.Shape), row: maternRow, cost: scalarCost * c,
	}
	if p.Shape == compute.Gaussian {
		job.row, job.cost = gaussianRow, 0
	}
	d.eachRow(p.K, job)
}

// nearColumns lists the columns whose d² is at most a share of the norms, while row i still has its products.
func (j *rowsJob) nearColumns(s *scratch, i int, share float32) []int32 {
	s.near = slices.Grow(s.near[:0], j.cols)
	near, dots, own := s.near, j.dst.row(i), j.a.values[i]
	for c, norm := range j.b.row(0) {
		norms := own + norm
		if norms-2*dots[c] <= share*norms {
			near = append(near, int32(c))
		}
	}
	return near
}

// difference returns x − y, in the scratch.
func (j *rowsJob) difference(s *scratch, x, y []float32) []float32 {
	difference := grown(&s.difference, len(x))
	j.level.affine(difference, y, x, -1)
	return difference
}

func (j *rowsJob) squaredDistance(s *scratch, row, col int) float32 {
	difference := j.difference(s, j.sides[0].row(row), j.sides[1].row(col))
	return j.level.dot(difference, difference)
}

// moveNearSlopes takes the slopes of a row's near pairs from Slope to Near.
func (j *rowsJob) moveNearSlopes(i int, columns []int32) {
	if !j.more[0].present() {
		return
	}
	slope, near := j.other.row(i), j.more[0].row(i)
	clear(near)
	for _, c := range columns {
		near[c], slope[c] = slope[c], 0
	}
}

func gaussianRow(j *rowsJob, s *scratch, i int) {
	k, slope := j.dst.row(i), j.other.span(i, 0, j.cols, s.spare)
	gamma, norm := j.x[0], j.a.values[i]
	var near []int32
	if gamma*norm > compute.Far {
		near = j.nearColumns(s, i, compute.FarShare)
	}
	j.level.gaussian(k, slope, j.b.row(0), norm, gamma)
	exponents, values, spare, _, _ := s.rows(j.cols)
	for at, c := range near {
		exponents[at] = -gamma * j.squaredDistance(s, i, int(c))
	}
	if len(near) > 0 {
		j.level.exp(values[:len(near)], spare, exponents)
	}
	for at, c := range near {
		k[c], slope[c] = values[at], -2*gamma*values[at]
	}
	j.moveNearSlopes(i, near)
}

// maternSquares sets d2 to row i's squared distances, and lists the near pairs in the scratch.
func (j *rowsJob) maternSquares(s *scratch, i int, d2, norms, isNear []float32) {
	const run = 64 // columns that are searched together, since few runs have a near pair
	l, gamma, own, share := j.level, j.x[0], j.a.values[i], float32(compute.CornerShare)
	if gamma*gamma*own > compute.Far {
		share = compute.FarShare
	}
	l.affine(norms, s.ones, j.b.row(0), own)
	l.affine(d2, j.dst.row(i), norms, -2)
	l.affine(norms, norms, s.zeros, share)
	l.chain[chain.AtMost](isNear, d2, norms, norms)
	s.near = slices.Grow(s.near[:0], j.cols)
	if l.dot(isNear, s.ones) == 0 {
		return
	}
	for lo := 0; lo < j.cols; lo += run {
		flags := isNear[lo:min(lo+run, j.cols)]
		for c, left := 0, l.dot(flags, s.ones); left > 0; c++ {
			if flags[c] != 0 {
				d2[lo+c], s.near = j.squaredDistance(s, i, lo+c), append(s.near, int32(lo+c))
				left--
			}
		}
	}
}

func maternRow(j *rowsJob, sc *scratch, i int) {
	l, k, shape := j.level, j.dst.row(i), compute.Shape(j.kind)
	minusS, decay, spare, _, _ := sc.rows(j.cols)
	rate := j.x[0] * float32(math.Sqrt(float64(2*j.kind-1))) // s = rate·r
	j.maternSquares(sc, i, minusS, decay, spare)
	l.chain[chain.Sqrt](minusS, minusS, minusS, minusS)
	l.affine(minusS, minusS, sc.zeros, -rate)
	l.exp(decay, spare, minusS)
	switch shape {
	case compute.Matern12:
		copy(k, decay)
	case compute.Matern32:
		l.affine(k, minusS, sc.ones, -1)
		l.multiply(k, k, decay)
	default:
		for c, e := range decay {
			s := -minusS[c]
			k[c] = e + s*e*(1+s/3)
		}
	}
	if !j.other.present() {
		return
	}
	slope := j.other.row(i)
	for c, e := range decay {
		switch s := -minusS[c]; {
		case s == 0:
			slope[c] = 0
		case shape == compute.Matern12:
			slope[c] = -rate * rate * e / s
		case shape == compute.Matern32:
			slope[c] = -rate * rate * e
		default:
			slope[c] = -rate * rate * (1 + s) * e / 3
		}
	}
	j.moveNearSlopes(i, sc.near)
}

// NearGrad first lists the rows that have a near pair. Usually none has.
func (d *Device) NearGrad(p compute.NearGrad) {
	r, c, width := p.G.Rows, p.G.Cols, p.X.Cols
	dx, dy := target(p.DX, r, width), target(p.DY, c, width)
	job := rowsJob{a: source(p.G, r, c), b: source(p.Near, r, c), sides: sidesOf(p.X, p.Y, r, c)}
	ones := d.scratchFor(0, c).ones
	d.nearRows = slices.Grow(d.nearRows[:0], r)
	for i := range r {
		if d.level.dot(job.b.row(i), ones) != 0 {
			d.nearRows = append(d.nearRows, int32(i))
		}
	}
	if len(d.nearRows) == 0 {
		return
	}
	job.index, job.cost = d.nearRows, scalarCost*c
	job.dst, job.row = dx, nearGradOfX
	d.eachRow(p.DX.Top(len(d.nearRows)), job)
	job.dst, job.row = dy, nearGradOfY
	d.eachRow(p.DY, job)
}

func nearGradOfX(j *rowsJob, s *scratch, at int) {
	i := int(j.index[at])
	dx, x, g := j.dst.row(i), j.sides[0].row(i), j.a.row(i)
	for c, slope := range j.b.row(i) {
		if slope != 0 {
			j.level.affine(dx, j.difference(s, x, j.sides[1].row(c)), dx, slope*g[c])
		}
	}
}

func nearGradOfY(j *rowsJob, s *scratch, c int) {
	dy, y := j.dst.row(c), j.sides[1].row(c)
	for _, row := range j.index {
		i := int(row)
		slope := j.b.row(i)[c]
		if slope != 0 {
			j.level.affine(dy, j.difference(s, y, j.sides[0].row(i)), dy, slope*j.a.row(i)[c])
		}
	}
}
