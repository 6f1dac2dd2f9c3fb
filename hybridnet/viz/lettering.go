package viz

import (
	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgeps"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// lettering sets all the theme's text.
var lettering text.Handler = letterer{text.Plain{Fonts: font.DefaultCache}}

// letterer lays text out as gonum does, but draws it as outlines where gonum's
// own drawing fails: vgpdf and vgeps garble all but ASCII, "Nyström" and γ
// included, and vgimg blurs its letters by resampling them. Being the plot's
// text handler, it also works when the user calls the plot's own Save.
type letterer struct{ text.Plain }

func (l letterer) Draw(c vg.Canvas, txt string, sty text.Style, at vg.Point) {
	switch backEnd(c).(type) {
	case *vgpdf.Canvas, *vgeps.Canvas, *vgimg.Canvas, vgimg.PngCanvas:
		c = outliner{c}
	}
	l.Plain.Draw(c, txt, sty, at)
}

// backEnd returns the canvas that c finally draws on.
func backEnd(c vg.Canvas) vg.Canvas {
	switch c := c.(type) {
	case draw.Canvas:
		return backEnd(c.Canvas)
	case *draw.Canvas:
		return backEnd(c.Canvas)
	}
	return c
}

type outliner struct{ vg.Canvas }

func (o outliner) FillString(face font.Face, at vg.Point, s string) {
	var (
		buf      sfnt.Buffer
		path     vg.Path
		previous sfnt.GlyphIndex
		em       = fixed.Int26_6(face.Face.UnitsPerEm())
		scale    = face.Font.Size / vg.Length(em)
	)
	point := func(p fixed.Point26_6) vg.Point {
		return vg.Point{X: at.X + vg.Length(p.X)*scale, Y: at.Y - vg.Length(p.Y)*scale}
	}
	for i, r := range s {
		// A letter that the font lacks, or cannot read, is glyph 0: an empty box.
		glyph, _ := face.Face.GlyphIndex(&buf, r)
		if kern, err := face.Face.Kern(&buf, previous, glyph, em, xfont.HintingNone); err == nil && i > 0 {
			at.X += vg.Length(kern) * scale
		}
		segments, _ := face.Face.LoadGlyph(&buf, glyph, em, nil)
		var pen vg.Point
		for _, seg := range segments {
			a, b, c := point(seg.Args[0]), point(seg.Args[1]), point(seg.Args[2])
			switch seg.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(a)
			case sfnt.SegmentOpLineTo:
				path.Line(a)
			case sfnt.SegmentOpQuadTo:
				// PDF has no quadratic curve, and vgpdf's stand-in is another shape.
				path.CubeTo(pen.Add(a.Sub(pen).Scale(2.0/3)), b.Add(a.Sub(b).Scale(2.0/3)), b)
			case sfnt.SegmentOpCubeTo:
				path.CubeTo(a, b, c)
			}
			pen = path[len(path)-1].Pos
		}
		advance, _ := face.Face.GlyphAdvance(&buf, glyph, em, xfont.HintingNone)
		at.X += vg.Length(advance) * scale
		previous = glyph
	}
	if len(path) > 0 {
		o.Fill(path)
	}
}

// shorten cuts the middle out of s until it fits. Long names tend to differ at their ends.
func shorten(s string, sty text.Style, width vg.Length) string {
	full := sty.Width(s)
	if full <= width {
		return s
	}
	r := []rune(s)
	for keep := int(vg.Length(len(r)) * width / full); keep > 0; keep-- {
		tail := keep / 3
		if cut := string(r[:keep-tail]) + "…" + string(r[len(r)-tail:]); sty.Width(cut) <= width {
			return cut
		}
	}
	return "…"
}

// write centres a line's capitals and digits on at.Y, which text.YCenter does only roughly.
func write(c draw.Canvas, sty text.Style, at vg.Point, s string) {
	const capHeight = 0.69 // of Liberation Sans, in ems
	sty.YAlign = text.YBottom
	at.Y += sty.FontExtents().Ascent - sty.Font.Size*(1+capHeight/2)
	c.FillText(sty, at, s)
}
