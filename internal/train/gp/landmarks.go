package gp

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// landmarkJitter is the share by which the diagonal of the landmarks' Gram
// matrix is raised. It bounds how much whitening can magnify float32's errors.
const landmarkJitter = 1e-6

// solveOnLandmarks is Bayesian linear regression on the Nyström features φ, in one pass. What those
// leave of the function, k(x, x) − ‖φ‖², is independent noise, as it is in Snelson and Ghahramani's FITC (2006).
// In training every row has its mean.
func (f *fit) solveOnLandmarks(p *part, o observations, all pass) error {
	most := cmp.Or(f.Landmarks, DefaultLandmarks)
	order := f.Scope.Stream("pool").Perm(o.x.Rows)
	pool := pickRows(o.x, order[:min(len(order), max(4*most, 1000))])
	chosen, err := p.chooseLandmarks(f.d, pool, most, f.Scope.Stream("landmarks"))
	if err != nil {
		return err
	}
	m := len(chosen)
	p.method, p.points = OnLandmarks, pickRows(pool, chosen)
	p.nugget = p.covariance.diagonal(p.points, p.weights)
	floats.Scale(landmarkJitter, p.nugget)
	u, err := p.factor(f.d)
	if err != nil {
		return err
	}
	s := newDeviceSummer(f.Device, m, all.Outputs)
	defer s.device.Close()
	s.features = p.nystromOn(f.d, s, u)
	sums, err := f.sum(all, m, s)
	if err != nil {
		return err
	}
	if !finite(sums.Data) {
		return errNotFinite
	}
	left, prior, err := p.unexplained(f.d, o.x, order)
	if err != nil {
		return err
	}
	room := newSquare(m)
	for p.noise = max(p.noise, devicePrecision*prior); ; p.noise *= 10 {
		r, err := all.regress(f.d, sums, room, p.noise+left, devicePrecision)
		if errors.Is(err, linalg.ErrNotPositive) && p.noise < prior {
			continue // the sums' rounding errors were more than the noise
		}
		if err != nil {
			return err
		}
		p.adopt(f.d, r, p.noise+left)
		u.BackSubstitute(f.d, p.coefficients)
		return f.d.Err()
	}
}

// unexplained returns the means of k(x, x) − ‖φ‖² and of k(x, x), over the last rows in the given order.
func (p *part) unexplained(d cpu.Double, x cpu.Dense, order []int32) (left, prior float64, err error) {
	const rows = 2000
	x = pickRows(x, order[max(0, len(order)-rows):])
	b := cpu.NewDense(p.points.Rows, x.Rows)
	p.covariance.gram(d, b, p.points, x, p.weights)
	p.outer.Whiten(d, b)
	prior = floats.Sum(p.covariance.diagonal(x, p.weights)) / float64(x.Rows)
	return max(0, prior-floats.Dot(b.Data, b.Data)/float64(x.Rows)), prior, d.Err()
}

// chooseLandmarks draws rows of the pool, a round at a time, in proportion to what the earlier ones leave of their
// variance. This is Chen et al.'s randomly pivoted Cholesky (2022). It stops when far less is left than the noise.
func (p *part) chooseLandmarks(d cpu.Double, pool cpu.Dense, most int, rng *random.Stream) ([]int32, error) {
	most = min(most, pool.Rows)
	round := min(5*cpu.Grain, max(1, most/8))
	left, features := p.covariance.diagonal(pool, p.weights), cpu.NewDense(most, pool.Rows)
	priors := slices.Clone(left)
	enough := max(1e-3*p.noise*float64(pool.Rows), landmarkJitter*floats.Sum(priors))
	var chosen []int32
	for len(chosen) == 0 || len(chosen) < most && floats.Sum(left) > enough {
		drawn := drawByWeight(left, min(round, most-len(chosen)), rng)
		old, fresh := features.Slice(0, len(chosen)), features.Slice(len(chosen), len(chosen)+len(drawn))
		p.covariance.gram(d, fresh, pickRows(pool, drawn), pool, p.weights)
		d.Product(cpu.DoubleProduct{C: fresh, A: pickColumns(old, drawn), TransA: true, B: old, Scale: -1, Add: true})
		corner := cpu.NewDense(len(drawn), len(drawn))
		u, err := factorRaised(d, corner, landmarkJitter, func() {
			corner.Copy(pickColumns(fresh, drawn))
			for i, at := range drawn {
				corner.Row(i)[i] += landmarkJitter*priors[at] + leastAmplitude
			}
		})
		if err != nil {
			return nil, err
		}
		u.Whiten(d, fresh)
		for i, explained := range columnSquares(fresh) {
			left[i] = max(0, left[i]-explained)
		}
		chosen = append(chosen, drawn...)
		for _, at := range drawn {
			left[at] = 0
		}
	}
	return chosen, d.Err()
}

