package cpu

import "github.com/hybridnet-go/lab/internal/compute"

// Perturb implements compute.Device.
func (d *Device) Perturb(p compute.Perturb) {
	r, c := p.Dst.Rows, p.Dst.Cols
	d.eachRow(p.Dst, rowsJob{
		dst: target(p.Dst, r, c), a: source(p.Src, r, c), key: p.Key, x: [5]float32{p.Sign * d.steps[0].Size},
		row: func(j *rowsJob, s *scratch, i int) { j.level.affine(j.dst.row(i), j.signs(s, i), j.a.row(i), j.x[0]) },
	})
}

// Estimate implements compute.Device.
func (d *Device) Estimate(p compute.Estimate) {
	r, c, losses := p.Grad.Rows, p.Grad.Cols, p.Losses()
	d.eachRow(p.Grad, rowsJob{
		dst: target(p.Grad, r, c), a: source(p.Plus, 1, losses), b: source(p.Minus, 1, losses),
		key: p.Key, x: [5]float32{p.Scale / (2 * d.steps[0].Size)},
		row: func(j *rowsJob, s *scratch, i int) {
			at := min(i, j.a.cols-1)
			j.level.affine(j.dst.row(i), j.signs(s, i), j.dst.row(i), j.x[0]*(j.a.values[at]-j.b.values[at]))
		},
	})
}

// signs returns row i of Δ.
func (j *rowsJob) signs(s *scratch, i int) []float32 {
	row, _, _, _, _ := s.rows(ceilDiv(j.cols, 8) * 8)
	var block [4]uint32
	for c := 0; c < j.cols; c += 8 {
		if c%128 == 0 {
			block = j.key.Block(uint64(i)<<32+uint64(c/128), uint64(j.steps[0].Number))
		}
		*(*[8]float32)(row[c:]) = byteSigns[uint8(block[c/32%4]>>(c%32))]
	}
	return row
}

var byteSigns = func() (signs [256][8]float32) {
	for b := range signs {
		for bit := range 8 {
			signs[b][bit] = float32(1 - 2*(b>>bit&1))
		}
	}
	return signs
}()
