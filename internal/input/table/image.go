package table

import (
	"bufio"
	"fmt"
	"image"
	"image/color"
	_ "image/gif"  // for image.Decode
	_ "image/jpeg" // likewise
	_ "image/png"  // likewise
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"

	_ "golang.org/x/image/bmp" // likewise
	"golang.org/x/sync/errgroup"

	"github.com/hybridnet-go/lab/internal/input/data"
)

const (
	maxSide   = 1 << 15
	maxPixels = 100_000_000 // of one image
)

// readImages decodes files of the folder. They are grey if all are, and else red, green and blue.
func (t *Table) readImages(files []string) error {
	shape, resized := data.Shape{Height: t.in.Height, Width: t.in.Width, Channels: 1}, 0
	for _, name := range files {
		err := t.in.withImage(name, func(r io.Reader) error {
			c, _, err := image.DecodeConfig(r)
			switch {
			case err != nil:
				return err
			case c.Width < 1 || c.Height < 1 || c.Width > maxPixels/c.Height:
				return fmt.Errorf("it claims %d×%d pixels, and the limit is %d", c.Height, c.Width, maxPixels)
			case shape.Height == 0:
				shape.Height, shape.Width = c.Height, c.Width
			case c.Height == shape.Height && c.Width == shape.Width:
			case t.in.Height == 0:
				return fmt.Errorf("it is %d×%d pixels, but %s is %d×%d; "+
					"set File.Height and Width to bring all to one size", c.Height, c.Width, files[0],
					shape.Height, shape.Width)
			default:
				resized++
			}
			if !isGrey(c.ColorModel) {
				shape.Channels = 3
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if t.in.Channels == 1 || t.in.Channels == 3 {
		shape.Channels = t.in.Channels
	}
	width := shape.Height * shape.Width * shape.Channels
	if len(files) > maxCells/width {
		return fmt.Errorf("its %d images of %d×%d pixels pass the limit of %d values; "+
			"set File.Height and Width to shrink them", len(files), shape.Height, shape.Width, maxCells)
	}
	if resized > 0 {
		t.note("images are resized to %d×%d pixels: %d of %d", shape.Height, shape.Width, resized, len(files))
	}
	if t.in.Channels == 0 {
		t.in.Tone = t.in.toneOf(files)
	}
	t.Tone, t.Image, t.Pixels = t.in.Tone, shape, make([]uint8, len(files)*width)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for row, name := range files {
		group.Go(func() error {
			return t.in.withImage(name, func(r io.Reader) error {
				picture, _, err := image.Decode(r)
				if err == nil {
					resample(t.Pixels[row*width:][:width], shape, picture, t.Tone)
				}
				return err
			})
		})
	}
	return group.Wait()
}

func (in *input) withImage(name string, read func(io.Reader) error) error {
	file, err := os.Open(filepath.Join(in.Path, name))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := read(bufio.NewReader(&meter{ctx: in.ctx, r: file})); err != nil {
		return fmt.Errorf("the image %s: %w", name, err)
	}
	return nil
}

func isGrey(m color.Model) bool {
	palette, ok := m.(color.Palette)
	for _, c := range palette {
		if r, g, b, _ := c.RGBA(); r != g || g != b {
			return false
		}
	}
	return ok || m == color.GrayModel || m == color.Gray16Model
}

// resample sets each pixel to the mean of those it covers. It works in
// integers, so that the rows, and the key of a run on them, are the same on every machine.
func resample(dst []uint8, shape data.Shape, picture image.Image, tone data.Tone) {
	black, white := uint64(0), uint64(math.MaxUint16)
	if tone.White > tone.Black && isDeep(picture) {
		black, white = uint64(tone.Black), uint64(tone.White)
	}
	bounds := picture.Bounds()
	span := func(i, n, from, length int) (int, int) {
		lo := i * length / n
		return from + lo, from + max((i+1)*length/n, lo+1)
	}
	for i := range shape.Height {
		top, bottom := span(i, shape.Height, bounds.Min.Y, bounds.Dy())
		for j := range shape.Width {
			left, right := span(j, shape.Width, bounds.Min.X, bounds.Dx())
			var sums [3]uint64
			for y := top; y < bottom; y++ {
				for x := left; x < right; x++ {
					r, g, b, alpha := picture.At(x, y).RGBA()
					if tone.Paper {
						paper := math.MaxUint16 - alpha
						r, g, b = r+paper, g+paper, b+paper
					}
					sums[0], sums[1], sums[2] = sums[0]+uint64(r), sums[1]+uint64(g), sums[2]+uint64(b)
				}
			}
			if shape.Channels == 1 {
				sums[0] = (299*sums[0] + 587*sums[1] + 114*sums[2]) / 1000 // ITU-R BT.601
			}
			n := uint64((bottom - top) * (right - left))
			whole := n * (white - black)
			for c := range shape.Channels {
				sum := min(max(sums[c], n*black), n*white) - n*black
				dst[(i*shape.Width+j)*shape.Channels+c] = uint8((255*sum + whole/2) / whole)
			}
		}
	}
}
