package cpu

import "github.com/hybridnet-go/lab/internal/compute"

// packed is a reused matrix in the form that tiles read: panels of level.panel
// columns, one after another, each row by row.
type packed struct {
	values []float32
	of     packedFrom
}

type packedFrom struct{ version, offset, k, n int }

// packWhole returns the k×n factor b packed, packing it only if its buffer has changed.
func (d *Device) packWhole(m compute.Matrix, trans, pairs bool, k, n int) []float32 {
	buf := m.Memory.(*buffer)
	p := &buf.packed[count(trans)][count(pairs)]
	if now := (packedFrom{buf.version, m.Offset, k, n}); p.of != now {
		b := factor(m, trans, k, n)
		if pairs {
			b, k = d.paired(&d.work[1], b.transposed(), n, k).transposed(), ceilDiv(k, 2)
		}
		if size := k * ceilDiv(n, d.level.panel) * d.level.panel; len(p.values) < size {
			p.values = aligned(size)
		}
		d.packing = packJob{d.level, p.values, b, k, n}
		d.team.run(&d.packing, ceilDiv(n, blockCols))
		p.of = now
	}
	return p.values
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

type packJob struct {
	level *level
	dst   []float32
	b     operand
	k, n  int
}

func (j *packJob) task(_, index int) {
	left := index * blockCols
	j.level.packBlock(j.dst[left*j.k:], j.b.from(0, left), j.k, min(blockCols, j.n-left), j.k*j.level.panel)
}

// packBlock packs k rows and n columns of b into panels that are panelStep
// apart, filling the last with zeros.
func (l *level) packBlock(dst []float32, b operand, k, n, panelStep int) {
	// The assembly does the first rows×cols, and Go the edges.
	rows, cols := 0, 0
	switch {
	case l.pack == nil:
	case b.colStep == 1 && n >= l.panel:
		rows, cols = k, n/l.panel*l.panel
		l.pack(dst, b.values, k, b.rowStep, n/l.panel, panelStep)
	case b.rowStep == 1 && k >= 8:
		rows, cols = k/8*8, n/8*8
		for j := 0; j < cols; j += 8 {
			l.transpose(dst[j/l.panel*panelStep+j%l.panel:], b.values[j*b.colStep:], k/8, l.panel, b.colStep)
		}
	}
	for left := 0; left < n; left += l.panel {
		width := min(l.panel, n-left)
		done := min(width, max(0, cols-left))
		first := 0
		if done == l.panel {
			first = rows
		}
		for p := first; p < k; p++ {
			row, src := dst[left/l.panel*panelStep+p*l.panel:][:l.panel], b.from(p, left).values
			j := 0
			if p < rows {
				j = done
			}
			for ; j < width; j++ {
				row[j] = src[j*b.colStep]
			}
			clear(row[width:])
		}
	}
}
