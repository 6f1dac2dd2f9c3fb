package cpu

import "github.com/hybridnet-go/lab/internal/compute"

// Jitter implements compute.Device.
func (d *Device) Jitter(p compute.Jitter) {
	job := rowsJob{
		dst: target(p.Dst, p.Dst.Rows, p.Values()), a: source(p.Src, p.Dst.Rows, p.Values()),
		window: compute.Window{In: p.Image, Padding: p.Shift}, key: p.Key, row: jitterRow,
	}
	if p.Flip {
		job.kind = 1
	}
	d.eachRow(p.Dst, job)
}

func jitterRow(j *rowsJob, _ *scratch, i int) {
	in, shift, r := j.window.In, j.window.Padding, j.key.Block(uint64(i), uint64(j.steps[0].Number))
	down, across := int(r[0]%uint32(2*shift+1))-shift, int(r[1]%uint32(2*shift+1))-shift
	dst, src, mirror, width := j.dst.row(i), j.a.row(i), int(r[2]&1)&j.kind == 1, in.Width*in.Channels
	clear(dst)
	lo, hi := max(0, -across), min(in.Width, in.Width-across)
	for y := max(0, -down); y < min(in.Height, in.Height-down) && lo < hi; y++ {
		to, from := dst[y*width:][:width], src[(y+down)*width:][(lo+across)*in.Channels:(hi+across)*in.Channels]
		if !mirror {
			copy(to[lo*in.Channels:], from)
			continue
		}
		for x := lo; x < hi; x++ {
			for c := range in.Channels {
				to[(in.Width-1-x)*in.Channels+c] = from[(x-lo)*in.Channels+c]
			}
		}
	}
}
