package cpu

import (
	"fmt"
	"os"
	"strings"
	"sync"
)

//go:generate go run -C gen . -pkg cpu -out ../vector_amd64.s -stubs ../vector_amd64.go -table ../table_amd64.go -neon ../vector_arm64

// level is the inner loops for one instruction set. The portable level says
// what each must compute. The element-wise ones work on as many values as their
// first slice has, and trust the others to be as long.
type level struct {
	name  string
	lanes int // values in a vector
	panel int // columns in a packed panel of B, a whole number of vectors

	tiling
	pack      func(dst, src []float32, k, stride, panels, panelStep int)
	widen     func(dst []float32, src []uint8, scale float32) // eight values or a multiple
	fetch     func(p *byte, rows, lines, stride int)
	transpose func(dst, src []float32, blocks, dstStride, srcStride int)

	affine                   func(dst, a, b []float32, scale float32)
	multiply                 func(dst, a, b []float32)
	dot                      func(a, b []float32) float32
	larger                   func(best, which, x []float32, label float32)
	relu, tanh, sigmoid, exp func(dst, slope, src []float32)
	cosine, cosineAlone      func(dst, slope, src []float32, gain float32) (largest float32)
	gaussian                 func(k, slope, norms []float32, norm, gamma float32)

	absolute, chi, harmonic                func(a, b []float32) float32
	absoluteSlope, chiSlope, harmonicSlope func(dst, a, b []float32, scale float32)

	// These work on whole blocks of compute.MinStack values.
	mixNear         func(dst, a, b []float32)
	mixTwo, mixFour func(x []float32, step int)
	permute         func(dst, src []float32, order []int32)

	momentum, rmsprop, adam rule

	chain chainRoutines

	precise *preciseTiles // if nil, the portable ones serve
	doubles *doubles      // likewise

	pairing  *pairing  // if the processor has bf16
	winograd *winograd // if it has adders that work beside its multipliers

	peak func(rounds int) // twelve vectors of multiply-adds a round
}

// tile sets a few rows and whole vectors of c, or adds to them, a sum of runs of k terms:
//
//	c[i·cStep + j] = Σᵣ Σₚ a[r·aJump + i·rowStep + p·colStep] · b[r·bJump + p·bStep + j].
//
// There is at least one run. For every termsPerFetch terms it may prefetch
// an element of b, which need not exist: the first is ahead, and they are aheadStep apart.
type tile func(c, a, b *float32, w *walk, add bool)

// picker is a tile of a whole panel and one run, which takes only the k values of p that are listed.
type picker func(c, a, b *float32, w *walk, terms *uint8, add bool)

type tiling struct {
	tiles   [tileRows][]tile // by rows − 1 and vectors − 1
	pickers [tileRows]picker // may be nil
}

// walk has no name of its own, so that the generated declarations can spell it.
type walk = struct{ k, rowStep, colStep, bStep, cStep, runs, aJump, bJump, ahead, aheadStep int }

const termsPerFetch = 2

// tileFor returns the tile for so many rows and columns, or the largest.
func (l *level) tileFor(rows, cols int) tile { return l.among(&l.tiling, rows, cols) }

func (l *level) among(t *tiling, rows, cols int) tile {
	tiles := t.tiles[min(rows, tileRows)-1]
	if cols >= l.panel {
		return tiles[len(tiles)-1]
	}
	return tiles[(cols-1)/l.lanes]
}

type rule func(w, grad, m, v []float32, rate, decay, beta1, beta2, epsilon float32)

// Setting names the environment variable that caps the instruction level.
const Setting = "HYBRIDNET_CPU"

// usable lists the levels that this processor has and computes rightly with, best first.
var usable = sync.OnceValue(func() []*level {
	var levels []*level
	for _, l := range supported() {
		if l.agrees() {
			levels = append(levels, l)
		}
	}
	return append(levels, &portable)
})

// Levels names the instruction levels that this machine can use, best first.
func Levels() []string {
	var names []string
	for _, l := range usable() {
		names = append(names, l.name)
	}
	return names
}

// capped returns the best usable level that is no higher than the named one.
func capped(name string) (*level, error) {
	rank := map[string]int{"portable": 1, "neon": 2, "avx2": 2, "avx512": 3, "auto": 3, "": 3}
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "")) }
	for _, l := range usable() {
		if rank[plain(l.name)] <= rank[plain(name)] {
			return l, nil
		}
	}
	return nil, fmt.Errorf("%s is %q; use avx512, avx2, neon or portable, or unset it", Setting, name)
}

// Open returns a device at the best level that the environment allows. It uses
// at most the given number of threads; 0 is as many as the process may run.
func Open(threads int) (*Device, error) {
	l, err := capped(os.Getenv(Setting))
	if err != nil {
		return nil, err
	}
	return newDevice(l, threads), nil
}

// New is Open at the best level, whatever the environment says.
func New(threads int) *Device { return newDevice(usable()[0], threads) }
