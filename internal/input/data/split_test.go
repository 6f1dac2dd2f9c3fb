package data

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// sortedSet has counts[c] rows of class c, sorted by class as files often are.
func sortedSet(counts ...int) *Set {
	s := &Set{Schema: Schema{Classes: make([]string, len(counts))}}
	for c, n := range counts {
		s.Labels = append(s.Labels, slices.Repeat([]int32{int32(c)}, n)...)
	}
	return s
}

func classCounts(s *Set, rows []int32) []int {
	counts := make([]int, len(s.Classes))
	for _, row := range rows {
		counts[s.Labels[row]]++
	}
	return counts
}

func TestSplitIsAStratifiedPartition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := sortedSet(append(rapid.SliceOfN(rapid.IntRange(0, 60), 1, 8).Draw(t, "counts"), 40)...)
		n := len(whole.Labels)
		spec := Spec{
			Test:       rapid.Float64Range(0.05, 0.6).Draw(t, "test"),
			Validation: rapid.Float64Range(0.05, 0.9).Draw(t, "validation"),
			Seed:       rapid.Uint64().Draw(t, "seed"),
		}
		s, err := whole.Split(spec, 0)
		if err != nil {
			t.Fatal(err)
		}
		all := slices.Sorted(slices.Values(slices.Concat(s.Train, s.Validation, s.Test)))
		if len(all) != n {
			t.Fatalf("%d rows of %d", len(all), n)
		}
		for i, row := range all {
			if int(row) != i {
				t.Fatalf("row %d is missing or repeated", i)
			}
		}
		if !slices.IsSorted(s.Train) || !slices.IsSorted(s.Validation) || !slices.IsSorted(s.Test) {
			t.Error("a part is not ascending")
		}
		check := func(part, from []int32, fraction float64) {
			if !(math.Abs(float64(len(part))-fraction*float64(len(from))) <= 0.5) {
				t.Errorf("%d rows are not %v of %d", len(part), fraction, len(from))
			}
			got := classCounts(s, part)
			for c, count := range classCounts(s, from) {
				if exact := float64(count*len(part)) / float64(len(from)); !(math.Abs(float64(got[c])-exact) < 1) {
					t.Errorf("class %d has %d rows for a share of %v", c, got[c], exact)
				}
			}
		}
		check(s.Test, all, spec.Test)
		check(s.Validation, slices.Concat(s.Train, s.Validation), spec.Validation)
	})
}

func TestEveryRowIsAsLikelyToBeTestedOn(t *testing.T) {
	// 9 places among equal classes need a tie to be broken, which must favour neither.
	const seeds, p = 4000, 9.0 / 30
	whole := sortedSet(15, 15)
	times := make([]float64, 30)
	for seed := range uint64(seeds) {
		s, err := whole.Split(Spec{Test: p, Validation: 0.2, Seed: seed}, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range s.Test {
			times[row]++
		}
	}
	for row, n := range times {
		if z := (n - seeds*p) / math.Sqrt(seeds*p*(1-p)); !(math.Abs(z) <= 4) {
			t.Errorf("row %d is %.1f deviations from its binomial mean", row, z)
		}
	}
}

func TestTestRowsIgnoreValidation(t *testing.T) {
	whole := sortedSet(50, 30)
	a, _ := whole.Split(Spec{Test: 0.2, Validation: 0.1}, 0)
	b, _ := whole.Split(Spec{Test: 0.2, Validation: 0.5}, 0)
	if !slices.Equal(a.Test, b.Test) {
		t.Errorf("%v became %v", a.Test, b.Test)
	}
}

func TestOfficialTestSet(t *testing.T) {
	whole := sortedSet(50, 50)
	kept, _ := whole.Split(Spec{Validation: 0.25, Seed: 7}, 4)
	if !slices.Equal(kept.Test, []int32{96, 97, 98, 99}) || len(kept.Validation) != 24 || len(kept.Train) != 72 {
		t.Errorf("test rows %v, %d for validation, %d for training", kept.Test, len(kept.Validation), len(kept.Train))
	}
	pooled, _ := whole.Split(Spec{Test: 0.1, Validation: 0.25}, 4)
	if got := classCounts(pooled, pooled.Test); !slices.Equal(got, []int{5, 5}) {
		t.Errorf("pooled test rows have the classes %v", got)
	}
}

func TestALoneRowIsTrainedOn(t *testing.T) {
	s, _ := sortedSet(1, 19).Split(Spec{Test: 0.6, Validation: 0.6}, 0)
	if s.Train[0] != 0 {
		t.Errorf("training rows %v lack the only one of class 0", s.Train)
	}
}
