package notebook

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/hybridnet-go/lab/internal/report"
)

// document returns what a report shows of the cells, by the tags that nbconvert's users know.
func (n *Notebook) document() report.Document {
	title, _ := n.Metadata["title"].(string)
	d := report.Document{Title: cmp.Or(title, stem(filepath.Base(n.Path))), Dir: filepath.Dir(n.Path)}
	for _, c := range n.Cells {
		source := string(c.Source)
		switch {
		case c.tagged("remove-cell") || strings.TrimSpace(source) == "":
			continue
		case c.Type == "markdown":
			d.Blocks = append(d.Blocks, report.Block{Markdown: source, Attachments: c.attached()})
		case c.Type == "raw":
			d.Blocks = append(d.Blocks, c.raw())
		case !n.NoCode && !c.tagged("remove-input"):
			d.Blocks = append(d.Blocks, report.Block{Code: source})
		}
		for _, o := range c.Outputs {
			if !c.tagged("remove-output") {
				d.Blocks = append(d.Blocks, o.block())
			}
		}
	}
	return d
}

// raw returns a raw cell, which is for the one format that it names, or else plain text.
func (c Cell) raw() report.Block {
	kind, _ := cmp.Or(c.Metadata["raw_mimetype"], c.Metadata["format"]).(string)
	if kind == "" {
		return report.Block{Text: string(c.Source)}
	}
	source, _ := json.Marshal(string(c.Source)) // a string always encodes
	b := Output{Data: bundle{kind: source}}.block()
	b.Raw = true
	return b
}

func (c Cell) attached() map[string]report.Picture {
	var bundles map[string]bundle
	_ = json.Unmarshal(c.Attachments, &bundles) // the report warns of a picture that it lacks
	pictures := map[string]report.Picture{}
	for name, b := range bundles {
		if p := b.picture(); p != nil {
			pictures[name] = *p
		}
	}
	return pictures
}

func (o Output) block() report.Block {
	switch {
	case o.Text != nil:
		return report.Block{Text: string(*o.Text)}
	case o.Type == "error":
		return report.Block{Text: Cell{Outputs: []Output{o}}.cause()}
	}
	data := bundle(o.Data)
	b := report.Block{
		Text:     data.text("text/plain"),
		HTML:     data.text("text/html"),
		LaTeX:    data.text("text/latex"),
		Markdown: data.text("text/markdown"),
		Picture:  data.picture(),
	}
	if b.Picture != nil {
		var sizes map[string]struct{ Width int }
		_ = json.Unmarshal(o.Metadata, &sizes) // other entries have other forms
		b.Picture.Width = sizes[b.Picture.Type].Width
		b.PDF, _ = base64.StdEncoding.DecodeString(data.text("application/pdf")) // or else the picture serves
	}
	return b
}

// A bundle is one thing in several forms, by media type.
type bundle map[string]json.RawMessage

func (b bundle) text(media string) string {
	var t Text
	_ = json.Unmarshal(b[media], &t) // it may have no such form
	return string(t)
}

func (b bundle) picture() *report.Picture {
	for _, media := range report.PictureTypes {
		if text := b.text(media); text != "" {
			content, err := base64.StdEncoding.DecodeString(text)
			if err != nil { // SVG is not encoded
				content = []byte(text)
			}
			return &report.Picture{Type: media, Content: content}
		}
	}
	return nil
}
