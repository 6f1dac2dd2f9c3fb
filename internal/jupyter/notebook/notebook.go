// Package notebook runs Go notebooks without a browser and exports them.
package notebook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hybridnet-go/lab/internal/model/store"
)

// A Notebook is a file in Jupyter's format 4. Fields are in the order in which
// Jupyter writes them, so that saving there changes nothing.
type Notebook struct {
	Path     string         `json:"-"`
	Cells    []Cell         `json:"cells"`
	Metadata map[string]any `json:"metadata"`
	Format   int            `json:"nbformat"`
	Minor    int            `json:"nbformat_minor"`

	// These are for Execute.
	Env        []string `json:"-"` // more of the cells' environment
	StoredOnly bool     `json:"-"` // cells train nothing, and one that fails does not stop the rest

	// Used is the keys that Execute saw the cells look for, by store.
	Used map[store.Store][]string `json:"-"`

	NoCode bool `json:"-"` // Export leaves the code out

	file     []byte // as it was read
	settings []setting
}

// A Cell holds code, Markdown or raw text.
type Cell struct {
	Attachments json.RawMessage `json:"attachments,omitempty"`
	Type        string          `json:"cell_type"`
	Count       json.RawMessage `json:"execution_count,omitempty"` // null for code that has not run
	ID          string          `json:"id,omitempty"`
	Metadata    map[string]any  `json:"metadata"`
	Outputs     []Output        `json:"outputs,omitzero"`
	Source      Text            `json:"source"`
}

// An Output is a stream's text, a display or an error.
type Output struct {
	Data      map[string]json.RawMessage `json:"data,omitzero"` // by media type
	ErrorName *string                    `json:"ename,omitempty"`
	Error     *string                    `json:"evalue,omitempty"`
	Count     json.RawMessage            `json:"execution_count,omitempty"`
	Metadata  json.RawMessage            `json:"metadata,omitempty"`
	Stream    string                     `json:"name,omitempty"`
	Type      string                     `json:"output_type"`
	Text      *Text                      `json:"text,omitempty"`
	Traceback []string                   `json:"traceback,omitzero"`
}

// Text is read from one string or a list of lines, and written as lines.
type Text string

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Text) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) != nil {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = Text(strings.Join(lines, ""))
	return nil
}

// MarshalJSON implements [json.Marshaler].
func (t Text) MarshalJSON() ([]byte, error) {
	return encode(slices.AppendSeq([]string{}, strings.Lines(string(t))))
}

// encode writes JSON as Jupyter does.
func encode(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", " ")
	err := enc.Encode(v)
	return buf.Bytes(), err
}

// Read reads a notebook and checks that it is one that the Go kernel can run.
func Read(path string) (*Notebook, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no notebook %s: check the path", path)
	} else if err != nil {
		return nil, fmt.Errorf("%w: name an .ipynb file that you can read", err)
	}
	n := &Notebook{Path: path, file: data}
	// Editors on Windows add a byte-order mark.
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := json.Unmarshal(data, n); err != nil {
		return nil, fmt.Errorf("%s is not a Jupyter notebook: %s", path, describe(err, data))
	}
	if err := n.check(); err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return n, nil
}

// describe puts a JSON error in the terms of someone who has the file open.
func describe(err error, data []byte) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return fmt.Sprintf("its JSON breaks at line %d (%v). Name an .ipynb file, whole and free of merge conflicts",
			line, err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return fmt.Sprintf("it holds a JSON %s. Name an .ipynb file", wrong.Value)
		}
		return fmt.Sprintf("its field %s holds a JSON %s. Mend it, or save it again from Jupyter",
			wrong.Field, wrong.Value)
	}
	return err.Error()
}

func (n *Notebook) check() error {
	switch {
	case n.Format != 0 && n.Format != 4:
		return fmt.Errorf("is in notebook format %d, and only 4 is read: save it again from JupyterLab", n.Format)
	case n.Format == 0 || n.Cells == nil:
		return errors.New(`is JSON but not a Jupyter notebook: it lacks "nbformat" or "cells". Name an .ipynb file`)
	}
	language := n.language()
	if language != "" && !strings.EqualFold(language, "go") {
		return fmt.Errorf("is a %s notebook, and only Go notebooks are run: if its cells are Go, "+
			"choose the kernel \"Go (hybridnet)\" in `hybridnet lab` and save it", language)
	}
	for i, c := range n.Cells {
		if !slices.Contains([]string{"code", "markdown", "raw"}, c.Type) {
			return fmt.Errorf("has cell_type %q in cell %d: it must be code, markdown or raw", c.Type, i+1)
		}
	}
	return nil
}

// language returns the language that the notebook declares, if any.
func (n *Notebook) language() string {
	field := func(section, key string) string {
		fields, _ := n.Metadata[section].(map[string]any)
		value, _ := fields[key].(string)
		return value
	}
	language := cmp.Or(field("kernelspec", "language"), field("language_info", "name"))
	if language == "" && strings.HasPrefix(field("kernelspec", "name"), "python") {
		return "python"
	}
	return language
}

var workInit = regexp.MustCompile(`(?m)^(//gonb:)?!\*.*\bgo work init\b`)

// OwnWorkspace reports whether the notebook makes its own go.work, as those
// written for a stock GoNB do.
func (n *Notebook) OwnWorkspace() bool {
	return slices.ContainsFunc(n.Cells, func(c Cell) bool {
		return c.Type == "code" && workInit.MatchString(string(c.Source))
	})
}

// reset removes all that an earlier run left, and fills in what Jupyter
// requires of a notebook that a script wrote.
func (n *Notebook) reset() {
	if n.Metadata == nil {
		n.Metadata = map[string]any{}
	}
	for i := range n.Cells {
		c := &n.Cells[i]
		if c.Metadata == nil {
			c.Metadata = map[string]any{}
		}
		delete(c.Metadata, "execution")   // JupyterLab's timings
		delete(c.Metadata, "ExecuteTime") // and those of its predecessor's extension
		c.Outputs, c.Count = nil, nil
		if c.Type == "code" {
			c.Outputs, c.Count = []Output{}, json.RawMessage("null")
			c.Source = Text(strings.ReplaceAll(string(c.Source), "\r\n", "\n")) // GoNB takes "%%\r" for a command
		}
	}
}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
