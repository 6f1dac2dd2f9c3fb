package mathml

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestDefinitions(t *testing.T) {
	macros, rest := Definitions(
		`a \newcommand{\set}[1]{\{#1\mid{x}\}} b \def\f#1#2{#2} \DeclareMathOperator*{\tr}{tr} \default{c} \def\g{`)
	want := []string{`\newcommand{\set}[1]{\{#1\mid{x}\}}`, `\def\f#1#2{#2}`, `\DeclareMathOperator*{\tr}{tr}`}
	if !slices.Equal(macros, want) || rest != `a  b   \default{c} \def\g{` {
		t.Errorf("got %q and %q", macros, rest)
	}
}

func TestFormulas(t *testing.T) {
	var s Setter
	if _, err := s.HTML(t.Context(), "x", false); !errors.Is(err, ErrNoPandoc) || s.Style() != "" {
		t.Errorf("with no program, the error is %v and the style has %d bytes", err, len(s.Style()))
	}
	var err error
	s.Pandoc, err = exec.LookPath("pandoc")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	attributes := regexp.MustCompile(` \w+="[^"]*"|</?m(style|row)[^>]*>`)
	for _, c := range [][2]string{
		{`\frac12`, "<mfrac><mn>1</mn><mn>2</mn></mfrac>"},
		{`\newcommand{\R}{\mathbb{R}} \def\sq#1{#1^2}`, ""},
		{`\sq{\R} \label{a}`, "<msup><mi>ℝ</mi><mn>2</mn></msup>"},
		{`\|γ\|`, "<mo>‖</mo><mi>γ</mi><mo>‖</mo>"},
		{`x_{\rm d}`, "<msub><mi>x</mi><mi>d</mi></msub>"},
		{`a \\ b \tag{7}`, "<mtext>(7)</mtext></mtd></mtr></mtable>"},
		{`\text{"]] <b>}`, "]] &lt;b&gt;</mtext>"},
	} {
		got, err := s.HTML(t.Context(), c[0], true)
		if err != nil || !strings.Contains(attributes.ReplaceAllString(got, ""), c[1]) {
			t.Errorf("%s gives %s (%v), want %s in it", c[0], got, err, c[1])
		}
	}
	if _, err := s.HTML(t.Context(), `\nosuch`, false); err == nil || !strings.Contains(err.Error(), `\nosuch`) {
		t.Errorf("an unknown command gives %v", err)
	}
}
