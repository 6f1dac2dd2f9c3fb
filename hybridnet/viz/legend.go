package viz

import (
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Series is an entry in a figure's legend. What [Curves] and [Lines] draw takes
// its style from its entry, so changing an entry's Color changes both.
type Series struct {
	Label          string
	draw.LineStyle                  // a Width of 0 draws no line
	Shape          draw.GlyphDrawer // marks points, if not nil

	shaded bool // it stands for a band too
}

const (
	thumbnailWidth = 18 // points
	thumbnailGap   = 4
	entryGap       = 14
	markRadius     = 2.2
)

func (s *Series) thumbnail(c draw.Canvas, at vg.Point) {
	if s.shaded && s.Color != nil {
		patch := vg.Rectangle{Min: at.Add(vg.Point{Y: -4}), Max: at.Add(vg.Point{X: thumbnailWidth, Y: 4})}
		fill(c, translucent(c, s.Color), patch)
	}
	if s.Width > 0 {
		c.StrokeLine2(s.LineStyle, at.X, at.Y, at.X+thumbnailWidth, at.Y)
	}
	if s.Shape != nil {
		at.X += thumbnailWidth / 2
		if s.Width == 0 && !s.shaded {
			at.X += thumbnailWidth / 4
		}
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: s.Color, Radius: markRadius, Shape: s.Shape}, at)
	}
}

// legend is a figure's entries, placed in centred rows.
type legend struct {
	style text.Style
	rows  [][]entry
}

// An entry is a series at its place in a legend's row.
type entry struct {
	*Series
	label string    // shortened to fit
	x     vg.Length // from the middle of the figure
}

// layOutLegend puts everything in one row if it fits, and otherwise gives each
// group as many rows of aligned columns as it needs.
func layOutLegend(series []*Series, style text.Style, width vg.Length) legend {
	style.XAlign = text.XLeft
	l := legend{style: style}
	groups := [][]entry{nil}
	for _, s := range series {
		if s == nil {
			groups = append(groups, nil)
			continue
		}
		label := shorten(describe.Line(s.Label), style, width-thumbnailWidth-thumbnailGap)
		groups[len(groups)-1] = append(groups[len(groups)-1], entry{Series: s, label: label})
	}
	if all := slices.Concat(groups...); l.place(all, len(all), width) {
		return l
	}
	for _, group := range groups {
		for columns := len(group); !l.place(group, columns, width); {
			columns--
		}
	}
	return l
}

// place adds the entries in so many columns, if they fit or there is no narrower way.
func (l *legend) place(entries []entry, columns int, width vg.Length) bool {
	if len(entries) == 0 {
		return true
	}
	rows := (len(entries) + columns - 1) / columns
	columns = (len(entries) + rows - 1) / rows // no more than these rows need
	left := make([]vg.Length, columns+1)
	for i, e := range entries {
		left[i%columns+1] = max(left[i%columns+1], thumbnailWidth+thumbnailGap+l.style.Width(e.label)+entryGap)
	}
	for i := range columns {
		left[i+1] += left[i]
	}
	total := left[columns] - entryGap
	if total > width && columns > 1 {
		return false
	}
	for row := range slices.Chunk(entries, columns) {
		for i := range row {
			row[i].x = left[i] - total/2
		}
		l.rows = append(l.rows, row)
	}
	return true
}

func (l legend) leading() vg.Length { return 1.45 * l.style.Font.Size }

func (l legend) height() vg.Length {
	if len(l.rows) == 0 {
		return 0
	}
	return (vg.Length(len(l.rows)) + 0.3) * l.leading()
}

// draw draws the legend along the bottom of c.
func (l legend) draw(c draw.Canvas) {
	for i, row := range l.rows {
		y := c.Min.Y + (vg.Length(len(l.rows)-i)-0.6)*l.leading()
		for _, e := range row {
			x := c.Center().X + e.x
			e.thumbnail(c, vg.Point{X: x, Y: y})
			write(c, l.style, vg.Point{X: x + thumbnailWidth + thumbnailGap, Y: y}, e.label)
		}
	}
}
