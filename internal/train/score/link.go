package score

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Link turns the mean m of a regression on one-hot labels into a class's logit,
//
//	power·log(m + √(m² + softness²)) + slope·m.
//
// The first term alone makes m itself the probability, as it is where classes overlap. The second sharpens it.
// The values are the logarithms of power, slope and softness.
type Link [3]float64

// UsualLink is the centre of a Link's normal prior.
var UsualLink = Link{0, 0, math.Log(0.05)}

// LinkDeviation is the width of that prior.
const LinkDeviation = 2

// Apply replaces means by logits.
func (l Link) Apply(means []float64) {
	power, slope, softness := math.Exp(l[0]), math.Exp(l[1]), math.Exp(l[2])
	for j, m := range means {
		means[j] = power*math.Asinh(m/softness) + slope*m // the logarithm, but for a constant
	}
}

// FitLink returns the most probable Link, by Fisher's scoring, given held-out
// rows' means and how often each class was seen there. Both have a value for each row and class.
func FitLink(means, counts []float64, classes int) Link {
	l := UsualLink
	loss, step := l.scoring(means, counts, classes)
	for tries := 0; tries < 40 && floats.Norm(step[:], math.Inf(1)) > 0.01; tries++ {
		next := l
		floats.Add(next[:], step[:])
		nextLoss, nextStep := next.scoring(means, counts, classes)
		if nextLoss < loss {
			l, loss, step = next, nextLoss, nextStep
		} else {
			floats.Scale(0.25, step[:])
		}
	}
	return l
}

// scoring returns the cross-entropy with the prior's penalty, and a step towards their least sum.
func (l Link) scoring(means, counts []float64, classes int) (loss float64, step Link) {
	const precision = 1.0 / (LinkDeviation * LinkDeviation)
	var descent Link
	information := make([]float64, len(l)*len(l))
	for k := range l {
		loss += precision * (l[k] - UsualLink[k]) * (l[k] - UsualLink[k]) / 2
		descent[k], information[k*len(l)+k] = precision*(UsualLink[k]-l[k]), precision
	}
	power, slope, softness := math.Exp(l[0]), math.Exp(l[1]), math.Exp(l[2])
	logits, slopes := make([]float64, classes), make([]Link, classes)
	for at := 0; at < len(means); at += classes {
		for c, m := range means[at:][:classes] {
			u := m / softness
			slopes[c] = Link{power * math.Asinh(u), slope * m, -power * u / math.Sqrt(1+u*u)}
			logits[c] = slopes[c][0] + slopes[c][1]
		}
		seen := counts[at:][:classes]
		total, normaliser := floats.Sum(seen), floats.LogSumExp(logits)
		var centre Link
		for c, logit := range logits {
			loss += seen[c] * (normaliser - logit)
			logits[c] = math.Exp(logit - normaliser)
			floats.AddScaled(centre[:], logits[c], slopes[c][:])
		}
		for c, p := range logits {
			for j := range l {
				away := slopes[c][j] - centre[j]
				descent[j] += seen[c] * away
				for k := j; k < len(l); k++ {
					information[j*len(l)+k] += total * p * away * (slopes[c][k] - centre[k])
				}
			}
		}
	}
	var factor mat.Cholesky
	if !factor.Factorize(mat.NewSymDense(len(l), information)) {
		return loss, Link{}
	}
	_ = factor.SolveVecTo(mat.NewVecDense(len(l), step[:]), mat.NewVecDense(len(l), descent[:])) // it only warns
	floats.Scale(1/max(1, floats.Norm(step[:], math.Inf(1))), step[:])
	return loss, step
}
