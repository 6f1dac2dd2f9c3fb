package tpe

import (
	"math"
	"strings"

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

	known map[dimKey][]kernel
}

// newParzen narrows the kernels as the trials grow many. Among good points the first weigh most.
// The others' kernels are narrower, so that l/g shuns the very places that have been tried.
// The prior weighs as much as the mean point. The constants were chosen by trial: see docs/studies.md.
func newParzen(points []Point, trials int, good bool) parzen {
	youth := float64(startup) / float64(max(trials, startup))
	p := parzen{width: 0.15 * math.Pow(youth, 0.7), stray: 0.8 * math.Sqrt(youth), known: map[dimKey][]kernel{}}
	if !good {
		p.width *= 0.6
	}
	for i, point := range points {
		weight := 1.0
		if good {
			weight = float64(len(points) - i)
		}
		p.centres, p.weights = append(p.centres, point), append(p.weights, weight)
	}
	p.centres, p.weights = append(p.centres, nil), append(p.weights, max(1, floats.Sum(p.weights)/float64(max(1, len(points)))))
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

// deviation keeps a whole number's neighbours within reach.
func (p parzen) deviation(d Dim) float64 {
	if n := d.cells(); n > 0 {
		return max(p.width, 0.4/n)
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
		n, sigma := d.cells(), p.deviation(d)
		same, other := math.Log(p.stray+(1-p.stray)*n), math.Log(p.stray)
		for _, k := range p.kernels(d) {
			switch z := (u - k.mid) / sigma; {
			case d.Choices == nil && n > 0 && n*sigma < 3: // wider kernels are nearly level within a cell
				terms[k.centre] += math.Log(n*mass(z-0.5/n/sigma, z+0.5/n/sigma)*sigma) - k.logMass
			case d.Choices == nil:
				terms[k.centre] += -z*z/2 - logRoot2Pi - k.logMass
			case u == k.mid:
				terms[k.centre] += same
			default:
				terms[k.centre] += other
			}
		}
	}
	return floats.LogSumExp(terms)
}

var logRoot2Pi = math.Log(2*math.Pi) / 2

// mass is the standard normal's between two points.
func mass(from, to float64) float64 { return (math.Erf(to/math.Sqrt2) - math.Erf(from/math.Sqrt2)) / 2 }

// kernel is one centre's in one dimension.
type kernel struct {
	centre  int
	mid     float64
	logMass float64 // of σ times the Gaussian's share that lies within the range
}

// kernels lists those that are not uniform in d. Every candidate needs them, so they are kept.
func (p parzen) kernels(d Dim) []kernel {
	key := dimKey{d.Name, d.Low, d.High, d.Log, d.Whole, strings.Join(d.Choices, "\n")}
	list, known := p.known[key]
	for i := 0; i < len(p.centres) && !known; i++ {
		if mid, ok := d.place(p.centres[i]); ok {
			sigma := p.deviation(d)
			list = append(list, kernel{i, mid, math.Log(sigma * mass(-mid/sigma, (1-mid)/sigma))})
		}
	}
	p.known[key] = list
	return list
}

// dimKey is a Dim that can be compared. One name may have other ranges in other branches.
type dimKey struct {
	name       string
	low, high  float64
	log, whole bool
	choices    string
}
