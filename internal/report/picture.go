package report

import (
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// A Picture is an image file's content.
type Picture struct {
	Type    string // one of PictureTypes
	Content []byte
	Width   int // in CSS pixels; 0 is its own
}

// PictureTypes are the media types of pictures, the most useful first.
var PictureTypes = []string{"image/png", "image/jpeg", svg, "image/gif", "image/webp"}

const svg = "image/svg+xml"

func (p Picture) dataURL() string {
	return "data:" + p.Type + ";base64," + base64.StdEncoding.EncodeToString(p.Content)
}

// FigureName matches what a report calls its figures.
var FigureName = regexp.MustCompile(`^figure-\d+\.(png|jpeg|svg|gif|webp|pdf)$`)

// beside adds p to the figures and returns its path from the report.
func (j *job) beside(p Picture) string {
	name := fmt.Sprintf("figure-%d.%s", len(j.Figures)+1, strings.TrimSuffix(path.Base(p.Type), "+xml"))
	j.Figures[name] = p.Content
	return j.Folder + "/" + name
}

var (
	imageTag = regexp.MustCompile(`(?i)<img\b[^>]*?\ssrc\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s>]+))[^>]*>`)
	remote   = regexp.MustCompile(`^(?i)(https?:)?//`)
)

// relink returns Markdown, or HTML, in which each picture has the address that place gives it.
func (j *job) relink(text string, attachments map[string]Picture, place func(Picture) string) string {
	source := []byte(text)
	var addresses []string
	walk(parse(source), func(n ast.Node) {
		if image, ok := n.(*ast.Image); ok {
			addresses = append(addresses, string(image.Destination))
		}
		for _, tag := range imageTag.FindAllStringSubmatch(rawHTML(n, source), -1) {
			addresses = append(addresses, tag[1]+tag[2]+tag[3])
		}
	})
	done := map[string]bool{}
	for _, address := range addresses {
		if done[address] || address == "" {
			continue
		}
		done[address] = true
		p, err := j.find(html.UnescapeString(address), attachments)
		if err != nil {
			j.warn("the picture %.80s is not in the report: %v", address, err)
			continue
		}
		placed := place(p)
		use := regexp.MustCompile(`(?i:\][(:]\s*<?|src\s*=\s*["']?)` + regexp.QuoteMeta(address) + `(?:[\s)>"']|$)`)
		text = replaceOutsideCode(text, use, func(match string) string {
			at := strings.LastIndex(match, address)
			return match[:at] + placed + match[at+len(address):]
		})
	}
	return text
}

func (j *job) find(address string, attachments map[string]Picture) (p Picture, err error) {
	if unescaped, err := url.PathUnescape(address); err == nil {
		address = unescaped
	}
	switch scheme, rest, _ := strings.Cut(address, ":"); {
	case remote.MatchString(address):
		return p, errors.New("it needs the network; save it beside the notebook")
	case scheme == "attachment":
		if p, ok := attachments[rest]; ok {
			return p, nil
		}
		return p, errors.New("its cell has no such attachment")
	case scheme == "data":
		kind, content, _ := strings.Cut(rest, ",")
		p.Content = []byte(content)
		if strings.HasSuffix(kind, ";base64") {
			p.Content, err = base64.StdEncoding.DecodeString(content)
		}
		address = kind
	case filepath.IsAbs(address):
		p.Content, err = os.ReadFile(address)
	default:
		p.Content, err = os.ReadFile(filepath.Join(j.Dir, address))
	}
	p.Type = http.DetectContentType(p.Content)
	if strings.HasPrefix(address, svg) || strings.EqualFold(filepath.Ext(address), ".svg") {
		p.Type = svg
	}
	if err == nil && !slices.Contains(PictureTypes, p.Type) {
		err = errors.New("it is not a PNG, JPEG, SVG, GIF or WebP file")
	}
	return p, err
}
