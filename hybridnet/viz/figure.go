package viz

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"path/filepath"
	"slices"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet/internal/picture"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Figure is one or more gonum plots side by side, with a title above and a
// legend below, where it hides no data. Any field may be changed before the
// figure is shown or saved, and Figure{Plots: …} lays out plots of your own.
type Figure struct {
	// Title is set in the bold of the first plot's title style.
	Title string

	// Plots are the panels, row by row: up to three in a row, or two and two.
	Plots []*plot.Plot

	// Legend is set in the first plot's legend style. A nil entry separates groups.
	Legend []*Series

	// Width and Height are the size of the whole; 0 picks one to suit the contents.
	Width, Height vg.Length

	// Err is why the figure could not be made. Save returns it, and Draw draws it.
	Err error

	text    string // what the figure says, for where it cannot be seen
	columns int    // of plots, if not 0
}

const (
	margin   = 6  // around the figure, in points
	panelGap = 16 // between plots
	printDPI = 300
)

// failedFigure has a blank plot so that code which restyles Plots[0] gets as
// far as Save or nb.Show, which report the error.
func failedFigure(err error) *Figure {
	return &Figure{Plots: []*plot.Plot{NewPlot()}, Err: err}
}

// Size returns Width and Height, with the figure's own choice in place of 0.
func (f *Figure) Size() (width, height vg.Length) {
	rows, columns := f.grid()
	panel := 2.5 * vg.Inch
	width, height = f.width(), f.Height
	if columns == 1 {
		panel = width * 0.6
	}
	if height <= 0 {
		height = vg.Length(rows)*(panel+panelGap) - panelGap + f.frameHeight(width)
	}
	return width, height
}

func (f *Figure) width() vg.Length {
	if f.Width > 0 {
		return f.Width
	}
	if len(f.Plots) <= 1 {
		return 5 * vg.Inch
	}
	return 7 * vg.Inch
}

// panelWidth is about the width of each of the figure's plots, with its axis.
func (f *Figure) panelWidth() vg.Length {
	_, columns := f.grid()
	return (f.width()-2*margin+panelGap)/vg.Length(columns) - panelGap
}

// frameHeight is the height of all but the plots.
func (f *Figure) frameHeight(width vg.Length) vg.Length {
	return 2*margin + f.titleHeight() + f.legend(width-2*margin).height()
}

// proportion sets the height at which the first plot's data has about this height over its width.
func (f *Figure) proportion(ratio vg.Length) {
	rows, _ := f.grid()
	width, side := f.width(), f.panelWidth()
	data := f.Plots[0].DataCanvas(draw.NewCanvas(nil, side, side)).Size()
	f.Height = vg.Length(rows)*(ratio*data.X+side-data.Y+panelGap) - panelGap + f.frameHeight(width)
}

func (f *Figure) grid() (rows, columns int) {
	n := max(len(f.Plots), 1)
	columns = min(n, cmp.Or(f.columns, 3))
	if n == 4 {
		columns = 2
	}
	return (n + columns - 1) / columns, columns
}

// lead is the plot that the figure's own text takes its style from.
func (f *Figure) lead() *plot.Plot {
	if len(f.Plots) == 0 || f.Plots[0] == nil {
		return gridless()
	}
	return f.Plots[0]
}

func (f *Figure) titleHeight() vg.Length {
	if f.Title == "" {
		return 0
	}
	return 2 * f.lead().Title.TextStyle.Font.Size
}

func (f *Figure) legend(width vg.Length) legend {
	return layOutLegend(f.Legend, f.lead().Legend.TextStyle, width)
}

// Draw draws the figure to fill c, which may be any gonum canvas or a part of one.
func (f *Figure) Draw(c draw.Canvas) {
	if background := f.lead().BackgroundColor; background != nil {
		fill(c, background, c.Rectangle)
	}
	c = draw.Crop(c, margin, -margin, margin, -margin)
	width := c.Size().X
	if f.Err != nil {
		sty := centred(labelSize)
		write(c, sty, c.Center(), shorten(describe.Line(f.Err.Error()), sty, width))
		return
	}
	if f.Title != "" {
		sty := f.lead().Title.TextStyle
		sty.XAlign = text.XCenter
		if sty.Handler == lettering { // gonum's own handler cannot write bold to a PDF
			sty.Font.Weight = xfont.WeightBold
		}
		write(c, sty, vg.Point{X: c.Center().X, Y: c.Max.Y - sty.Font.Size*0.6},
			shorten(describe.Line(f.Title), sty, width))
	}
	key := f.legend(width)
	key.draw(c)
	c = draw.Crop(c, 0, 0, key.height(), -f.titleHeight())

	rows, columns := f.grid()
	padded := make([]*plot.Plot, rows*columns)
	for i, p := range f.Plots {
		if p != nil {
			padded[i] = withoutLabelPadding(*p)
		}
	}
	table := slices.Collect(slices.Chunk(padded, columns))
	areas := plot.Align(table, draw.Tiles{Rows: rows, Cols: columns, PadX: panelGap, PadY: panelGap}, c)
	for i, p := range padded {
		if p != nil {
			p.Draw(areas[i/columns][i%columns])
		}
	}
}

// withoutLabelPadding makes up for gonum, which keeps room for an axis's label at the
// mean of its ends. On a logarithmic axis that is near the top, and the plot shrinks.
func withoutLabelPadding(p plot.Plot) *plot.Plot {
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		if _, log := a.Scale.(plot.LogScale); log && a.Label.Position == draw.PosCenter &&
			a.Label.TextStyle.Handler == lettering {
			a.Label.TextStyle.Handler = widthless{lettering}
		}
	}
	return &p
}

// widthless draws text as its Handler does, but claims no width for it.
type widthless struct{ text.Handler }

func (w widthless) Box(s string, f font.Font) (width, height, depth vg.Length) {
	_, height, depth = w.Handler.Box(s, f)
	return 0, height, depth
}

// Save writes the figure in the format that path ends in: .png (at 300 dots an
// inch), .svg or .pdf.
func (f *Figure) Save(path string) error {
	if f.Err != nil {
		return f.Err
	}
	var (
		file []byte
		err  error
	)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		file, err = picture.PNG(f, printDPI)
	case ".svg":
		file, err = picture.SVG(f)
	case ".pdf":
		file, err = picture.PDF(f)
	default:
		err = errors.New("the name must end in .png, .svg or .pdf")
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return store.WriteFile(path, file)
}

// String says in plain text what the figure shows, for a terminal or a screen reader.
func (f *Figure) String() string {
	if f.Err != nil {
		return f.Err.Error()
	}
	title := f.Title
	if title == "" {
		title = f.lead().Title.Text
	}
	head := "[figure]"
	if title != "" {
		head = "[figure: " + describe.Line(title) + "]"
	}
	return strings.TrimSpace(head + "\n" + f.text)
}

func fill(c draw.Canvas, with color.Color, r vg.Rectangle) {
	c.SetColor(with)
	c.Fill(r.Path())
}
