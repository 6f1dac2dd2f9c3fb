package table

import (
	"image"
	"image/color"
	"io"
	"math"
	"math/bits"
	"path"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
)

func isDeep(picture image.Image) bool {
	m := picture.ColorModel()
	return m == color.Gray16Model || m == color.RGBA64Model || m == color.NRGBA64Model
}

// toneOf looks at some of a folder's pictures. Those with transparent parts lie on white, unless they
// are light themselves. Those of 16 bits are stretched over the bits that they use, but for a few hot pixels.
func (in *input) toneOf(files []string) (tone data.Tone) {
	const pictures, side = 64, 64 // that are looked at, about
	var darkness int
	var levels []int
	look := func(r io.Reader) error {
		picture, _, err := image.Decode(r)
		if err != nil {
			return err
		}
		solid, ok := picture.(interface{ Opaque() bool })
		transparent, bounds := ok && !solid.Opaque(), picture.Bounds()
		for y := bounds.Min.Y; y < bounds.Max.Y; y += bounds.Dy()/side + 1 {
			for x := bounds.Min.X; x < bounds.Max.X; x += bounds.Dx()/side + 1 {
				r, g, b, alpha := picture.At(x, y).RGBA()
				if transparent {
					darkness += int(3*alpha) - int(2*(r+g+b))
				} else if isDeep(picture) {
					levels = append(levels, int(min(r, g, b)), int(max(r, g, b)))
				}
			}
		}
		return nil
	}
	for i := 0; i < len(files); i += len(files)/pictures + 1 {
		if !strings.Contains(strings.ToLower(path.Ext(files[i])), "jp") { // JPEG has neither
			_ = in.withImage(files[i], look) // reading reports the error
		}
	}
	tone.Paper = darkness > 0
	slices.Sort(levels)
	lit, _ := slices.BinarySearch(levels, 1)
	if lit == len(levels) {
		return tone
	}
	rare := (len(levels) - lit) / 1000
	low, high := levels[rare], levels[len(levels)-1-rare]
	if 2*low < high {
		low = 0
	}
	span := 1<<bits.Len(uint(high-low)) - 1
	if span > 0 && span < math.MaxUint16 {
		tone.Black, tone.White = low, low+span
	}
	return tone
}
