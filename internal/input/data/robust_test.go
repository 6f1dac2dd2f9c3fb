package data

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

// columnSet returns a set of one column, all of whose rows are for training.
func columnSet(values []float64, scaling Scaling) *Set {
	s := &Set{Schema: Schema{Columns: []Column{{Name: "x"}}}, Exact: [][]float64{values}, Scaling: scaling}
	for i, x := range values {
		s.Values, s.Train = append(s.Values, float32(x)), append(s.Train, int32(i))
	}
	return s
}

// scaled returns what some values become in a table of one column.
func scaled(t interface{ Fatal(...any) }, p *Preprocessor, values ...float64) (z []float64) {
	dst := make([]float32, p.Width())
	for _, x := range values {
		if err := p.Apply(dst, []float64{x}); err != nil {
			t.Fatal(err)
		}
		z = append(z, float64(dst[0]))
	}
	return z
}

func draws(n int, draw func(*rand.Rand) float64) []float64 {
	r, values := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
	for i := range values {
		values[i] = draw(r)
	}
	return values
}

func TestAnOrdinaryColumnIsStandardised(t *testing.T) {
	for name, draw := range map[string]func(*rand.Rand) float64{
		"normal":       func(r *rand.Rand) float64 { return 50 + 3*r.NormFloat64() },
		"uniform":      (*rand.Rand).Float64,
		"binary":       func(r *rand.Rand) float64 { return float64(r.IntN(4) / 3) },
		"milliseconds": func(r *rand.Rand) float64 { return 1.7e12 + float64(r.IntN(100000)) },
	} {
		for _, n := range []int{200, 5000} {
			values := draws(n, draw)
			mean, deviation := stat.PopMeanStdDev(values, nil)
			p := NewPreprocessor(columnSet(values, Robust))
			for _, want := range []float64{-4, -1, 0, 0.5, 4} {
				got := scaled(t, p, mean+want*deviation)[0]
				if !(math.Abs(got-want) <= 1e-5) {
					t.Errorf("%d %s values: %v deviations became %v", n, name, want, got)
				}
			}
		}
	}
}

func TestWildValuesLeaveTheRestTheirSpread(t *testing.T) {
	for name, draw := range map[string]func(*rand.Rand) float64{
		"normal":      func(r *rand.Rand) float64 { return 5e4 + 1e4*r.NormFloat64() },
		"binary":      func(r *rand.Rand) float64 { return float64(r.IntN(2)) },
		"mostly zero": func(r *rand.Rand) float64 { return float64(r.IntN(10)/9) * r.ExpFloat64() },
	} {
		for _, wild := range [][]float64{{5e7}, {-1e30}, {1e9, 1e12, -1e9}} {
			values := draws(500, draw)
			p := NewPreprocessor(columnSet(slices.Concat(wild, values), Robust))
			deviation := stat.StdDev(scaled(t, p, values...), nil)
			if !(deviation > 0.5) {
				t.Errorf("with %v, the other %s values have the deviation %v", wild, name, deviation)
			}
		}
	}
}

func TestRowsInOtherUnitsLeaveTheRestTheirSpread(t *testing.T) {
	values := draws(1000, func(r *rand.Rand) float64 { return 50 + 10*r.NormFloat64() })
	floats.Scale(1000, values[850:])
	z := scaled(t, NewPreprocessor(columnSet(values, Robust)), values...)
	if deviation := stat.StdDev(z[:850], nil); !(deviation > 0.25) || !(slices.Max(z) < 6) {
		t.Errorf("the rest have the deviation %v, and the greatest is %v", deviation, slices.Max(z))
	}
}

func TestOnlyALongTailGetsALogarithm(t *testing.T) {
	for _, c := range []struct{ origin, sign float64 }{{0, 1}, {0, -1}, {1e-3, 1}, {1e-3, -1}} {
		logs := draws(1000, func(r *rand.Rand) float64 { return 3*r.NormFloat64() - 20 })
		var values []float64
		for _, x := range logs {
			values = append(values, c.origin+c.sign*math.Exp(x))
		}
		z := scaled(t, NewPreprocessor(columnSet(values, Robust)), values...)
		if r := c.sign * stat.Correlation(z, logs, nil); !(r > 0.99) {
			t.Errorf("%+v: log-normal values have the correlation %v with their logarithms", c, r)
		}
	}
	for name, c := range map[string]struct {
		draw   func(*rand.Rand) float64
		linear bool
	}{
		"exponential": {(*rand.Rand).ExpFloat64, true},
		"Cauchy":      {func(r *rand.Rand) float64 { return r.NormFloat64() / r.NormFloat64() }, true},
		"signed log-normal": {
			func(r *rand.Rand) float64 { return math.Copysign(math.Exp(3*r.NormFloat64()), r.NormFloat64()) }, false,
		},
	} {
		z := scaled(t, NewPreprocessor(columnSet(draws(1000, c.draw), Robust)), 0, 2, 4)
		if linear := math.Abs(z[0]+z[2]-2*z[1]) < 1e-6; linear != c.linear {
			t.Errorf("among %s values, 0, 2 and 4 became %v", name, z)
		}
	}
}

func TestAConstantColumnStaysConstant(t *testing.T) {
	for _, scaling := range []Scaling{Robust, Standard, MinMax, Log, Quantile, Unscaled} {
		for _, values := range [][]float64{{1200, 1200}, {0}, {0.3, math.Nextafter(0.3, 1)}, {math.NaN()}} {
			s := columnSet(values, scaling)
			s.Decisions = []Decision{}
			p := NewPreprocessor(s)
			z := scaled(t, p, slices.Concat(values, []float64{1250, -1, math.NaN()})...)
			if p.Width() != 1 || slices.Min(z) != slices.Max(z) {
				t.Errorf("%q, trained on %v, gives %d outputs, and %v", scaling, values, p.Width(), z)
			}
		}
	}
}

func TestANearlyConstantColumnIgnoresFarValues(t *testing.T) {
	for name, values := range map[string][]float64{
		"jitter":   draws(300, func(r *rand.Rand) float64 { return 1200 + 0.01*r.NormFloat64() }),
		"two rows": append(slices.Repeat([]float64{3}, 300), 4, 4),
	} {
		z := scaled(t, NewPreprocessor(columnSet(values, Robust)), 1250, slices.Max(values))
		if z[0] != 0 || !(z[1] > 2 && z[1] < 4) {
			t.Errorf("%s: a far value and the greatest became %v", name, z)
		}
	}
}

func TestTheRobustScalingKeepsOrderAndIsFinite(t *testing.T) {
	number := rapid.Float64Range(-math.MaxFloat32, math.MaxFloat32)
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(number, 1, 80).Draw(t, "values")
		p := NewPreprocessor(columnSet(values, Robust))
		checkRoundTrip(t, p)
		z := scaled(t, p, slices.Sorted(slices.Values(values))...)
		far := scaled(t, p, number.Draw(t, "new value"))[0]
		if !slices.IsSorted(z) || !(max(-z[0], z[len(z)-1], math.Abs(far)) < 1000) {
			t.Errorf("they became %v, and the new one %v", z, far)
		}
	})
}
