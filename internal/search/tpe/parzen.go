package tpe

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

// parzen is a mixture on the unit cube: a kernel around each of some points, and a uniform prior.
// A kernel is a product over the dimensions, and is uniform in those that its point lacks.
// The zero parzen is the prior alone.
type parzen struct {
	history *History
	centres []int     // the numbers of trials
	weights []float64 // theirs, and last the prior's; they sum to 1
	width   float64   // of a kernel in a range: the deviation of a Gaussian cut off at the ends
	spread  float64   // of a kernel in a choice: the share that is spread over all the options

	axes map[dimKey]*axis
}

// newParzen narrows the kernels as the trials grow many. Among good points the first weigh most.
// The others' kernels are narrower, so that l/g shuns the very places that have been tried.
// The prior weighs as much as the mean point. The constants were chosen by trial, on eight problems
// built from the sphere, Levy, Dixon–Price, Michalewicz and six-hump camel functions.
func newParzen(h *History, centres []int, trials int, good bool) parzen {
	shrink := float64(startup) / float64(max(trials, startup))
	p := parzen{
		history: h, centres: centres, width: 0.15 * math.Pow(shrink, 0.7), spread: 0.8 * math.Sqrt(shrink),
		axes: map[dimKey]*axis{},
	}
	if !good {
		p.width *= 0.6
	}
	n := len(centres)
	p.weights = make([]float64, n+1)
	for i := range n {
		p.weights[i] = 1
		if good {
			p.weights[i] = float64(n - i)
		}
	}
	p.weights[n] = max(1, floats.Sum(p.weights)/float64(max(1, n)))
	floats.Scale(1/floats.Sum(p.weights), p.weights)
	return p
}

// pick draws one of the kernels, and returns its centre. The prior's is nil.
func (p parzen) pick(s *random.Stream) Point {
	u := s.Float64()
	for i, trial := range p.centres {
		u -= p.weights[i]
		if u < 0 {
			return p.history.points[trial]
		}
	}
	return nil
}

// draw returns a value of d from the kernel around centre.
func (p parzen) draw(s *random.Stream, centre Point, d Dim) float64 {
	mid, ok := d.place(centre)
	switch {
	case !ok || d.Choices != nil && s.Float64() < p.spread:
		return d.at(s.Float64())
	case d.Choices != nil:
		return d.at(mid)
	}
	for {
		if u := mid + p.deviation(d)*s.Normal(); u >= 0 && u <= 1 {
			return d.at(u)
		}
	}
}

// deviation keeps a whole number's neighbours within reach.
func (p parzen) deviation(d Dim) float64 {
	if n := d.cells(); n > 0 {
		return max(p.width, 0.4/n)
	}
	return p.width
}

// negligible is how far below the prior, as a logarithm, a kernel adds nothing that a float64 could hold.
const negligible = 45

// logDensity is that of the mixture at a point, over the dimensions that the point has.
// It is +Inf as soon as it is seen to be clearly above limit.
//
// The kernels narrow as the trials grow many, so most are too far from a point to count.
func (p parzen) logDensity(dims []Dim, point Point, limit float64) float64 {
	factors := make([]factor, len(dims))
	reach := float64(negligible)
	for i, d := range dims {
		factors[i] = p.axis(d).at(point)
		reach += factors[i].logPeak
	}
	prior := math.Log(p.weights[len(p.centres)])
	share := math.Exp(prior - limit) // of the limit, so far
	var terms []float64
	for i, trial := range p.centres {
		if share > 1+1e-9 {
			return math.Inf(1)
		}
		if isFar(factors, trial, reach) {
			continue
		}
		term := math.Log(p.weights[i])
		for j := range factors {
			term += factors[j].log(trial)
		}
		terms = append(terms, term)
		share += math.Exp(term - limit)
	}
	return floats.LogSumExp(append(terms, prior))
}

// isFar reports whether a trial's kernel has fallen from its peak by more than reach, as a logarithm.
func isFar(factors []factor, trial int, reach float64) bool {
	for i := range factors {
		reach -= factors[i].fall(trial)
		if reach < 0 {
			return true
		}
	}
	return false
}
