package cpu

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/computetest"
)

// eachLevel tests what the processor has, so that a level which fails its self-check is not passed over.
func eachLevel(t *testing.T, levels []*level, test func(*testing.T, *level)) {
	for _, l := range levels {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			test(t, l)
		})
	}
}

func opener(l *level, threads int) func() compute.Device {
	return func() compute.Device { return newDevice(l, threads) }
}

func TestConformance(t *testing.T) {
	eachLevel(t, append(supported(), &portable), func(t *testing.T, l *level) { computetest.Run(t, opener(l, 2)) })
}

func TestLevelsAgreeWithPortable(t *testing.T) {
	eachLevel(t, supported(), func(t *testing.T, l *level) { computetest.Compare(t, opener(l, 1), opener(&portable, 1), false) })
}

func TestThreadsChangeNoBit(t *testing.T) {
	eachLevel(t, append(supported(), &portable),
		func(t *testing.T, l *level) { computetest.Compare(t, opener(l, 1), opener(l, 5), true) })
}

func TestSelfCheck(t *testing.T) {
	for _, l := range append(supported(), &portable) {
		wrongMap, wrongTile := *l, *l
		wrongMap.tanh, wrongTile.tiles[2] = l.sigmoid, l.tiles[3]
		if !l.agrees() || wrongMap.agrees() || wrongTile.agrees() {
			t.Errorf("%s passes: %v; with a wrong map: %v; with a wrong tile: %v", l.name, l.agrees(), wrongMap.agrees(),
				wrongTile.agrees())
		}
	}
}

func TestSettingCapsTheLevel(t *testing.T) {
	for _, name := range Levels() {
		t.Setenv(Setting, name)
		if d, err := Open(1); err != nil || d.level.name != name {
			t.Errorf("%s: got %v, %v", name, d, err)
		}
	}
	if !slices.Contains(Levels(), "portable") {
		t.Errorf("the levels are %q", Levels())
	}
	t.Setenv(Setting, "sse")
	if _, err := Open(1); err == nil || !strings.Contains(err.Error(), Setting) {
		t.Errorf("an unknown level gave %v", err)
	}
}

func lowPrecisionDevice(t *testing.T, threads int) *Device {
	l := append(supported(), &portable)[0]
	if l.pairing == nil {
		t.Skip("the processor has no bf16")
	}
	d := newDevice(l, threads)
	d.Allow(compute.BF16)
	return d
}

func TestBF16Conformance(t *testing.T) {
	d := lowPrecisionDevice(t, 3)
	computetest.Run(t, func() compute.Device { return d }, "Product, low precision", "Product", "zeros in A")
}

// Between 1 and 2, bf16's values are 1/128 apart.
func TestBF16RoundsToTheNearest(t *testing.T) {
	const n = minPaired
	d, identity, x := lowPrecisionDevice(t, 1), make([]float32, n*n), make([]float32, n*n)
	for i := range x {
		identity[i/n*(n+1)], x[i] = 1, 1+float32(i)/(n*n)
	}
	one, many, c := compute.Upload(d, n, n, identity), compute.Upload(d, n, n, x), d.Alloc(n, n)
	for _, p := range []compute.Product{
		{C: c, A: one, B: many, LowPrecision: true},
		{C: c, A: many, B: one, LowPrecision: true},
	} {
		d.Product(p)
		got, _ := compute.Download(d, c)
		for i := range got {
			if want := math.RoundToEven(128*float64(x[i])) / 128; float64(got[i]) != want {
				t.Fatalf("%v became %v, want %v", x[i], got[i], want)
			}
		}
	}
}

// How many workers an operation wakes is a fact of its cut, which needs no such machine to see.
func TestWorkFeedsManyCoresAndLeavesThemAloneIfSmall(t *testing.T) {
	eachLevel(t, append(supported(), &portable), testWorkFeeds)
}

// fed counts the workers that op deals tasks to: the caller, and each helper whose run it sets.
// The caller's own run tells nothing, since it is zero again once a helper has taken all of it.
func fed(d *Device, op func()) int {
	helpers := d.team.workers[1:]
	for i := range helpers {
		helpers[i].run.Store(0)
	}
	op()
	n := 1
	for i := range helpers {
		n += count(helpers[i].run.Load() != 0)
	}
	return n
}

func testWorkFeeds(t *testing.T, l *level) {
	woken := func(threads, m, k, n int, transA bool) (product, update int) {
		d := newDevice(l, threads)
		a, w := d.Alloc(m, k), d.Alloc(m, n)
		if transA {
			a = d.Alloc(k, m)
		}
		d.Schedule(nil, []compute.Step{{Number: 1}})
		c := d.Alloc(m, n)
		product = fed(d, func() { d.Product(compute.Product{C: c, A: a, TransA: transA, B: d.Alloc(k, n)}) })
		return product, fed(d, func() { d.Update(compute.Update{W: w, Grad: c, M: d.Alloc(m, n)}) })
	}
	for _, threads := range []int{16, 64} {
		for _, s := range []struct {
			m, k, n int
			transA  bool
		}{{128, 784, 1024, false}, {128, 1024, 2048, false}, {784, 128, 1024, true}} {
			if product, update := woken(threads, s.m, s.k, s.n, s.transA); product < threads || s.transA && update < threads*3/4 {
				t.Errorf("%+v has work for %d of %d threads, and its update for %d", s, product, threads, update)
			}
		}
		if product, update := woken(threads, 128, 57, 32, false); product > 1 || update > 1 {
			t.Errorf("a small layer has work for %d of %d threads, and its update %d", product, threads, update)
		}
	}
}
