package cpu

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
)

// A task computes one block of C in its worker's scratch, a slab of blockDepth
// columns of A at a time. The slab of B, packed into panels, stays in the L2
// cache while tileRows rows of A stay in L1. Every element is summed in the
// same order however the blocks are cut, so only blockDepth affects the result.
const (
	tileRows   = 6
	blockRows  = 264
	blockCols  = 128
	blockDepth = 256

	// minProduct is the fewest multiply-adds worth handing to another thread.
	minProduct = 1 << 18
	// maxPhase is where the assembly's reduction of a phase stops being exact.
	maxPhase = 1 << 20
)

// operand is a factor of a product: element (i, j) is at i·rowStep + j·colStep.
type operand struct {
	values           []float32
	rowStep, colStep int
}

func factor(m compute.Matrix, trans bool, rows, cols int) operand {
	if trans {
		return operand{source(m, cols, rows).values, 1, m.Stride}
	}
	return operand{source(m, rows, cols).values, m.Stride, 1}
}

func (o operand) from(i, j int) operand {
	o.values = o.values[i*o.rowStep+j*o.colStep:]
	return o
}

type productJob struct {
	*Device
	m, n, k        int
	height, width  int // of a block
	a, b           operand
	packed         []float32 // all of B, if it is steady
	c, bias, slope view
	scale, gain    float32
	fn             compute.Map
	plain          bool // C is A·B, or that and a bias row
}

// Product implements compute.Device.
func (d *Device) Product(p compute.Product) {
	m, n, k := p.Dims()
	j := &d.product
	*j = productJob{
		Device: d, m: m, n: n, k: k,
		a: factor(p.A, p.TransA, m, k), b: factor(p.B, p.TransB, k, n),
		c: target(p.C, m, n), bias: repeated(p.Bias, m, n), slope: target(p.Slope, m, n),
		scale: p.Scale, gain: p.Gain, fn: p.Map,
	}
	if m == 0 || n == 0 {
		return
	}
	if j.scale == 0 {
		j.scale = 1
	}
	j.plain = k > 0 && j.scale == 1 && p.Map == compute.Identity && j.bias.stride == 0 && p.Bias.Memory != p.C.Memory
	if p.Steady && k > 0 {
		j.packed = d.packWhole(p.B, p.TransB, j.b, k, n)
	}
	j.cut(min(4*d.team.size(), m*n*k/minProduct))
	d.team.run(j, ceilDiv(m, j.height)*ceilDiv(n, j.width))
}

// cut chooses the blocks, making about the wanted number if full-sized ones are too few.
// It narrows them first, because blocks above each other pack the same part of B.
func (j *productJob) cut(wanted int) {
	if j.team.size() == 1 {
		wanted = 1
	}
	down := ceilDiv(j.m, blockRows)
	j.width = blockCols
	for j.width > max(j.level.panel, 2*line) && down*ceilDiv(j.n, j.width) < wanted {
		j.width /= 2
	}
	down = max(down, ceilDiv(min(wanted, j.team.size()), ceilDiv(j.n, j.width)))
	j.height = ceilDiv(ceilDiv(j.m, down), tileRows) * tileRows
}

func (j *productJob) task(worker, index int) {
	l, s := j.level, j.scratchFor(worker, blockCols)
	down := ceilDiv(j.m, j.height)
	top, left := index%down*j.height, index/down*j.width
	rows, cols := min(j.height, j.m-top), min(j.width, j.n-left)
	// Tiles write whole vectors. Where those fit, a plain product is summed in C
	// itself, and its stores overlap the next tile's arithmetic.
	sums, sumStep, direct := s.block, blockCols, j.plain && cols%l.lanes == 0
	if direct {
		sums, sumStep = j.c.values[top*j.c.stride+left:], j.c.stride
	}
	if j.k == 0 {
		clear(s.block)
	}
	for p := 0; p < j.k; p += blockDepth {
		depth := min(blockDepth, j.k-p)
		panels, panelStep := s.panels, depth*l.panel
		if j.packed != nil {
			panels, panelStep = j.packed[left*j.k+p*l.panel:], j.k*l.panel
		} else {
			l.packBlock(panels, j.b.from(p, left), depth, cols, panelStep)
		}
		s.walk = walk{k: depth, rowStep: j.a.rowStep, colStep: j.a.colStep, bStep: l.panel, cStep: sumStep, runs: 1}
		for i := 0; i < rows; i += tileRows {
			a := &j.a.values[(top+i)*j.a.rowStep+p*j.a.colStep]
			// Sixteen rows of tiles fetch the next slab of a steady B between them.
			if s.walk.ahead = 0; j.packed != nil && i < 16*tileRows && p+depth < j.k {
				s.walk.ahead = depth*l.panel + i/tileRows*depth*l.panel/16
			}
			for col, at := 0, 0; col < cols; col, at = col+l.panel, at+panelStep {
				l.tileFor(rows-i, cols-col)(&sums[i*sumStep+col], a, &panels[at], &s.walk, p > 0)
			}
		}
	}
	for i := 0; i < rows && (!direct || j.bias.present()); i++ {
		j.finish(s, sums[i*sumStep:][:cols], top+i, left)
	}
}

// finish moves one row of a block to C, through the scale, the bias and the map.
func (j *productJob) finish(s *scratch, sums []float32, row, col int) {
	n := len(sums)
	j.level.finish(j.fn, j.c.span(row, col, n, nil), j.slope.span(row, col, n, s.spare), sums, j.bias.span(row, col, n, s.zeros), j.scale, j.gain)
}

// finish sets dst to a map of scale·sums + bias. It may overwrite sums.
func (l *level) finish(fn compute.Map, dst, slope, sums, bias []float32, scale, gain float32) {
	if fn == compute.Identity {
		l.affine(dst, sums, bias, scale)
		return
	}
	l.affine(sums, sums, bias, scale)
	l.apply(fn, dst, slope, sums, gain)
}

// apply sets dst and slope to the values and derivatives at src of a map other than the identity.
func (l *level) apply(fn compute.Map, dst, slope, src []float32, gain float32) {
	switch fn {
	case compute.ReLU:
		l.relu(dst, slope, src)
	case compute.Tanh:
		l.tanh(dst, slope, src)
	case compute.Sigmoid:
		l.sigmoid(dst, slope, src)
	case compute.Exp:
		l.exp(dst, slope, src)
	case compute.InverseRoot:
		for i, x := range src {
			y := 1 / float32(math.Sqrt(float64(x)))
			if x < 1e-24 {
				y = 0
			}
			dst[i], slope[i] = y, -y*y*y/2
		}
	case compute.Cosine:
		if l.cosine(dst, slope, src, gain) <= maxPhase {
			return
		}
		for i, x := range src {
			if math.Abs(float64(x)) > maxPhase {
				dst[i], slope[i] = cosine(x, gain)
			}
		}
	}
}
