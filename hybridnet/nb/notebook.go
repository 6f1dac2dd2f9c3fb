package nb

import (
	"encoding/base64"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/hybridnet-go/lab/hybridnet/internal/picture"
	"github.com/hybridnet-go/lab/hybridnet/viz"
	"github.com/hybridnet-go/lab/internal/jupyter/parameter"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

const (
	cssDPI = 96

	// density is the pixels drawn for each of the page's, to be sharp on a dense screen.
	density = 2
)

// notebook is the output area of a GoNB cell.
type notebook struct {
	live string // the id of the output that shows progress, until something replaces it
}

// A bundle is one output in several forms, of which the page shows the best that it can.
type bundle = map[protocol.MIMEType]any

// progress leaves the curves for the browser to rasterise: as SVG a frame costs
// the fit a small part of what a PNG would. It goes inside HTML because bare
// SVG, left behind by a killed cell, would crash the notebook's LaTeX export.
func (n *notebook) progress(f view) {
	page := ""
	if curves := f.curves(); curves != nil {
		if svg, err := picture.SVG(curves); err == nil {
			w, h := pixels(curves)
			page = fmt.Sprintf(`<img alt="live curves" width="%d" height="%d" src="data:image/svg+xml;base64,%s">`,
				w, h, base64.StdEncoding.EncodeToString(svg))
		}
	}
	bar := "<progress></progress>"
	if done, known := f.done(); known {
		bar = fmt.Sprintf(`<progress value="%.4f"></progress>`, done)
	}
	for line := range strings.SplitSeq(f.String(), "\n") {
		page += `<div style="font-size:12px;font-variant-numeric:tabular-nums">` + bar + " " +
			describe.HTML(line) + "</div>"
		bar = ""
	}
	if n.live == "" {
		n.live = gonbui.UniqueId()
	}
	gonbui.SendData(&protocol.DisplayData{
		DisplayID: n.live,
		Data:      bundle{protocol.MIMETextHTML: page, protocol.MIMETextPlain: f.String()},
	})
}

func (n *notebook) figure(f *viz.Figure) error {
	png, err := picture.SmallPNG(f, density*cssDPI)
	if err != nil {
		return err
	}
	// With no height the picture keeps its shape in a narrow window. A nested
	// map[string]any here would not pass through gob, and end all display.
	width, _ := pixels(f)
	forms := bundle{protocol.MIMEImagePNG: png, protocol.MIMETextPlain: f.String()}
	if os.Getenv(parameter.VectorVariable) != "" {
		if forms["application/pdf"], err = picture.PDF(f); err != nil {
			return err
		}
	}
	n.send(forms, map[string]any{string(protocol.MIMEImagePNG): map[string]int{"width": width}})
	return nil
}

func pixels(f *viz.Figure) (width, height int) {
	w, h := f.Size()
	return int(math.Round(w.Dots(cssDPI))), int(math.Round(h.Dots(cssDPI)))
}

func (n *notebook) table(t *viz.Table) {
	n.send(bundle{
		protocol.MIMETextHTML: t.HTML(), "text/latex": t.LaTeX(), protocol.MIMETextMarkdown: t.Markdown(),
		protocol.MIMETextPlain: t.String(),
	}, nil)
}

// text does not go to standard output, which GoNB relays apart from displays and so out of order.
func (n *notebook) text(s string) { n.send(bundle{protocol.MIMETextPlain: s}, nil) }

func (n *notebook) withdraw() {
	if n.live != "" {
		n.text("")
	}
}

func (n *notebook) send(data bundle, metadata map[string]any) {
	gonbui.SendData(&protocol.DisplayData{DisplayID: n.live, Data: data, Metadata: metadata})
	n.live = ""
}

// flush waits for GoNB, which drops what it has not read when the program ends.
// Sync alone would wait for ever if the kernel had gone.
func (n *notebook) flush() {
	done := make(chan struct{})
	go func() {
		gonbui.Sync()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(10 * time.Second):
	}
}
