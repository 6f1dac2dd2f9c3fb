package gp

import (
	"errors"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// Method is how a posterior was found.
type Method int

// The methods.
const (
	Exact Method = iota
	OnLandmarks
	AmongWeights
)

// part is the posterior of some targets that share a kernel. With b the basis at x, which is k(points, x), or for
// a linear kernel x − points, and in units of the standardised targets,
//
//	mean = bᵀ·coefficients,   variance/a = k(x, x) − ‖φ‖² + ridge·‖R⁻ᵀφ‖²,   φ = U⁻ᵀb,
//
// where UᵀU = k(points, points) + nugget. An exact process has no third term.
// A linear kernel has only that, and its φ is b.
type part struct {
	first         int // of its targets
	means, scales []float64

	method           Method
	covariance       covariance
	weights          []float64
	amplitude, noise float64 // a and λ
	logEvidence      float64
	widened          float64 // if not 0, a is so many times the one that has the most evidence

	points       cpu.Dense // the training rows, the landmarks, or the rows' centre
	nugget       []float64
	coefficients cpu.Dense
	inner        linalg.Upper // R
	ridge        float64

	variation *part  // if not nil, its mean is the logarithm of a factor on the variances
	guard     *guard // of a deep kernel

	mu    sync.Mutex
	outer linalg.Upper // U. It is too large to store, and is computed again when it is first needed.
}

func (p *part) outputs() int { return len(p.means) }

func (p *part) standardise(y cpu.Dense) {
	for i := range y.Rows {
		floats.Sub(y.Row(i), p.means)
		floats.Div(y.Row(i), p.scales)
	}
}

// conclude sets the amplitude and the evidence from the sums for the given noise.
func (p *part) conclude(sums totals, noise float64) {
	p.amplitude, p.logEvidence = sums.amplitude(noise), sums.logEvidence(noise)
	for _, scale := range p.scales {
		p.logEvidence -= (sums.rows + sums.repeats) * math.Log(scale)
	}
}

// solveExactly conditions on the observations.
func (p *part) solveExactly(d cpu.Double, o observations) error {
	p.method, p.points = Exact, o.x
	p.nugget = p.covariance.diagonal(o.x, p.weights)
	floats.Scale(jitter, p.nugget)
	meanJitter := floats.Sum(p.nugget) / float64(o.x.Rows)
	for i, weight := range o.weights {
		p.nugget[i] += p.noise / weight
	}
	u, err := p.factor(d)
	if err != nil {
		return err
	}
	var sums totals
	p.coefficients, sums = solve(d, u, o)
	p.conclude(sums, p.noise)
	p.noise += meanJitter
	return d.Err()
}

// factor returns U.
func (p *part) factor(d cpu.Double) (linalg.Upper, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.outer.Rows > 0 {
		return p.outer, nil
	}
	k := newSquare(p.points.Rows)
	u, err := factorRaised(d, k, jitter, func() {
		p.covariance.square(d, k, cpu.Dense{}, p.points, p.weights)
		for i, nugget := range p.nugget {
			k.Row(i)[i] += nugget
		}
	})
	if err == nil {
		p.outer = u
	}
	return u, err
}

// factorRaised factors the matrix that fill sets k to. If rounding has made that
// indefinite it raises the diagonal by a share of its mean, from the given one up.
func factorRaised(d cpu.Double, k cpu.Dense, share float64, fill func()) (linalg.Upper, error) {
	const most = 1e-3
	for raise := 0.0; raise <= most; raise = max(share, 10*raise) {
		fill()
		mean := trace(k) / float64(k.Rows)
		for i := range k.Rows {
			k.Row(i)[i] += raise * mean
		}
		u, err := linalg.FactorBlocked(d, k)
		if err := d.Err(); err != nil {
			return u, err
		}
		if !errors.Is(err, linalg.ErrNotPositive) {
			return u, err
		}
	}
	return linalg.Upper{}, ErrNoEvidence
}

func trace(m cpu.Dense) (sum float64) {
	for i := range m.Rows {
		sum += m.Row(i)[i]
	}
	return sum
}

// basis returns b, with a column for each row of x.
func (p *part) basis(d cpu.Double, x cpu.Dense) cpu.Dense {
	b := cpu.NewDense(p.coefficients.Rows, x.Rows)
	if p.method != AmongWeights {
		p.covariance.gram(d, b, p.points, x, p.weights)
		return b
	}
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			b.Data[j*b.Stride+i] = v - p.points.Data[j]
		}
	}
	return b
}

