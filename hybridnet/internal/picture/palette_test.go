package picture

import (
	"image"
	"image/color"
	"math/rand/v2"
	"testing"
)

func TestAPaletteKeepsFillsExactAndTheRestNear(t *testing.T) {
	img, fill := image.NewRGBA(image.Rect(0, 0, 300, 40)), color.RGBA{R: 1, G: 114, B: 178, A: 255}
	for i := range 300 * 40 {
		x, y, c := i%300, i/300, fill
		if y%4 != 0 { // 7,680 shades
			c = color.RGBA{R: uint8(x), G: uint8(255 - x), B: uint8(100 + y), A: 255}
		}
		img.SetRGBA(x, y, c)
	}
	got, ok := paletted(img).(*image.Paletted)
	if !ok {
		t.Fatal("the picture has no palette")
	}
	for i := range 300 * 40 {
		want := img.RGBAAt(i%300, i/300)
		if _, off := nearest([]color.RGBA{got.At(i%300, i/300).(color.RGBA)}, want); off > mostError || want == fill && off > 0 {
			t.Fatalf("pixel %d went from %v to %v", i, want, got.At(i%300, i/300))
		}
	}

	rng := rand.New(rand.NewPCG(1, 2))
	for i := range img.Pix {
		img.Pix[i] = uint8(rng.Uint32())
	}
	if paletted(img) != image.Image(img) {
		t.Error("a picture of all colours was given a palette")
	}
}
