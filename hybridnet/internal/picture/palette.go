package picture

import (
	"cmp"
	"image"
	"image/color"
	"maps"
	"slices"
)

// mostError is how far a channel may be moved, of 255. Photographs need more, and are left as they are.
const mostError = 14

// paletted returns img in at most 256 colours, or as it is if it has too many. The commonest are
// kept exactly, and each of the others joins the palette unless it has a near neighbour there.
func paletted(img *image.RGBA) image.Image {
	counts := map[color.RGBA]int{}
	eachRun(img, func(c color.RGBA, _, n int) { counts[c] += n })
	order := func(c color.RGBA) int { return int(c.R)<<24 | int(c.G)<<16 | int(c.B)<<8 | int(c.A) }
	colours := slices.SortedFunc(maps.Keys(counts),
		func(a, b color.RGBA) int { return cmp.Or(counts[b]-counts[a], order(a)-order(b)) })
	for tolerance := 2; tolerance <= mostError; tolerance += 2 {
		palette := choose(colours, tolerance)
		if palette == nil {
			continue
		}
		result, index := image.NewPaletted(img.Rect, nil), make(map[color.RGBA]uint8, len(colours))
		for _, c := range palette {
			result.Palette = append(result.Palette, c)
		}
		for _, c := range colours {
			at, _ := nearest(palette, c)
			index[c] = uint8(at)
		}
		eachRun(img, func(c color.RGBA, first, n int) {
			for i, at := 0, index[c]; i < n; i++ {
				result.Pix[first+i] = at
			}
		})
		return result
	}
	return img
}

// choose returns nil if 256 are too few.
func choose(colours []color.RGBA, tolerance int) (palette []color.RGBA) {
	const exact = 24 // the lines' colours, and the fills'
	for i, c := range colours {
		if _, distance := nearest(palette, c); i < exact || distance > tolerance {
			palette = append(palette, c)
			if len(palette) > 256 {
				return nil
			}
		}
	}
	return palette
}

func nearest(palette []color.RGBA, c color.RGBA) (at, distance int) {
	apart := func(a, b uint8) int { return int(max(a, b) - min(a, b)) }
	distance = 256
	for i, p := range palette {
		if d := max(apart(p.R, c.R), apart(p.G, c.G), apart(p.B, c.B), apart(p.A, c.A)); d < distance {
			at, distance = i, d
		}
	}
	return at, distance
}

// eachRun visits the runs of equal pixels of a whole image.
func eachRun(img *image.RGBA, visit func(c color.RGBA, first, n int)) {
	pixel := func(i int) [4]uint8 { return [4]uint8(img.Pix[4*i:]) }
	for first, end, all := 0, 0, len(img.Pix)/4; first < all; first = end {
		p := pixel(first)
		for end < all && pixel(end) == p {
			end++
		}
		visit(color.RGBA{R: p[0], G: p[1], B: p[2], A: p[3]}, first, end-first)
	}
}
