package random

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// The vectors are those of Random123's kat_vectors for philox4x32 with ten rounds.
func TestPhiloxKnownAnswers(t *testing.T) {
	for _, c := range []struct {
		lo, hi uint64
		key    Key
		want   [4]uint32
	}{
		{0, 0, Key{}, [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
		{math.MaxUint64, math.MaxUint64, Key{0xffffffff, 0xffffffff}, [4]uint32{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
		{
			0x85a308d3_243f6a88, 0x03707344_13198a2e, Key{0xa4093822, 0x299f31d0}, [4]uint32{
				0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1,
			},
		},
	} {
		if got := c.key.Block(c.lo, c.hi); got != c.want {
			t.Errorf("key %x: got %x, want %x", c.key, got, c.want)
		}
	}
}

func TestStreamReadsBlocksInOrder(t *testing.T) {
	s, key := New(7, "a"), NewKey(7, "a")
	for i := range uint64(3) {
		x, y := s.Uint64(), s.Uint64()
		if got := [4]uint32{uint32(x), uint32(x >> 32), uint32(y), uint32(y >> 32)}; got != key.Block(i, 0) {
			t.Errorf("block %d is %x, want %x", i, got, key.Block(i, 0))
		}
	}
}

func TestStreamsDiffer(t *testing.T) {
	a := Scope{1, "a"}
	seen := map[uint64]int{}
	for i, s := range []*Stream{
		New(1, "a"), New(2, "a"), New(1+1<<32, "a"), New(1, "b"), a.Stream("x"), a.Stream("y"), a.In("x").Stream("y"),
		a.Stream("xy"),
	} {
		first := s.Uint64()
		if j, ok := seen[first]; ok {
			t.Errorf("streams %d and %d start alike", j, i)
		}
		seen[first] = i
	}
}

func TestContinuousDistributions(t *testing.T) {
	const n = 50000
	for name, c := range map[string]struct {
		draw func(*Stream) float64
		cdf  func(float64) float64
	}{
		"Float64": {(*Stream).Float64, distuv.UnitUniform.CDF},
		"Normal":  {(*Stream).Normal, distuv.UnitNormal.CDF},
	} {
		s, x := New(1, name), make([]float64, n)
		for i := range x {
			x[i] = c.draw(s)
		}
		if r := stat.Correlation(x[1:], x[:n-1], nil); !(math.Abs(r) <= 4/math.Sqrt(n)) {
			t.Errorf("%s: successive draws have correlation %v", name, r)
		}
		slices.Sort(x)
		for i, v := range x {
			// Kolmogorov's test at the 0.1% level.
			if gap := math.Abs(c.cdf(v) - float64(i)/n); !(gap <= 1.95/math.Sqrt(n)) {
				t.Fatalf("%s: the distribution is off by %v at %v", name, gap, v)
			}
		}
	}
}

func TestDiscreteDistributions(t *testing.T) {
	const n, outcomes = 24000, 24
	for name, draw := range map[string]func(*Stream) any{
		"IntN": func(s *Stream) any { return s.IntN(outcomes) },
		"Perm": func(s *Stream) any { return s.Perm(4) },
	} {
		s, counts := New(1, name), map[string]float64{}
		for range n {
			counts[fmt.Sprint(draw(s))]++
		}
		var chi2 float64
		for _, count := range counts {
			excess := count - n/outcomes
			chi2 += excess * excess / (n / outcomes)
		}
		if len(counts) != outcomes || chi2 > (distuv.ChiSquared{K: outcomes - 1}).Quantile(0.999) {
			t.Errorf("%s: χ² is %v for %v", name, chi2, counts)
		}
	}
}

func TestNormalsAreNormalsDraws(t *testing.T) {
	for _, n := range []int{0, 1, 7, 5000, 500_001} {
		got, one := make([]float64, n), New(3, "normals")
		New(3, "normals").Normals(n, func(first int, draws []float64) { copy(got[first:], draws) })
		for i, x := range got {
			if want := one.Normal(); x != want {
				t.Fatalf("draw %d of %d is %v, want %v", i, n, x, want)
			}
		}
	}
}
