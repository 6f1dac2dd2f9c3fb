// Package report writes a notebook's prose, code and outputs as HTML, PDF, Markdown or LaTeX.
// Formulas need pandoc, and PDF a browser. Cells never link this package.
package report

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hybridnet-go/lab/internal/report/describe"
)

// A Document is what a report shows.
type Document struct {
	Title  string
	Dir    string // where the pictures that its Markdown names are looked for
	Blocks []Block
	Pandoc string // the program that typesets its formulas for HTML and PDF, if there is one
}

// A Block is a cell or an output, in all the forms that it has. Each format takes the one that suits it best.
type Block struct {
	Code, Text            string // never markup
	Markdown, HTML, LaTeX string
	Picture               *Picture
	PDF                   []byte // the picture as a vector drawing

	Attachments map[string]Picture // that its Markdown names
	Raw         bool               // it is left out of a format that has to convert it
}

// A Report is a document in one format.
type Report struct {
	Content  []byte
	Folder   string            // for the Figures, beside the report
	Figures  map[string][]byte // by name
	Warnings []string          // of what could not be shown as it is in Jupyter
}

// A job is the making of one report.
type job struct {
	Document
	Report
	path string
}

var formats = map[string]func(*job, context.Context) ([]byte, error){
	".html": (*job).html,
	".pdf":  (*job).pdf,
	".md":   (*job).markdown,
	".tex":  (*job).latex,
}

// Extensions lists the formats.
func Extensions() []string { return slices.Sorted(maps.Keys(formats)) }

// Make returns d in the format that path ends in, which must be one of [Extensions].
func Make(ctx context.Context, d Document, path string) (*Report, error) {
	extension := filepath.Ext(path)
	j := &job{Document: d, path: path}
	// The folder's name needs no escape in any format, and two formats do not share one.
	j.Folder = notInFolder.ReplaceAllString(strings.TrimSuffix(filepath.Base(path), extension),
		"-") + "-" + strings.ToLower(extension[1:]) + "-figures"
	j.Figures = map[string][]byte{}
	var err error
	j.Content, err = formats[strings.ToLower(extension)](j, ctx)
	return &j.Report, err
}

var notInFolder = regexp.MustCompile(`[^\pL\pN_-]+`)

func (j *job) warn(format string, args ...any) {
	if w := describe.Line(fmt.Sprintf(format, args...)); !slices.Contains(j.Warnings, w) {
		j.Warnings = append(j.Warnings, w)
	}
}

var (
	terminalCodes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\))`)
	overwritten   = regexp.MustCompile(`(?m)^[^\n]*\r([^\r\n])`)
)

// plain returns printed text as a terminal would leave it, without its colours.
func plain(text string) string {
	text = overwritten.ReplaceAllString(terminalCodes.ReplaceAllString(text, ""), "$1")
	return strings.Trim(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text), "\n")
}
