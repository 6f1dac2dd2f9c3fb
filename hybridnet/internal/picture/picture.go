// Package picture turns a drawing into the bytes of an image file.
package picture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Drawing is something that knows its size and can draw itself.
type Drawing interface {
	Size() (width, height vg.Length)
	Draw(draw.Canvas)
}

// maxPixels keeps a size given in the wrong unit from taking all the memory.
const maxPixels = 100e6

// PNG draws d with so many pixels to the inch.
func PNG(d Drawing, dpi int) ([]byte, error) {
	return raster(d, dpi, func(img *image.RGBA) image.Image { return img })
}

// SmallPNG is PNG with the rarer colours rounded, which takes a third of the bytes.
func SmallPNG(d Drawing, dpi int) ([]byte, error) { return raster(d, dpi, paletted) }

func raster(d Drawing, dpi int, finish func(*image.RGBA) image.Image) ([]byte, error) {
	return render(d, func(w, h vg.Length, out *bytes.Buffer) error {
		if w.Dots(float64(dpi))*h.Dots(float64(dpi)) > maxPixels {
			return fmt.Errorf("%.0f by %.0f inches is too large for a PNG", w/vg.Inch, h/vg.Inch)
		}
		c := vgimg.NewWith(vgimg.UseWH(w, h), vgimg.UseDPI(dpi))
		d.Draw(draw.New(c))
		var plain bytes.Buffer
		if err := png.Encode(&plain, finish(c.Image().(*image.RGBA))); err != nil {
			return err
		}
		out.Write(withDensity(plain.Bytes(), dpi))
		return nil
	})
}

// withDensity adds the pHYs chunk, which image/png does not write. Without it
// LaTeX and word processors place a dense picture at several times its size.
func withDensity(file []byte, dpi int) []byte {
	const afterHeader = 8 + 25 // the signature and the IHDR chunk
	perMetre := uint32(math.Round(float64(dpi) / 0.0254))
	chunk := []byte("\x00\x00\x00\x09pHYs")
	chunk = binary.BigEndian.AppendUint32(chunk, perMetre)
	chunk = binary.BigEndian.AppendUint32(chunk, perMetre)
	chunk = append(chunk, 1)
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
	return slices.Insert(file, afterHeader, chunk...)
}

// SVG draws d with its text left as text.
func SVG(d Drawing) ([]byte, error) {
	file, err := render(d, func(w, h vg.Length, out *bytes.Buffer) error {
		c := vgsvg.New(w, h)
		d.Draw(draw.New(c))
		_, err := c.WriteTo(out)
		return err
	})
	// Few machines outside Linux have Liberation Sans, and a viewer would fall
	// back on a serif. Arial and Helvetica have the same widths.
	const family = "font-family:Liberation Sans"
	return bytes.ReplaceAll(file, []byte(family+";"), []byte(family+",Arial,Helvetica,sans-serif;")), err
}

// PDF draws d on a page of its own size.
func PDF(d Drawing) ([]byte, error) {
	return render(d, func(w, h vg.Length, out *bytes.Buffer) error {
		c := vgpdf.New(w, h)
		d.Draw(draw.New(c))
		_, err := c.WriteTo(out)
		return err
	})
}

func render(d Drawing, encode func(w, h vg.Length, out *bytes.Buffer) error) (file []byte, err error) {
	// gonum/plot panics on mistakes of the user's, such as 0 on a logarithmic axis.
	defer func() {
		if r := recover(); r != nil {
			file, err = nil, fmt.Errorf("cannot draw the figure: %v", r)
		}
	}()
	var out bytes.Buffer
	w, h := d.Size()
	if err := encode(w, h, &out); err != nil {
		return nil, fmt.Errorf("cannot draw the figure: %w", err)
	}
	return out.Bytes(), nil
}
