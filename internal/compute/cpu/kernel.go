package cpu

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
)

// scalarCost is about how many vectorised elements cost as much as one in scalar Go.
const scalarCost = 16

// Radial implements compute.Device.
func (d *Device) Radial(p compute.Radial) {
	r, c := p.K.Rows, p.K.Cols
	job := rowsJob{
		dst: target(p.K, r, c), other: target(p.Slope, r, c), a: source(p.RowNorms, 1, r), b: source(p.ColNorms, 1, c),
		x: [5]float32{p.Gamma}, kind: int(p.Shape), row: maternRow, cost: scalarCost * c,
	}
	if p.Shape == compute.Gaussian {
		job.cost, job.row = 0, func(j *rowsJob, s *scratch, i int) {
			j.level.gaussian(j.dst.row(i), j.other.span(i, 0, j.cols, s.spare), j.b.row(0), j.a.values[i], j.x[0])
		}
	}
	d.eachRow(p.K, job)
}

func maternRow(j *rowsJob, sc *scratch, i int) {
	k, slope := j.dst.row(i), j.other.span(i, 0, j.cols, sc.spare)
	minusS, decay, _, _, _ := sc.rows(j.cols)
	rate := j.x[0] * float32(math.Sqrt(float64(2*j.kind-1))) // s = rate·r
	for c, norm := range j.b.row(0) {
		norms := j.a.values[i] + norm
		if d2 := norms - 2*k[c]; d2 <= compute.Resolution*norms {
			minusS[c] = 0
		} else {
			minusS[c] = -rate * float32(math.Sqrt(float64(d2)))
		}
	}
	j.level.exp(decay, slope, minusS)
	for c, e := range decay {
		switch s := -minusS[c]; {
		case s == 0:
			k[c], slope[c] = 1, 0
		case compute.Shape(j.kind) == compute.Matern12:
			k[c], slope[c] = e, -rate*rate*e/s
		case compute.Shape(j.kind) == compute.Matern32:
			k[c], slope[c] = (1+s)*e, -rate*rate*e
		default:
			k[c], slope[c] = e+s*e*(1+s/3), -rate*rate*(1+s)*e/3
		}
	}
}

// Zonal implements compute.Device.
func (d *Device) Zonal(p compute.Zonal) {
	r, c := p.K.Rows, p.K.Cols
	job := rowsJob{
		dst: target(p.K, r, c), other: target(p.Slope, r, c), more: [2]view{target(p.RowSlope, r, c), target(p.ColSlope, r, c)},
		a: source(p.RowNorms, 1, r), b: source(p.ColNorms, 1, c),
		x: [5]float32{p.Gamma, p.Offset}, kind: p.Degree, row: polynomialRow, cost: scalarCost * c,
	}
	if p.Angular {
		job.row = arcCosineRow
	}
	d.eachRow(p.K, job)
}

func polynomialRow(j *rowsJob, s *scratch, i int) {
	k, slope := j.dst.row(i), j.other.span(i, 0, j.cols, s.spare)
	for c, dot := range k {
		base, power := j.x[0]*dot+j.x[1], float32(1)
		for range j.kind - 1 {
			power *= base
		}
		k[c], slope[c] = power*base, float32(j.kind)*j.x[0]*power
	}
	clear(j.more[0].span(i, 0, j.cols, s.spare))
	clear(j.more[1].span(i, 0, j.cols, s.spare))
}

// arcCosineRow follows Cho and Saul (2009). With c = cos θ, dJₙ/dc = n²Jₙ₋₁ and dJ₀/dc = 1/sin θ.
func arcCosineRow(j *rowsJob, s *scratch, i int) {
	k, slope := j.dst.row(i), j.other.span(i, 0, j.cols, s.spare)
	rowSlope, colSlope := j.more[0].span(i, 0, j.cols, s.spare), j.more[1].span(i, 0, j.cols, s.spare)
	n, xx := float64(j.kind), float64(j.a.values[i])
	for c, norm := range j.b.row(0) {
		dot, yy := float64(k[c]), float64(norm)
		lengths := math.Sqrt(xx * yy)
		if lengths == 0 {
			k[c], slope[c], rowSlope[c], colSlope[c] = float32(max(0, 0.5-n)), 0, 0, 0
			continue
		}
		cos := dot / lengths
		if 1-math.Abs(cos) <= compute.Resolution {
			cos = math.Copysign(1, cos)
		}
		sin, j0 := math.Sqrt(1-cos*cos), math.Acos(-cos)
		var value, byDot float64
		switch j1 := sin + j0*cos; j.kind {
		case 0:
			if value = j0; sin > 0 {
				byDot = 1 / (sin * lengths)
			}
		case 1:
			value, byDot = lengths*j1, j0
		default:
			value, byDot = xx*yy*(3*sin*cos+j0*(1+2*cos*cos)), 4*lengths*j1
		}
		radial := (n*value - dot*byDot) / math.Pi // since the kernel has degree n in each row
		k[c], slope[c], rowSlope[c], colSlope[c] = float32(value/math.Pi), float32(byDot/math.Pi), float32(radial/xx), float32(radial/yy)
	}
}

func (l *level) term(t compute.Term) (sum func(a, b []float32) float32, slopes func(dst, a, b []float32, scale float32)) {
	switch t {
	case compute.Chi:
		return l.chi, l.chiSlope
	case compute.Harmonic:
		return l.harmonic, l.harmonicSlope
	}
	return l.absolute, l.absoluteSlope
}

// Pairwise implements compute.Device.
func (d *Device) Pairwise(p compute.Pairwise) {
	r, c, width := p.K.Rows, p.K.Cols, p.X.Cols
	d.eachRow(p.K, rowsJob{
		dst: target(p.K, r, c), other: target(p.Slope, r, c), a: source(p.X, r, width), b: source(p.Y, c, width),
		x: [5]float32{p.Scale}, kind: int(p.Term), fn: p.Map, cost: c * width,
		row: func(j *rowsJob, s *scratch, i int) {
			sum, _ := j.level.term(compute.Term(j.kind))
			k, x := j.dst.row(i), j.a.row(i)
			for c := range k {
				k[c] = j.x[0] * sum(x, j.b.row(c))
			}
			if j.fn != compute.Identity {
				j.level.apply(j.fn, k, j.other.span(i, 0, j.cols, s.spare), k, 0)
			}
		},
	})
}

// PairwiseGrad implements compute.Device.
func (d *Device) PairwiseGrad(p compute.PairwiseGrad) {
	r, c, others := p.DX.Rows, p.DX.Cols, p.Y.Rows
	d.eachRow(p.DX, rowsJob{
		dst: target(p.DX, r, c), a: source(p.X, r, c), b: source(p.Y, others, c), weights: factor(p.G, p.TransG, r, others),
		x: [5]float32{p.Scale}, kind: int(p.Term), others: others, cost: c * others,
		row: func(j *rowsJob, _ *scratch, i int) {
			_, slopes := j.level.term(compute.Term(j.kind))
			dx, x, g := j.dst.row(i), j.a.row(i), &j.weights
			clear(dx)
			for o := range j.others {
				slopes(dx, x, j.b.row(o), j.x[0]*g.values[i*g.rowStep+o*g.colStep])
			}
		},
	})
}
