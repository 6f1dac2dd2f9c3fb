// Package mathml typesets TeX's mathematics as MathML, which needs no script and no network.
//
// The conversion is pandoc's, which refuses what it does not know. The font is Latin Modern Math.
package mathml

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"codeberg.org/go-fonts/latin-modern/lmmath"

	"github.com/hybridnet-go/lab/internal/jupyter/process"
)

// ErrNoPandoc is the error of every formula, if a [Setter] has no program.
var ErrNoPandoc = errors.New("formulas are typeset by pandoc, which is neither beside Jupyter nor on PATH")

// A Setter sets one document's formulas, in order: a macro that one defines holds in the rest.
type Setter struct {
	Pandoc string // the program's path

	macros string
	used   bool
}

var (
	element = regexp.MustCompile(`(?s)<math\b.*</math>`)
	// The annotation repeats the TeX, with every macro so far.
	annotation = regexp.MustCompile(`(?s)<annotation\b.*</annotation>`)
	unexpected = regexp.MustCompile(`(?m)^\s*(unexpected .*)`)
)

// HTML returns a formula as markup for [Setter.Style].
func (s *Setter) HTML(ctx context.Context, tex string, display bool) (string, error) {
	macros, tex := Definitions(tex)
	s.macros += strings.Join(macros, "")
	if strings.TrimSpace(tex) == "" {
		return "", nil
	}
	if s.Pandoc == "" {
		return "", ErrNoPandoc
	}
	cmd := process.Command(ctx, s.Pandoc, "--from=native", "--to=html", "--mathml", "--wrap=none")
	cmd.Stdin = strings.NewReader(native(asInJupyter(s.macros, tex, display), display))
	var out, log strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &log
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s failed (%w)%s", s.Pandoc, err, process.Quote(log.String()))
	}
	markup := element.FindString(out.String())
	if markup == "" {
		if cause := unexpected.FindStringSubmatch(log.String()); cause != nil {
			return "", errors.New(cause[1])
		}
		return "", errors.New("pandoc cannot read it")
	}
	s.used = true
	return spacing.Replace(annotation.ReplaceAllString(markup, "")), nil
}

// native returns a document of one formula in pandoc's own notation, in which nothing can end it early.
func native(tex string, display bool) string {
	var text strings.Builder
	for _, r := range tex {
		fmt.Fprintf(&text, `\%d`, r)
	}
	return fmt.Sprintf(`[Plain [Math %s "%s"]]`, map[bool]string{false: "InlineMath", true: "DisplayMath"}[display],
		&text)
}

// spacing gives TeX's spaces to a norm's bars, which a browser takes for "is parallel to", and to log p.
// It also marks primes, and \overline, whose bar Chromium does not stretch.
var spacing = strings.NewReplacer(
	`fix">∥<`, `fix" lspace="0" rspace="0">‖<`,
	`<mo>&#8289;</mo></mrow><mi`, `<mo rspace="0.17em">&#8289;</mo></mrow><mi`,
	`<mo>′</mo></msu`, `<mo class="prime">′</mo></msu`,
	`<mo>″</mo></msu`, `<mo class="prime">″</mo></msu`,
	`<mo accent="true">¯</mo>`, `<mspace class="overline"></mspace>`,
)

// Chromium aligns a matrix's cells only by its own keywords. The font's prime is small and raised already.
const style = `/* Latin Modern Math, by B. Jackowski, P. Strzelczyk and P. Pianowski: GUST Font License */
@font-face { font-family: Formula; src: url(data:font/otf;base64,%s); }
math { font-family: Formula, math; font-size: 1.15em; }
math[display=block] { margin: .8em 0; padding: .2em 0; overflow: auto hidden; }
.prime { font-size: 1em; transform: translateY(.35em); }
mover:has(> .overline) > :first-child { border-top: .05em solid; padding-top: .12em; }
mtd[columnalign=right] { text-align: -webkit-right !important; }
mtd[columnalign=center] { text-align: -webkit-center !important; }
`

// Style returns the CSS for the formulas, with its font inside, or nothing if there was none.
func (s *Setter) Style() string {
	if !s.used {
		return ""
	}
	return fmt.Sprintf(style, base64.StdEncoding.EncodeToString(lmmath.TTF))
}
