package viz

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Mistakes draws the 24 misclassified test images whose true class m finds least likely, the
// worst first. Each has its true class above, and the predicted one and its probability
// below. Printing the figure lists their row numbers. It reads the data.
func Mistakes(m *hybridnet.Model) *Figure {
	tests, err := testRows.classified("Mistakes", m)
	if err != nil {
		return failedFigure(err)
	}
	if m.Image == (datasets.Shape{}) {
		return failedFigure(errors.New("viz.Mistakes: the model takes a table, not images; " +
			"Model.Predictions has each test row's number and answer"))
	}
	d, err := dataOf(m)
	if err != nil {
		return failedFigure(fmt.Errorf("viz.Mistakes: %w", err))
	}
	test, sheet := tests[0], contactSheet{aspect: vg.Length(m.Image.Height) / vg.Length(m.Image.Width)}
	wrong := worstFirst(m, test)
	t := Table{Header: []string{"row", "true", "predicted", "probability"}}
	for _, i := range wrong[:min(len(wrong), 3*sheetColumns)] {
		chance := test.Values.RawRowView(i)
		answer := describe.Answer(m, chance)
		truth, said, sure := m.Classes[test.Labels[i]], m.Classes[answer], chance[answer]
		t.Rows = append(t.Rows, []string{fmt.Sprint(test.Rows[i]), truth, said, describe.Score(sure)})
		sheet.photos = append(sheet.photos, photo{imageAt(d.Test, d.Image, i), truth, said, fmt.Sprintf(" %.2f", sure)})
	}
	p := gridless()
	p.HideAxes()
	p.X.Padding, p.Y.Padding = 0, 0
	p.Add(sheet)
	if wrong == nil {
		p.Add(notice("no test image is misclassified"))
	}
	f := &Figure{Title: describe.Title(m.Run), Plots: []*plot.Plot{p}, Width: 7 * vg.Inch, text: t.String()}
	f.Legend = []*Series{{Label: fmt.Sprintf("The worst %d of %s in %s",
		len(t.Rows), describe.Plural(len(wrong), "mistake"), describe.Plural(len(test.Labels), "test image"))}, {
		Label: "true class above; predicted, and its probability, below",
	}}
	side := (f.Width - 2*margin) / sheetColumns
	f.Height = sheet.down()*(side*min(sheet.aspect, 2)+2*captionHeight(p)) + f.frameHeight(f.Width)
	return f
}

// worstFirst returns the misclassified rows by falling loss.
func worstFirst(m *hybridnet.Model, p *hybridnet.Predictions) (wrong []int) {
	for i, label := range p.Labels {
		if describe.Answer(m, p.Values.RawRowView(i)) != label {
			wrong = append(wrong, i)
		}
	}
	slices.SortStableFunc(wrong,
		func(a, b int) int { return cmp.Compare(p.Values.At(a, p.Labels[a]), p.Values.At(b, p.Labels[b])) })
	return wrong
}

const sheetColumns = 8

type contactSheet struct {
	photos []photo
	aspect vg.Length // an image's height over its width
}

type photo struct {
	image.Image
	truth, said, sure string
}

func (s contactSheet) down() vg.Length {
	return vg.Length(max(1, (len(s.photos)+sheetColumns-1)/sheetColumns))
}

func (s contactSheet) Plot(c draw.Canvas, p *plot.Plot) {
	above := p.X.Tick.Label
	above.XAlign = text.XCenter
	below, caption := above, captionHeight(p)
	below.Color = Color(4)
	tile := vg.Point{X: c.Size().X / sheetColumns, Y: c.Size().Y / s.down()}
	width := 0.88 * min(tile.X, (tile.Y-2*caption)/s.aspect)
	for i, photo := range s.photos {
		middle := c.Min.X + (vg.Length(i%sheetColumns)+0.5)*tile.X
		top := c.Max.Y - vg.Length(i/sheetColumns)*tile.Y - caption
		bottom := top - width*s.aspect
		drawImage(c, vg.Rectangle{
			Min: vg.Point{X: middle - width/2, Y: bottom}, Max: vg.Point{X: middle + width/2, Y: top},
		}, photo.Image)
		write(c, above, vg.Point{X: middle, Y: top + caption/2},
			shorten(describe.Line(photo.truth), above, tile.X-imageGap))
		write(c, below, vg.Point{X: middle, Y: bottom - caption/2},
			shorten(describe.Line(photo.said), below, tile.X-imageGap-below.Width(photo.sure))+photo.sure)
	}
}
