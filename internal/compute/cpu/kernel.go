package cpu

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
)

// scalarCost is about how many vectorised elements cost as much as one in scalar Go.
const scalarCost = 16

// Zonal implements compute.Device.
func (d *Device) Zonal(p compute.Zonal) {
	r, c := p.K.Rows, p.K.Cols
	job := rowsJob{
		dst: target(p.K, r, c), other: target(p.Slope, r, c), more: [2]view{
			target(p.RowSlope, r, c), target(p.ColSlope, r, c),
		},
		a: source(p.RowNorms, 1, r), b: source(p.ColNorms, 1, c), sides: sidesOf(p.X, p.Y, r, c),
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
		if j.kind == 0 && 1-math.Abs(cos) < compute.CornerShare {
			cos = cosineBetween(j.sides[0].row(i), j.sides[1].row(c))
		}
		parallel := 1-math.Abs(cos) <= compute.Resolution
		if parallel && j.kind > 0 {
			cos = math.Copysign(1, cos)
		}
		sin, j0 := math.Sqrt(1-cos*cos), math.Acos(-cos)
		var value, byDot float64
		switch j1 := sin + j0*cos; j.kind {
		case 0:
			value = j0
			if !parallel {
				byDot = 1 / (sin * lengths)
			}
		case 1:
			value, byDot = lengths*j1, j0
		default:
			value, byDot = xx*yy*(3*sin*cos+j0*(1+2*cos*cos)), 4*lengths*j1
		}
		radial := (n*value - dot*byDot) / math.Pi // since the kernel has degree n in each row
		k[c], slope[c], rowSlope[c], colSlope[c] = float32(value/math.Pi), float32(byDot/math.Pi), float32(radial/xx),
			float32(radial/yy)
	}
}

// cosineBetween works in float64, where the products are exact.
func cosineBetween(x, y []float32) float64 {
	var dot, xx, yy float64
	for p := range x {
		a, b := float64(x[p]), float64(y[p])
		dot, xx, yy = dot+a*b, xx+a*a, yy+b*b
	}
	return min(max(dot/math.Sqrt(xx*yy), -1), 1)
}

func (l *level) term(t compute.Term) (sum func(a, b []float32) float32, slopes func(
	dst, a, b []float32, scale float32,
)) {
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
		dst: target(p.DX, r, c), a: source(p.X, r, c), b: source(p.Y, others, c), weights: factor(p.G,
			p.TransG, r, others),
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
