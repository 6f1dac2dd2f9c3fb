package nn

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// Sampling is a way to choose landmarks. Package kernels documents each.
type Sampling string

// The ways.
const (
	Uniform     Sampling = ""
	Replacement Sampling = "with replacement"
	ByClass     Sampling = "by class"
	KMeans      Sampling = "k-means++"
	Weighted    Sampling = "Drineas-Mahoney"
	Leverage    Sampling = "ridge leverage"
)

// samplers return the indices of training rows.
var samplers = map[Sampling]func(sampler) ([]int32, error){
	Uniform:     sampler.uniform,
	Replacement: sampler.withReplacement,
	ByClass:     sampler.byClass,
	KMeans:      sampler.kMeans,
	Weighted:    sampler.weighted,
	Leverage:    sampler.leverage,
}

// sampler chooses the landmarks of one map.
type sampler struct {
	*nystrom
	d    compute.Device
	rng  *random.Stream
	rows Rows
}

// first returns as many of order as there are landmarks, starting again if it runs out.
func (s sampler) first(order []int32) []int32 {
	chosen := make([]int32, s.Count)
	for i := range chosen {
		chosen[i] = order[i%len(order)]
	}
	return chosen
}

// candidates returns the random training rows that a costly choice is made among.
func (s sampler) candidates() []int32 {
	indices := s.rng.Perm(s.rows.Len())
	return indices[:min(len(indices), max(4096, 4*s.Count))]
}

// pool returns the candidates, and the means to compare them.
func (s sampler) pool() ([]int32, Candidates, error) {
	indices := s.candidates()
	precise, ok := s.rows.(PreciseRows)
	if ok {
		return indices, precise.Candidates(indices), nil
	}
	x, err := s.rows.Inputs(s.d, s.rows.Raw(indices))
	return indices, onDevice{s.nystrom, x}, err
}

func (s sampler) uniform() ([]int32, error) { return s.first(s.rng.Perm(s.rows.Len())), nil }

func (s sampler) withReplacement() ([]int32, error) {
	chosen := make([]int32, s.Count)
	for i := range chosen {
		chosen[i] = int32(s.rng.IntN(s.rows.Len()))
	}
	return chosen, nil
}

// byClass deals to the classes in turn, for as long as each has rows.
func (s sampler) byClass() ([]int32, error) {
	order := s.rng.Perm(s.rows.Len())
	turn, seen := make([]int, s.rows.Len()), map[int32]int{}
	for _, i := range order {
		turn[i] = seen[s.rows.Class(i)]
		seen[s.rows.Class(i)]++
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(turn[a], turn[b]) })
	return s.first(order), nil
}

// draw returns an index with probability in proportion to its weight; any, if all are 0.
func (s sampler) draw(weights []float64) int {
	left, last := s.rng.Float64()*floats.Sum(weights), s.rng.IntN(len(weights))
	for i, w := range weights {
		if w > 0 {
			last = i
			left -= w
			if left < 0 {
				break
			}
		}
	}
	return last
}

// kMeans is the seeding of Arthur and Vassilvitskii (2007): each landmark is drawn
// in proportion to its squared distance from the nearest one so far.
func (s sampler) kMeans() ([]int32, error) {
	indices, pool, err := s.pool()
	if err != nil {
		return nil, err
	}
	distancesFrom, nearest := pool.SquaredDistances(s.d), make([]float64, len(indices))
	var chosen []int32
	for len(chosen) < s.Count {
		at := s.draw(nearest)
		for i, d2 := range distancesFrom(at) {
			if len(chosen) == 0 || d2 < nearest[i] {
				nearest[i] = d2
			}
		}
		chosen = append(chosen, indices[at])
	}
	return chosen, nil
}

var errNoDiagonal = errors.New("k(x, x) is not positive for any row, so the rows cannot be weighted by it; " +
	"use another Sampling")

// diagonal returns k(xᵢ, xᵢ) for a pool of n rows.
func (s sampler) diagonal(pool Candidates, n int) (values []float64, err error) {
	const block = 16
	arena := &compute.Arena{Device: s.d}
	for lo := 0; lo < n && err == nil; lo += block {
		rows := Span{lo, min(lo+block, n)}
		var k *mat.Dense
		k, err = linalg.ToHost(arena, pool.Gram(arena, rows, rows))
		for i := range rows.Hi - lo {
			values = append(values, k.At(i, i))
		}
		arena.Close()
	}
	if !Finite(floats.Dot(values, values)) {
		return nil, cmp.Or(err, linalg.ErrNotFinite)
	}
	if floats.Max(values) <= 0 {
		return nil, cmp.Or(err, errNoDiagonal)
	}
	return values, err
}

// weighted is the sampling of Drineas and Mahoney (2005): with replacement, with
// probabilities pᵢ ∝ k(xᵢ, xᵢ)², and each landmark scaled by 1/√(m·pᵢ).
func (s sampler) weighted() ([]int32, error) {
	indices, pool, err := s.pool()
	if err != nil {
		return nil, err
	}
	p, err := s.diagonal(pool, len(indices))
	if err != nil {
		return nil, err
	}
	floats.Mul(p, p)
	floats.Scale(1/floats.Sum(p), p)
	var chosen []int32
	s.scales.draw(s.d, func() float64 {
		at := s.draw(p)
		chosen = append(chosen, indices[at])
		return 1 / math.Sqrt(float64(s.Count)*p[at])
	})
	return chosen, nil
}

// leverage draws without replacement, in proportion to ridge leverage scores. As
// in Musco and Musco (2017) they are estimated from a uniform sample S,
//
//	τᵢ ∝ k(xᵢ, xᵢ) − k(xᵢ, S)·(K(S, S) + λI)⁻¹·k(S, xᵢ),
//
// with λ the sum of K(S, S)'s eigenvalues after the first r, over r; here r = m/2.
func (s sampler) leverage() ([]int32, error) {
	indices, pool, err := s.pool()
	if err != nil {
		return nil, err
	}
	scores, err := s.diagonal(pool, len(indices))
	if err != nil {
		return nil, err
	}
	n := min(len(indices), max(2*s.Count, 128), 768)
	k := pool.Gram(s.d, Span{0, len(indices)}, Span{0, n})
	own := linalg.Symmetric(linalg.Fetch(s.d, k.Top(n)))
	var eigen mat.EigenSym
	if !linalg.AllFinite(own) || !eigen.Factorize(own, false) {
		return nil, linalg.ErrNotFinite
	}
	values, r := eigen.Values(nil), max(1, min(s.Count, n)/2)
	ridge := max(floats.Sum(values[:n-r])/float64(r), 10*linalg.EigenFloor*values[n-1])
	for i := range n {
		own.SetSym(i, i, own.At(i, i)+ridge)
	}
	features, explained := s.d.Alloc(len(indices), n), s.d.Alloc(1, len(indices))
	root, _ := linalg.InverseCholesky(own)
	s.d.Product(compute.Product{C: features, A: k, B: linalg.ToDevice(s.d, root)})
	s.d.DotRows(explained, features, features)

	// Sorting by an exponential draw over the weight samples without replacement.
	keys, order := make([]float64, len(indices)), make([]int32, len(indices))
	for i, e := range linalg.Fetch(s.d, explained).RawRowView(0) {
		keys[i] = -math.Log1p(-s.rng.Float64()) / max(scores[i]-e, 1e-9*ridge)
		order[i] = int32(i)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
	for i, at := range order {
		order[i] = indices[at]
	}
	return s.first(order), nil
}
