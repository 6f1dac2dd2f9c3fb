package cpu

import (
	"cmp"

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

	// The widest block of a product of one slab, and the most values in that slab.
	wideCols = 2048
	wideSlab = 1 << 16

	// minProduct is the fewest multiply-adds worth handing to another thread.
	minProduct = 1 << 18
	// minDepth is as many terms of a sum as take as long as storing it.
	minDepth = 32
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

func (o operand) transposed() operand { return operand{o.values, o.colStep, o.rowStep} }

type productJob struct {
	*Device
	m, n, k       int
	height, width int // of a block
	depth         int // of a slab
	*tiling
	a, b   operand
	packed []float32 // all of B, if it is reused

	c, bias, slope view
	scale, gain    float32
	fn             compute.Map
	then           rowsJob // an update, if it has a rule, which takes the sums in C's stead
	direct         bool    // C can hold the sums
	plain          bool    // C is the sums
	sparse         bool    // the device's terms list those that A needs
	turned         bool    // C is their transpose
}

// Product implements compute.Device.
func (d *Device) Product(p compute.Product) {
	m, n, k := p.Dims()
	j := &d.product
	d.products++
	*j = productJob{
		Device: d, m: m, n: n, k: k, tiling: &d.level.tiling,
		a: factor(p.A, p.TransA, m, k), b: factor(p.B, p.TransB, k, n),
		c: target(p.C, m, n), bias: repeated(p.Bias, m, n), slope: target(p.Slope, m, n),
		scale: cmp.Or(p.Scale, 1), gain: p.Gain, fn: p.Map,
	}
	if m == 0 || n == 0 {
		return
	}
	j.plain = j.scale == 1 && p.Map == compute.Identity && !p.Bias.Present()
	// An output layer's gradient would fill few of a tile's lanes, where its transpose fills them all.
	j.turned = j.plain && p.TransA && n <= 2*tileRows && m > d.level.panel
	if j.turned {
		j.m, j.n, j.a, j.b = n, m, j.b.transposed(), j.a.transposed()
	}
	if p.Then != nil && n >= blockCols {
		j.then = d.updating(p.Then)
	}
	j.direct = k > 0 && p.Bias.Memory != p.C.Memory && !j.turned && j.then.rule == nil
	pairs := p.LowPrecision && d.precision == compute.BF16 && min(n, k) >= minPaired
	if p.LowPrecision && !pairs && j.suitsWinograd() && !j.isMostlyZeros() {
		j.byWinograd(&p)
	} else {
		j.byTiles(&p, pairs)
	}
	if p.Then != nil && j.then.rule == nil {
		d.Update(*p.Then)
	}
}

// byTiles computes the product term by term, or with pairs set by pairs of terms in bf16.
func (j *productJob) byTiles(p *compute.Product, pairs bool) {
	d := j.Device
	m, n, k := p.Dims()
	if p.Reused && k > 0 && !j.turned {
		j.packed = d.packWhole(p.B, p.TransB, pairs, k, n)
	} else if pairs {
		j.b = d.paired(&d.work[1], j.b.transposed(), n, k).transposed()
	}
	if pairs {
		j.a, j.k, j.tiling = d.paired(&d.work[0], j.a, m, k), ceilDiv(k, 2), &d.level.pairing.tiling
	}
	j.cut(min(4*d.team.size(), m*max(n, d.level.lanes)*max(k, minDepth)/minProduct))
	p.C.Memory.(*buffer).byColumns = n > j.width
	j.sparse = j.seemsSparse()
	if j.sparse {
		d.terms.list(j)
	}
	d.team.run(j, ceilDiv(j.m, j.height)*ceilDiv(j.n, j.width))
}

// cut chooses the blocks, making about the wanted number if full-sized ones are too few.
// It narrows them first, because blocks above each other pack the same part of B.
//
// A product of one slab spends much of its time on C's memory, which is quickest in long
// runs. Its blocks are as wide as leaves one for each worker, who packs its part of B once.
func (j *productJob) cut(wanted int) {
	if j.team.size() == 1 {
		wanted = 1
	}
	across := wanted
	j.depth, j.width = max(1, ceilDiv(j.k, max(1, ceilDiv(j.k, blockDepth)))), blockCols
	down := ceilDiv(j.m, blockRows)
	if j.shallow() {
		for j.width < wideCols && 2*j.width*j.k <= wideSlab {
			j.width *= 2
		}
		across, down = min(wanted, j.team.size()), 1
	}
	for j.width > max(j.level.panel, 2*line) && down*ceilDiv(j.n, j.width) < across {
		j.width /= 2
	}
	if !j.shallow() {
		wanted = min(wanted, j.team.size())
	}
	down = max(down, ceilDiv(wanted, ceilDiv(j.n, j.width)))
	j.height = ceilDiv(ceilDiv(j.m, down), tileRows) * tileRows
}

func (j *productJob) shallow() bool { return 0 < j.k && j.k <= blockDepth }
