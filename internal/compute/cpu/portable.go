package cpu

import (
	"math"
	"unsafe"
)

const portablePanel = 4

// portable runs anywhere, and is what the assembly is tested against.
var portable = level{
	name:  "portable",
	lanes: portablePanel,
	panel: portablePanel,
	chain: portableChain(),
	tiling: tiling{tiles: [tileRows][]tile{
		{portableTile(1)}, {portableTile(2)}, {portableTile(3)},
		{portableTile(4)}, {portableTile(5)}, {portableTile(6)},
	}},
	widen: func(dst []float32, src []uint8, scale float32) {
		for i := range dst {
			dst[i] = float32(src[i]) * scale
		}
	},
	affine: func(dst, a, b []float32, scale float32) {
		for i := range dst {
			dst[i] = scale*a[i] + b[i]
		}
	},
	multiply: func(dst, a, b []float32) {
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	},
	dot: func(a, b []float32) float32 {
		var sum float64
		for i, x := range a {
			sum += float64(x) * float64(b[i])
		}
		return float32(sum)
	},
	larger: func(best, which, x []float32, label float32) {
		for i, most := range best {
			if !(x[i] <= most) && !math.IsNaN(float64(most)) {
				best[i], which[i] = x[i], label
			}
		}
	},
	relu: func(dst, slope, src []float32) {
		for i := range dst {
			dst[i], slope[i] = max(src[i], 0), 0
			if dst[i] > 0 {
				slope[i] = 1
			}
		}
	},
	tanh: func(dst, slope, src []float32) {
		for i := range dst {
			y := float32(math.Tanh(float64(src[i])))
			dst[i], slope[i] = y, 1-y*y
		}
	},
	sigmoid: func(dst, slope, src []float32) {
		for i := range dst {
			y := flush(float32(1 / (1 + math.Exp(-float64(src[i])))))
			dst[i], slope[i] = y, y*(1-y)
		}
	},
	cosine: func(dst, slope, src []float32, gain float32) float32 {
		for i := range dst {
			dst[i], slope[i] = cosine(src[i], gain)
		}
		return 0 // no value is too large for math.Sincos
	},
	cosineAlone: func(dst, _, src []float32, gain float32) float32 {
		for i := range dst {
			dst[i], _ = cosine(src[i], gain)
		}
		return 0
	},
	exp: func(dst, slope, src []float32) {
		for i := range dst {
			y := flush(float32(math.Exp(float64(min(src[i], 60)))))
			dst[i], slope[i] = y, y
		}
	},
	absolute:      sumOf(absoluteTerm),
	chi:           sumOf(chiTerm),
	harmonic:      sumOf(harmonicTerm),
	absoluteSlope: slopesOf(absoluteTerm),
	chiSlope:      slopesOf(chiTerm),
	harmonicSlope: slopesOf(harmonicTerm),
	mixNear: func(dst, a, b []float32) {
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
		for step := 1; step < 4*portablePanel; step *= 2 {
			mixTwo(dst, step)
		}
	},
	mixTwo:  mixTwo,
	mixFour: func(x []float32, step int) { mixTwo(x, step); mixTwo(x, 2*step) },
	permute: func(dst, src []float32, order []int32) {
		for i := range dst {
			dst[i] = src[order[i]]
		}
	},
	gaussian: func(k, slope, norms []float32, norm, gamma float32) {
		for i := range k {
			k[i] = flush(float32(math.Exp(float64(-gamma * max(0, norm+norms[i]-2*k[i])))))
			slope[i] = -2 * gamma * k[i]
		}
	},
	momentum: func(w, grad, m, _ []float32, rate, decay, beta1, _, _ float32) {
		for i := range w {
			m[i] = flush(beta1*m[i] + flush(grad[i]+decay*w[i]))
			w[i] = flush(w[i] - rate*m[i])
		}
	},
	rmsprop: func(w, grad, _, v []float32, rate, decay, _, beta2, epsilon float32) {
		for i := range w {
			g := flush(grad[i] + decay*w[i])
			w[i] = flush(w[i] - rate*g/(spread(&v[i], g, beta2)+epsilon))
		}
	},
	adam: func(w, grad, m, v []float32, rate, decay, beta1, beta2, epsilon float32) {
		for i := range w {
			g := flush(grad[i] + decay*w[i])
			m[i] = flush(beta1*m[i] + (1-beta1)*g)
			w[i] = flush(w[i] - rate*m[i]/(spread(&v[i], g, beta2)+epsilon))
		}
	},
}

