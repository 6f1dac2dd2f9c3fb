package cpu

import (
	"math"
	"unsafe"
)

const portableDoublePanel = 8

var portableDoubles = doubles{
	panel:     portableDoublePanel,
	products:  []doubleTile{portableProducts},
	distances: []doubleTile{portableDistances},
	move:      portableMove,
	exp: func(x []float64) {
		for i := range x {
			x[i] = math.Exp(x[i])
		}
	},
}

// panelAt returns a tile's row of values, which starts so many after first.
func panelAt(first *float64, offset int) *[portableDoublePanel]float64 {
	return (*[portableDoublePanel]float64)(unsafe.Add(unsafe.Pointer(first), 8*offset))
}

func valueAt(first *float64, offset int) float64 {
	return *(*float64)(unsafe.Add(unsafe.Pointer(first), 8*offset))
}

func portableMove(dst, src *float64, rows, panels, dstStep, panelStep, srcStep int) {
	for i := range rows {
		for p := range panels {
			*panelAt(dst, i*dstStep+p*panelStep) = *panelAt(src, i*srcStep+p*portableDoublePanel)
		}
	}
}

// portableProducts is a tile of one row. Its sums are variables, so that they stay in registers.
func portableProducts(c, a, b *float64, w *doubleWalk) {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64
	for p := range w.k {
		x, y := valueAt(a, p*w.colStep), panelAt(b, p*w.bStep)
		s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
		s4, s5, s6, s7 = s4+x*y[4], s5+x*y[5], s6+x*y[6], s7+x*y[7]
	}
	storeSums(c, w, [...]float64{s0, s1, s2, s3, s4, s5, s6, s7})
}

func portableDistances(c, a, b *float64, w *doubleWalk) {
	var sums [portableDoublePanel]float64
	for p := range w.k {
		x := valueAt(a, p*w.colStep)
		for j, y := range panelAt(b, p*w.bStep) {
			sums[j] += (x - y) * (x - y)
		}
	}
	storeSums(c, w, sums)
}

func storeSums(c *float64, w *doubleWalk, sums [portableDoublePanel]float64) {
	row := panelAt(c, 0)
	for j, sum := range sums {
		row[j] = w.keep*row[j] + w.scale*sum
	}
}
