package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search"
)

// Stat is a mean, and what it rests on.
type Stat struct {
	N       int // the runs, or pairs of runs, that it is the mean of
	Failed  int // those left out because a run diverged or failed
	Missing int // those left out as pruned, unfinished or without the measure

	Mean      float64 // NaN if N is 0
	Deviation float64 // the sample standard deviation; NaN if N is under 2
	Low, High float64 // Student's 95% interval for the mean; NaN if N is under 2

	// Devices lists, for a time, what the runs' stages were trained on. With more than one, mind what it means.
	Devices []string

	measure string
	paired  bool
	err     error // of the results that it was taken of
}

// String gives the mean ± the standard deviation, or a [Difference] with its interval, and the counts.
// For results with an Err, it is that.
func (s Stat) String() string {
	if s.err != nil {
		return s.err.Error()
	}
	text := describe.Spread(s.measure, s.Mean, s.Deviation)
	if s.paired {
		text = describe.Interval(s.measure, s.Mean, s.Low, s.High)
	}
	return fmt.Sprintf("%s (n = %s)", text, describe.Tally(s.N, s.Failed, s.Missing))
}

// Mean returns the mean of a measure over the runs that are done. A model that
// several rows share, as an earlier stage may be, counts once.
func (r *Results) Mean(m Measure) Stat {
	s := sample{Stat: Stat{err: r.Err}}
	seen := map[any]bool{}
	for _, row := range r.Rows {
		if row.State == Done {
			var identity any = row.Model.Key
			if row.Model.Key == "" {
				identity = row.Model
			}
			if seen[identity] {
				continue
			}
			seen[identity] = true
		}
		s.add(m, row)
	}
	return s.stat()
}

// Difference returns the mean of a measure in a less the same in b, over the pairs of runs that
// have the same repeat and fold, and so the same seeds and splits. Each of a and b
// must be one combination of settings, and for a score they must have the same data.
// An interval that excludes 0 is a difference beyond noise.
func Difference(a, b *Results, m Measure) (Stat, error) {
	first, errA := a.byRepeat()
	second, errB := b.byRepeat()
	s := sample{Stat: Stat{paired: true}}
	if err := cmp.Or(errA, errB); err != nil {
		return s.stat(), err
	}
	one, other, mixed := twoProblems(slices.Concat(a.Rows, b.Rows))
	if mixed && m.score {
		why := search.Incomparable(one, other)
		return s.stat(), fmt.Errorf("study: %s; take the difference between runs on one", why)
	}
	for _, row := range a.Rows {
		if other, paired := second[[2]int{row.Repeat, row.Fold}]; paired {
			s.add(m, row, other)
		}
	}
	pairs := len(s.values) + s.Failed + s.Missing
	if pairs == 0 {
		return s.stat(), errors.New("study: the two sets of runs have no repeat and fold in common; " +
			"give both studies the same Repeats and Folds")
	}
	s.Missing += len(first) + len(second) - 2*pairs
	return s.stat(), nil
}

func (r *Results) byRepeat() (map[[2]int]Row, error) {
	rows := map[[2]int]Row{}
	for _, row := range r.Rows {
		at := [2]int{row.Repeat, row.Fold}
		if other, twice := rows[at]; twice {
			return nil, fmt.Errorf("study: trials %d and %d are both on one side of a difference; "+
				"narrow it to one with Where or Best", other.Trial, row.Trial)
		}
		rows[at] = row
	}
	return rows, r.Err
}

// sample is a Stat in the making.
type sample struct {
	Stat
	values []float64
}

// add takes in the measure of a row, less that of a second if there is one.
func (s *sample) add(m Measure, rows ...Row) {
	s.measure = m.Name
	if slices.ContainsFunc(rows, func(row Row) bool { return row.State == Diverged || row.State == Failed }) {
		s.Failed++
		return
	}
	x := math.NaN()
	if m.Of != nil && !slices.ContainsFunc(rows, func(row Row) bool { return row.State != Done }) {
		x = m.Of(rows[0].Model)
		if len(rows) > 1 {
			x -= m.Of(rows[1].Model)
		}
	}
	if math.IsNaN(x) {
		s.Missing++
		return
	}
	s.values = append(s.values, x)
	for _, row := range rows {
		for stage := row.Model; m.timed && stage != nil; stage = stage.Parent {
			if !slices.Contains(s.Devices, stage.Device) {
				s.Devices = append(s.Devices, stage.Device)
			}
		}
	}
}

func (s *sample) stat() Stat {
	out, nan := s.Stat, math.NaN()
	out.N = len(s.values)
	out.Mean, out.Deviation, out.Low, out.High = nan, nan, nan, nan
	if out.N > 0 {
		out.Mean = stat.Mean(s.values, nil)
	}
	if out.N > 1 {
		n := float64(out.N)
		out.Deviation = stat.StdDev(s.values, nil)
		half := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * out.Deviation / math.Sqrt(n)
		out.Low, out.High = out.Mean-half, out.Mean+half
	}
	return out
}
