//go:build !purego

package cpu

// Every arm64 processor that Go runs on has NEON.
func supported() []*level { return []*level{&neon} }

// packNEON is in Go, which copies an array with vector moves.
func packNEON(dst, src []float32, k, stride, panels, panelStep int) {
	const width = 16
	for p := range k {
		for i := range panels {
			*(*[width]float32)(dst[i*panelStep+p*width:]) = [width]float32(src[p*stride+i*width:])
		}
	}
}

func transposeNEON(dst, src []float32, blocks, dstStride, srcStride int) {
	for p := range 8 * blocks {
		row := (*[8]float32)(dst[p*dstStride:])
		for j := range row {
			row[j] = src[j*srcStride+p]
		}
	}
}
