// Package formula typesets TeX's mathematics as HTML that needs no script and no network.
//
// It runs KaTeX 0.16.4, by Khan Academy and other contributors, in a JavaScript interpreter. The file
// katex.zip, which make.sh makes, holds KaTeX unchanged, with its fonts and their licences (MIT and OFL).
package formula

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"encoding/base64"
	"errors"
	"io/fs"
	"regexp"
	"strings"

	"github.com/dop251/goja"
)

//go:embed katex.zip
var archive []byte

// part panics, as only a broken build can lack one.
func part(name string) []byte {
	z, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		panic(err)
	}
	content, err := fs.ReadFile(z, name)
	if err != nil {
		panic(err)
	}
	return content
}

// A Setter sets one document's formulas, in order: a macro that one defines holds in the rest.
// The zero Setter is ready for use.
type Setter struct {
	render func(tex string, display bool) (string, error)
}

// KaTeX has no labels. Its \newcommand, unlike MathJax's, refuses a name that it has, such as \R.
const renderer = `
const macros = {"\\label": "\\@firstoftwo{}{#1}", "\\newcommand": "\\providecommand", "\\mbox": "\\text"};
(tex, displayMode) => katex.renderToString(tex, {displayMode, macros, globalGroup: true, strict: false})`

// HTML returns a formula as markup for [Setter.Style], with MathML for those who cannot see it.
func (s *Setter) HTML(tex string, display bool) (string, error) {
	if s.render == nil {
		vm := goja.New()
		vm.SetMaxCallStackSize(5000)
		f, err := vm.RunString("var console = {warn() {}, log() {}, error() {}};" + string(part("katex.js")) + "\n;" + renderer)
		if err == nil {
			err = vm.ExportTo(f, &s.render)
		}
		if err != nil {
			return "", err
		}
	}
	markup, err := s.render(tex, display)
	if thrown, ok := errors.AsType[*goja.Exception](err); ok {
		cause, _, _ := strings.Cut(thrown.Value().String(), " at position ")
		err = errors.New(strings.TrimPrefix(cause, "ParseError: KaTeX parse error: "))
	}
	return markup, err
}

var fontSource = regexp.MustCompile(`src:url\(fonts/([\w-]+\.woff2)\)[^;]*`)

// Style returns the CSS for the formulas, with its fonts inside, or nothing if there was none.
func (s *Setter) Style() string {
	if s.render == nil {
		return ""
	}
	return "/* KaTeX, © Khan Academy and other contributors: MIT and OFL licences */\n" +
		fontSource.ReplaceAllStringFunc(string(part("katex.min.css")), func(source string) string {
			return "src:url(data:font/woff2;base64," + base64.StdEncoding.EncodeToString(part(fontSource.FindStringSubmatch(source)[1])) + ")"
		})
}
