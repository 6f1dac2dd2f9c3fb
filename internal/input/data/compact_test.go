package data

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// categories returns a set with a column for each count of levels, 0 being a number.
// Its training rows are the first 30, so they lack some levels.
func categories(counts ...int) (s *Set, all []int32) {
	s = &Set{}
	for _, count := range counts {
		c := Column{Name: strconv.Itoa(count)}
		for level := range count {
			c.Levels = append(c.Levels, strconv.Itoa(level))
		}
		s.Columns = append(s.Columns, c)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for row := range int32(100) {
		all = append(all, row)
		for j, count := range counts {
			x := float64(rng.IntN(cmp.Or(count, 7)))
			if j > 1 && rng.IntN(8) == 0 {
				x = math.NaN()
			}
			s.Values = append(s.Values, float32(x))
		}
	}
	s.Train = slices.Clone(all[:30])
	return s, all
}

func TestTableHasTheBitsOfApply(t *testing.T) {
	for _, decisions := range [][]Decision{nil, {}} { // only a user's file has flags, and drops unseen levels
		s, rows := categories(40, 0, 13, 200, 3, 0, 50)
		s.Decisions = decisions
		slices.Reverse(rows)
		p, d := NewPreprocessor(s), cpu.New(1)
		table, err := p.Table(s, rows)
		if err != nil || len(table.Runs) != 4 || len(table.Values) > 15*len(rows) {
			t.Fatalf("%d runs, %d values and the error %v", len(table.Runs), len(table.Values), err)
		}
		read := d.Alloc(len(rows), p.Width())
		d.Copy(read, d.Table(table))
		raw, want := make([]float64, p.Inputs()), make([]float32, p.Width())
		for i, row := range rows {
			s.Row(raw, int(row))
			got, _ := compute.Download(d, read.Slice(i, i+1))
			err := p.Apply(want, raw)
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("row %d is %v, want %v; the error is %v", row, got, want, err)
			}
		}
	}
}

func TestTableNamesALevelThatIsNotThere(t *testing.T) {
	s, rows := categories(40)
	p := NewPreprocessor(s)
	s.Values[77] = 40
	_, err := p.Table(s, rows)
	if err == nil || !strings.Contains(err.Error(), "row 77") || !strings.Contains(err.Error(), "0 to 39") {
		t.Errorf("the error is %v", err)
	}
}
