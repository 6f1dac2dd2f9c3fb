package tpe

import "math"

// An axis is a parzen's kernels in one dimension. Every candidate needs them, so it keeps what it works out.
type axis struct {
	Dim
	means   []float64 // by trial; NaN where its kernel is uniform
	n       float64   // cells
	sigma   float64
	logPeak float64 // no kernel is higher

	same, other float64   // in a choice: the logarithm of a kernel at its own option, and at the others
	logMasses   []float64 // by trial, of σ times the Gaussian's share that lies within the range; 0 until it is needed
}

func (p parzen) axis(d Dim) *axis {
	key := d.key()
	if a := p.axes[key]; a != nil {
		return a
	}
	a := &axis{Dim: d, means: p.history.placesIn(d), n: d.cells(), sigma: p.deviation(d)}
	if d.Choices != nil {
		a.same = math.Log(p.spread + (1-p.spread)*a.n)
		a.other = math.Log(p.spread)
		a.logPeak = a.same
	} else {
		a.logMasses = make([]float64, len(a.means))
		a.logPeak = -math.Log(a.sigma * mass(0, 1/a.sigma))
	}
	p.axes[key] = a
	return a
}

// coarse reports whether a whole number's kernels must be integrated over its cells. Wider ones are nearly
// level within a cell.
func (a *axis) coarse() bool { return a.Choices == nil && a.n > 0 && a.n*a.sigma < 3 }

func (a *axis) logMass(trial int) float64 {
	if a.logMasses[trial] == 0 {
		mid := a.means[trial]
		a.logMasses[trial] = math.Log(a.sigma * mass(-mid/a.sigma, (1-mid)/a.sigma))
	}
	return a.logMasses[trial]
}

// A factor is the kernels of an axis at one place.
type factor struct {
	*axis
	u      float64
	byCell []float64 // on a coarse axis, log for the trials in each cell; 0 until it is needed
}

func (a *axis) at(p Point) factor {
	f := factor{axis: a}
	f.u, _ = a.place(p)
	if a.coarse() {
		f.byCell = make([]float64, int(a.n))
	}
	return f
}

// fall returns no more than how far a trial's log lies below logPeak. It is quick.
func (f *factor) fall(trial int) float64 {
	gap := math.Abs(f.u - f.means[trial])
	if f.byCell != nil {
		gap -= 0.5 / f.n // to the near side of the cell
	}
	if f.Choices != nil || !(gap > 0) {
		return 0
	}
	z := gap / f.sigma
	return z * z / 2
}

// log returns the logarithm of a trial's kernel.
func (f *factor) log(trial int) float64 {
	mid := f.means[trial]
	z := (f.u - mid) / f.sigma
	switch {
	case math.IsNaN(mid):
		return 0
	case f.Choices != nil && f.u == mid:
		return f.same
	case f.Choices != nil:
		return f.other
	case f.byCell == nil:
		return -z*z/2 - logRoot2Pi - f.logMass(trial)
	}
	cell := int(mid * f.n)
	half := 0.5 / f.n / f.sigma
	if f.byCell[cell] == 0 {
		f.byCell[cell] = math.Log(f.n*mass(z-half, z+half)*f.sigma) - f.logMass(trial)
	}
	return f.byCell[cell]
}

var logRoot2Pi = math.Log(2*math.Pi) / 2

// mass is the standard normal's between two points.
func mass(from, to float64) float64 { return (math.Erf(to/math.Sqrt2) - math.Erf(from/math.Sqrt2)) / 2 }
