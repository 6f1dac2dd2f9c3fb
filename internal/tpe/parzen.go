package tpe

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/random"
)

// parzen is a mixture on the unit cube: a kernel around each of some points, and a uniform prior.
// A kernel is a product over the dimensions, and is uniform in those that its point lacks.
// The zero parzen is the prior alone.
type parzen struct {
	centres []Point   // the prior's is nil
	weights []float64 // they sum to 1
	width   float64   // of a kernel in a range: the deviation of a Gaussian cut off at the ends
	stray   float64   // of a kernel in a choice: the share that is spread over all the options
}

var Width, Shrink, Stray, StrayShrink, Prior, Decay, BadWidth = 0.15, 0.7, 0.5, 0.5, 1.0, 1.0, 1.0

// newParzen narrows the kernels as the trials grow many. If the points are graded, the first weigh most.
func newParzen(points []Point, trials int, graded bool) parzen {
	age := float64(startup) / float64(trials)
	p := parzen{width: Width * math.Pow(age, Shrink), stray: Stray * math.Pow(age, StrayShrink)}
	if !graded {
		p.width *= BadWidth
	}
	for i, point := range points {
		weight := 1.0
		if graded {
			weight = math.Pow(float64(len(points)-i), Decay)
		}
		p.centres, p.weights = append(p.centres, point), append(p.weights, weight)
	}
	p.centres, p.weights = append(p.centres, nil), append(p.weights, Prior*floats.Sum(p.weights)/float64(len(points)))
	floats.Scale(1/floats.Sum(p.weights), p.weights)
	return p
}

// pick draws one of the kernels.
func (p parzen) pick(s *random.Stream) Point {
	u := s.Float64()
	for i, weight := range p.weights {
		if u -= weight; u < 0 {
			return p.centres[i]
		}
	}
	return nil
}

// draw returns a value of d from the kernel around centre.
func (p parzen) draw(s *random.Stream, centre Point, d Dim) float64 {
	mid, ok := d.place(centre)
	switch {
	case !ok || d.Choices != nil && s.Float64() < p.stray:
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

var Cell = 0.4

// deviation keeps a whole number's neighbours within reach.
func (p parzen) deviation(d Dim) float64 {
	if n := d.cells(); n > 0 {
		return max(p.width, Cell/n)
	}
	return p.width
}

// logDensity is that of the mixture at a point, over the dimensions that the point has.
func (p parzen) logDensity(dims []Dim, point Point) float64 {
	terms := make([]float64, len(p.centres))
	for i, weight := range p.weights {
		terms[i] = math.Log(weight)
	}
	for _, d := range dims {
		u, _ := d.place(point)
		for i, centre := range p.centres {
			if mid, ok := d.place(centre); ok {
				terms[i] += p.logKernel(d, mid, u)
			}
		}
	}
	return floats.LogSumExp(terms)
}

// logKernel is the logarithm of a kernel's density in one dimension. For whole numbers it is the mean over u's cell.
func (p parzen) logKernel(d Dim, mid, u float64) float64 {
	n, sigma := d.cells(), p.deviation(d)
	mass := func(from, to float64) float64 {
		return (math.Erf((to-mid)/(sigma*math.Sqrt2)) - math.Erf((from-mid)/(sigma*math.Sqrt2))) / 2
	}
	switch {
	case d.Choices != nil && u == mid:
		return math.Log(p.stray + (1-p.stray)*n)
	case d.Choices != nil:
		return math.Log(p.stray)
	case n > 0 && n < 1e6:
		return math.Log(n * mass(u-0.5/n, u+0.5/n) / mass(0, 1))
	}
	z := (u - mid) / sigma
	return -z*z/2 - math.Log(sigma*math.Sqrt(2*math.Pi)*mass(0, 1))
}