// flush rounds a tiny x to a multiple of 2⁻⁵⁴. Values that decay towards zero
// would otherwise become denormal, which many processors handle a hundred times
// more slowly.
func flush(x float32) float32 { return float32(x+0x1p-30) - 0x1p-30 }

// spread updates the running mean v of g² and returns its root.
func spread(v *float32, g, beta float32) float32 {
	*v = 1e-30 + beta**v + (1-beta)*g*g
	return float32(math.Sqrt(float64(*v)))
}

func cosine(x, gain float32) (y, slope float32) {
	sin, cos := math.Sincos(float64(x))
	return gain * float32(cos), -gain * float32(sin)
}

func absoluteTerm(x, y float32) (value, slope float32) {
	if x == y {
		return 0, 0
	}
	slope = float32(math.Copysign(1, float64(x-y)))
	return slope * (x - y), slope
}

func chiTerm(x, y float32) (value, slope float32) {
	x, y = max(x, 0), max(y, 0)
	q := (x - y) / (x + y + 1e-30)
	return q * (x - y), q * (2 - q)
}

func harmonicTerm(x, y float32) (value, slope float32) {
	x, y = max(x, 0), max(y, 0)
	q := y / (x + y + 1e-30)
	return 2 * q * x, 2 * q * q
}

func sumOf(term func(x, y float32) (value, slope float32)) func(a, b []float32) float32 {
	return func(a, b []float32) float32 {
		var sum float64
		for i, x := range a {
			value, _ := term(x, b[i])
			sum += float64(value)
		}
		return float32(sum)
	}
}

func slopesOf(term func(x, y float32) (value, slope float32)) func(dst, a, b []float32, scale float32) {
	return func(dst, a, b []float32, scale float32) {
		for i := range dst {
			_, slope := term(a[i], b[i])
			dst[i] += scale * slope
		}
	}
}

// mixTwo replaces each pair of values that are step apart with their sum and difference.
func mixTwo(x []float32, step int) {
	for ; len(x) > 0; x = x[2*step:] {
		for i, a := range x[:step] {
			x[i], x[i+step] = a+x[i+step], a-x[i+step]
		}
	}
}

// portableTile works two rows at a time, which is as many sums as stay in
// registers. An odd last row is paired with itself, so every row takes the same path.
func portableTile(rows int) tile {
	return func(c, a, b *float32, w *walk, add bool) {
		for i := 0; i < rows; i += 2 {
			var s0, s1, s2, s3, t0, t1, t2, t3 float32
			for run := range w.runs {
				upper, lower, at := run*w.aJump+i*w.rowStep, run*w.aJump+min(i+1, rows-1)*w.rowStep, run*w.bJump
				for range w.k {
					x, y, row := *beyond[float32](a, upper), *beyond[float32](a,
						lower), beyond[[portablePanel]float32](b, at)
					s0, s1, s2, s3 = s0+x*row[0], s1+x*row[1], s2+x*row[2], s3+x*row[3]
					t0, t1, t2, t3 = t0+y*row[0], t1+y*row[1], t2+y*row[2], t3+y*row[3]
					upper, lower, at = upper+w.colStep, lower+w.colStep, at+w.bStep
				}
			}
			sums := [2][portablePanel]float32{{s0, s1, s2, s3}, {t0, t1, t2, t3}}
			for r := range min(2, rows-i) {
				row := beyond[[portablePanel]float32](c, (i+r)*w.cStep)
				for j, sum := range sums[r] {
					if add {
						sum += row[j]
					}
					row[j] = sum
				}
			}
		}
	}
}

// beyond returns what lies so many values after p.
func beyond[T any](p *float32, values int) *T { return (*T)(unsafe.Add(unsafe.Pointer(p), 4*values)) }