// predictedRows is how many rows are predicted together.
const predictedRows = 10 * cpu.Grain

// predict sets the standardised means, and unless it is nil the variance over a, for each row of x.
func (p *part) predict(d cpu.Double, means cpu.Dense, variances []float64, x cpu.Dense) error {
	var u linalg.Upper
	if variances != nil && p.method != AmongWeights {
		var err error
		u, err = p.factor(d)
		if err != nil {
			return err
		}
	}
	inPieces(d, x.Rows, predictedRows, func(d cpu.Double, lo, hi int) {
		b := p.basis(d, x.Slice(lo, hi))
		d.Product(cpu.DoubleProduct{C: means.Slice(lo, hi), A: b, TransA: true, B: p.coefficients})
		if variances == nil {
			return
		}
		v := variances[lo:hi]
		clear(v)
		if p.method != AmongWeights {
			u.Whiten(d, b)
			for i, explained := range columnSquares(b) {
				v[i] = -explained
			}
			for i, prior := range p.covariance.diagonal(x.Slice(lo, hi), p.weights) {
				v[i] = max(0, prior+v[i])
			}
		}
		if p.method != Exact {
			p.inner.Whiten(d, b)
			floats.AddScaled(v, p.ridge, columnSquares(b))
		}
	})
	return d.Err()
}

// joint returns a factor of the function's covariance over a, between the rows of x.
func (p *part) joint(d cpu.Double, x cpu.Dense) (linalg.Upper, error) {
	k, b := newSquare(x.Rows), p.basis(d, x)
	priors := make([]float64, x.Rows) // rounding errors are in proportion to the prior's variance
	if p.method != AmongWeights {
		u, err := p.factor(d)
		if err != nil {
			return u, err
		}
		priors = p.covariance.diagonal(x, p.weights)
		p.covariance.square(d, k, cpu.Dense{}, x, p.weights)
		u.Whiten(d, b)
		linalg.AddGram(d, k, -1, b)
	}
	if p.method != Exact {
		p.inner.Whiten(d, b)
		linalg.AddGram(d, k, p.ridge, b)
	}
	room := newSquare(x.Rows)
	return factorRaised(d, room, jitter, func() {
		room.Copy(k)
		for i, prior := range priors {
			room.Row(i)[i] += 1e-12*(prior+k.Row(i)[i]) + leastAmplitude
		}
	})
}

// leaveOneOut returns the standardised mean that each observation would have if it were not a training row, and
// the variance over a of its difference from that. The observations of an exact process must be all its own.
func (p *part) leaveOneOut(d cpu.Double, o observations) (means cpu.Dense, variances []float64, err error) {
	n := o.x.Rows
	means, variances = cpu.NewDense(n, o.y.Cols), make([]float64, n)
	if p.method != Exact {
		if err := p.predict(d, means, variances, o.x); err != nil {
			return means, nil, err
		}
		for i, v := range variances {
			noise := p.ridge / o.weights[i]
			kept := max(1-v/noise, 0.1) // one minus the leverage
			if p.method == OnLandmarks {
				kept = 1 // there are far more rows than landmarks
			}
			for j, y := range o.y.Row(i) {
				means.Row(i)[j] = y - (y-means.Row(i)[j])/kept
			}
			variances[i] = p.noise/o.weights[i] + v/kept
		}
		return means, variances, nil
	}
	u, err := p.factor(d)
	if err != nil {
		return means, nil, err
	}
	// The residual is αᵢ/M⁻¹ᵢᵢ, and its variance 1/M⁻¹ᵢᵢ (Rasmussen and Williams, 2006, section 5.4.2).
	inPieces(d, n, predictedRows, func(d cpu.Double, lo, hi int) {
		identity := cpu.NewDense(n-lo, hi-lo)
		for i := range hi - lo {
			identity.Row(i)[i] = 1
		}
		linalg.Upper{Dense: u.Block(lo, n, lo, n)}.Whiten(d, identity)
		for i, precision := range columnSquares(identity) {
			variances[lo+i] = 1 / precision
			floats.AddScaledTo(means.Row(lo+i), o.y.Row(lo+i), -1/precision, p.coefficients.Row(lo+i))
		}
	})
	return means, variances, d.Err()
}
