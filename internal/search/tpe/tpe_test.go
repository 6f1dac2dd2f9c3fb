package tpe

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

var someDims = []Dim{
	{Name: "x", Low: -2, High: 6},
	{Name: "x", Low: 1e-6, High: 10, Log: true},
	{Name: "x", Low: -1, High: 3, Whole: true},
	{Name: "x", Low: 1, High: 5000, Whole: true},
	{Name: "x", Choices: []string{"a", "b", "c"}},
}

// The ratio l/g means something only if logDensity is the density that draw draws from.
func TestDrawsFollowTheDensity(t *testing.T) {
	const draws, steps, bins = 20000, 3000, 15
	for _, d := range someDims {
		var h History
		for _, centre := range []Point{{"x": d.Value(d.at(0.02))}, {"x": d.Value(d.at(0.6))}, {"other": {}}} {
			h.add(centre)
		}
		p, s := newParzen(&h, []int{0, 1, 2}, 20, true), random.New(1, "draws")
		bin := func(point Point) int { u, _ := d.place(point); return min(int(u*bins), bins-1) }
		var gap [bins]float64
		for range draws {
			gap[bin(Point{"x": d.Value(p.draw(s, p.pick(s), d))})] += 1.0 / draws
		}
		for i := range steps {
			point := Point{"x": d.Value(d.at((float64(i) + 0.5) / steps))}
			gap[bin(point)] -= math.Exp(p.logDensity([]Dim{d}, point, math.Inf(1))) / steps
		}
		// A share's standard error is at most 0.0035.
		if !(slices.Max(gap[:]) <= 0.012 && slices.Min(gap[:]) >= -0.012) {
			t.Errorf("%+v: the shares drawn differ from the density's by %.3f", d, gap)
		}
	}
}

func TestValuesAreShortAndInRange(t *testing.T) {
	s := random.New(1, "ranges")
	for range 2000 {
		low := math.Pow(10, 20*s.Float64()-10)
		d, share := Dim{Low: low, High: low * (1 + math.Pow(10, 8*s.Float64()-4)), Log: s.IntN(2) == 0}, s.Float64()
		x := d.Between(share)
		printed, _ := strconv.ParseFloat(fmt.Sprintf("%.9g", x), 64)
		if x < d.Low || x > d.High || !(math.Abs(d.Share(x)-share) <= 1e-3) || printed != x && x != d.Low && x != d.High {
			t.Fatalf("%v of the way through %+v is %v", share, d, x)
		}
	}
	if x := (Dim{Low: -1, High: 1}).Between(0.4999999); math.Signbit(x) {
		t.Errorf("got %v, which would be printed with its sign", x)
	}
}

type result struct {
	trial int
	point Point
	loss  float64
}

// search runs rounds of five, and returns the trials from the best to the worst.
func search(seed uint64, trials int, learn bool, loss func(ask func(Dim) float64) float64) (done []result) {
	var h History
	for len(done) < trials {
		var order []int
		for _, r := range done {
			order = append(order, r.trial)
		}
		h.Rank(order, len(done))
		for range 5 {
			r := Propose(random.New(seed, fmt.Sprint(len(done))), &h, learn, func(draw func(Dim) float64) result {
				point := Point{}
				return result{
					len(done), point, loss(func(d Dim) float64 { point[d.Name] = d.Value(draw(d)); return point[d.Name].X }),
				}
			})
			done = append(done, r)
		}
		slices.SortStableFunc(done, func(a, b result) int { return cmp.Compare(a.loss, b.loss) })
	}
	return done
}

func TestBeatsRandomSearchInAConditionalSpace(t *testing.T) {
	loss := func(ask func(Dim) float64) float64 {
		sum := math.Pow(math.Log10(ask(Dim{Name: "rate", Low: 1e-6, High: 1, Log: true}))+2, 2)
		if ask(Dim{Name: "kind", Choices: []string{"a", "b", "c"}}) != 1 {
			return sum + 3
		}
		return sum + math.Pow(ask(Dim{Name: "x", Low: 0, High: 2})-1.5,
			2) + math.Abs(ask(Dim{Name: "n", Low: 1, High: 9, Whole: true})-7)/4
	}
	wins := 0
	for seed := range uint64(20) {
		if search(seed, 60, true, loss)[0].loss < search(seed, 60, false, loss)[0].loss {
			wins++
		}
	}
	if wins < 16 { // which a fair coin reaches once in 170 times
		t.Errorf("TPE won %d of 20", wins)
	}
}

// One branch is nearly as good anywhere as it gets, one has nothing to tune, and
// the last is better than they are in a two-hundredth of its space, which random trials seldom find.
func TestBranchThatNeedsTuningGetsIt(t *testing.T) {
	loss := func(ask func(Dim) float64) float64 {
		switch ask(Dim{Name: "kind", Choices: []string{"easy", "fixed", "hard"}}) {
		case 0:
			return 1 + ask(Dim{Name: "a", High: 1})/100
		case 1:
			return 1.02
		}
		return math.Hypot(ask(Dim{Name: "x", High: 1})-0.3, ask(Dim{Name: "y", High: 1})-0.6) / 0.04
	}
	found := 0
	for seed := range uint64(20) {
		if search(seed, 120, true, loss)[0].loss < 1 {
			found++
		}
	}
	if found < 15 { // random search expects 9, even if it spends all its trials in that branch
		t.Errorf("%d of 20 searches found the better branch", found)
	}
}

func TestSmallSpaceIsNotTriedTwice(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range search(1, 15, true, func(ask func(Dim) float64) float64 {
		return ask(Dim{Name: "a", Low: 1, High: 6, Whole: true}) + ask(Dim{Name: "b", Choices: []string{"p", "q", "r", "s"}})
	}) {
		seen[fmt.Sprint(r.point)] = true
	}
	if len(seen) != 15 {
		t.Errorf("15 trials had %d of the 24 points", len(seen))
	}
}