// drawByWeight returns n different indices: those whose exponential clocks, running at the weights' rates, ring first.
func drawByWeight(weights []float64, n int, rng *random.Stream) []int32 {
	times, order := make([]float64, len(weights)), make([]int32, len(weights))
	for i, weight := range weights {
		order[i] = int32(i)
		times[i] = -math.Log(1-rng.Float64()) / weight
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(times[a], times[b]) })
	return order[:n]
}

func pickColumns(m cpu.Dense, columns []int32) cpu.Dense {
	picked := cpu.NewDense(m.Rows, len(columns))
	for i := range m.Rows {
		for j, at := range columns {
			picked.Row(i)[j] = m.Row(i)[at]
		}
	}
	return picked
}

// nystromOn returns the function that sets φ = k(x, landmarks)·U⁻¹ on a summer's device.
func (p *part) nystromOn(d cpu.Double, s *deviceSummer, u linalg.Upper) func(phi compute.Matrix, x cpu.Dense) {
	m := u.Rows
	lower := cpu.NewDense(m, m)
	u.Whitener(d, lower)
	whitener, values := s.device.Alloc(m, m), s.device.Alloc(blockRows, m)
	s.write(whitener, lower)
	gram := p.gramOn(d, s)
	return func(phi compute.Matrix, x cpu.Dense) {
		k := values.Top(x.Rows)
		gram(k, x)
		for lo := 0; lo < m; lo += triangleColumns {
			hi := min(lo+triangleColumns, m)
			s.device.Product(compute.Product{
				C: phi.Columns(lo, hi), A: k.Columns(0, hi), B: whitener.Slice(lo, hi).Columns(0, hi), TransB: true,
			})
		}
	}
}

// gramOn returns the function that sets k(x, landmarks) on a summer's device. The host computes all but radial kernels.
func (p *part) gramOn(d cpu.Double, s *deviceSummer) func(k compute.Matrix, x cpu.Dense) {
	m, width := p.points.Rows, p.points.Cols
	r, ok := p.covariance.(radial)
	if !ok {
		values := cpu.NewDense(blockRows, m)
		return func(k compute.Matrix, x cpu.Dense) {
			p.covariance.gram(d, values.Slice(0, x.Rows), x, p.points, p.weights)
			s.write(k, values.Slice(0, x.Rows))
		}
	}
	centre, _ := moments(p.points)
	lengths := r.lengthsAt(p.weights)
	op := compute.Radial{Y: s.device.Alloc(m, width), ColNorms: s.device.Alloc(1, m), Shape: r.shape, Gamma: 1}
	if r.shape == compute.Gaussian {
		op.Gamma = 0.5
	}
	s.write(op.Y, inLengths(p.points, centre, lengths))
	s.device.DotRows(op.ColNorms, op.Y, op.Y)
	rows, norms := s.device.Alloc(blockRows, width), s.device.Alloc(1, blockRows)
	return func(k compute.Matrix, x cpu.Dense) {
		op.K, op.X, op.RowNorms = k, rows.Top(x.Rows), norms.Columns(0, x.Rows)
		s.write(op.X, inLengths(x, centre, lengths))
		s.device.DotRows(op.RowNorms, op.X, op.X)
		s.device.Product(compute.Product{C: k, A: op.X, B: op.Y, TransB: true})
		s.device.Radial(op)
	}
}
