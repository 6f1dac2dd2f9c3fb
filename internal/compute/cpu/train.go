package cpu

import (
	"cmp"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
)

// Loss implements compute.Device.
func (d *Device) Loss(p compute.Loss) {
	r, c := p.Outputs.Rows, p.Outputs.Cols
	if p.History.Present() {
		first := d.steps[0].First
		d.Copy(p.History.Slice(first, first+r), p.Outputs)
	}
	d.losses = slices.Grow(d.losses[:0], 2*r)[:2*r]
	job := rowsJob{
		dst: target(p.Grad, r, c), a: source(p.Outputs, r, c), b: source(p.Targets, r, c),
		other: view{d.losses, 2, 2}, row: crossEntropyRow,
	}
	if p.Squared {
		job.row = squaredRow
	}
	d.eachRow(p.Outputs, job)
	each, totals := target(p.Each, 1, r).values, target(p.Totals, 1, 2).values
	var loss, right float32
	for i := range r {
		loss, right = loss+d.losses[2*i], right+d.losses[2*i+1]
		if each != nil {
			each[i] = d.losses[2*i]
		}
	}
	if totals != nil {
		totals[0], totals[1] = totals[0]+loss, totals[1]+right
	}
}

func squaredRow(j *rowsJob, s *scratch, i int) {
	grad, out := j.dst.span(i, 0, j.cols, s.spare), j.other.row(i)
	j.level.affine(grad, j.b.row(i), j.a.row(i), -1)
	out[0], out[1] = j.level.dot(grad, grad)/float32(j.cols), 0
	j.level.affine(grad, grad, s.zeros, 2/float32(j.cols*j.n))
}

func crossEntropyRow(j *rowsJob, s *scratch, i int) {
	grad, z, t := j.dst.span(i, 0, j.cols, s.spare), j.a.row(i), j.b.row(i)
	guess, truth := 0, 0
	for c := range z {
		if z[c] > z[guess] {
			guess = c
		}
		if t[c] > t[truth] {
			truth = c
		}
	}
	var sum, weight, dot float64
	for c := range z {
		shifted := float64(z[c] - z[guess])
		grad[c] = float32(math.Exp(shifted))
		sum, weight, dot = sum+float64(grad[c]), weight+float64(t[c]), dot+float64(t[c])*shifted
	}
	for c := range z {
		grad[c] = flush(float32((float64(grad[c])*weight/sum - float64(t[c])) / float64(j.n)))
	}
	out := j.other.row(i)
	out[0], out[1] = float32(weight*math.Log(sum)-dot), 0
	if guess == truth {
		out[1] = 1
	}
}

// Update implements compute.Device.
func (d *Device) Update(p compute.Update) { d.eachElement(p.W, p.Grad, d.updating(&p)) }

// updating returns the job of an update.
func (d *Device) updating(p *compute.Update) rowsJob {
	step := d.steps[0]
	rate, epsilon := step.Rate*cmp.Or(p.Pace, 1), p.Epsilon
	var apply rule
	switch p.Rule {
	case compute.Momentum:
		apply = d.level.momentum
	case compute.RMSprop:
		apply = d.level.rmsprop
	case compute.Adam:
		// The two corrections for bias fold into the rate and ε.
		t := float64(step.Number)
		root := math.Sqrt(1 - math.Pow(float64(p.Beta2), t))
		apply = d.level.adam
		rate *= float32(root / (1 - math.Pow(float64(p.Beta1), t)))
		epsilon *= float32(root)
	}
	r, c := p.Dims()
	return rowsJob{
		dst: target(p.W, r, c), other: source(p.Grad, r, c), a: target(p.M, r, c), b: target(p.V, r, c),
		rule: apply, x: [5]float32{rate, p.Decay, p.Beta1, p.Beta2, epsilon},
		row: func(j *rowsJob, s *scratch, i int) { j.update(s, i, 0, j.other.row(i)) },
	}
}

// update moves some of a row's weights, from a column on.
func (j *rowsJob) update(s *scratch, row, col int, grad []float32) {
	n := len(grad)
	j.rule(j.dst.span(row, col, n, nil), grad, j.a.span(row, col, n, s.spare), j.b.span(row, col, n, s.spare), j.x[0],
		j.x[1], j.x[2], j.x[3], j.x[4])
}
