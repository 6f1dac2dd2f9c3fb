package notebook

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/jupyter/process"
)

// A CellError says which cell failed to compile, panicked, exited with an error
// or was killed.
type CellError struct {
	Path      string
	Cell      int // among all cells, from 1
	Prompt    int // the number in brackets that Jupyter would show beside it
	FirstLine string
	Cause     string

	whole bool // a long Cause is a list of runs, so none of it is left out
}

func (e *CellError) Error() string {
	quote := process.Quote
	if e.whole {
		quote = process.Indent
	}
	return fmt.Sprintf("%s: cell %d (In [%d], %q) failed:%s", e.Path, e.Cell, e.Prompt, e.FirstLine, quote(e.Cause))
}

func (n *Notebook) cellError(index int, cause string) *CellError {
	e := &CellError{Path: n.Path, Cell: index + 1, FirstLine: n.Cells[index].firstLine(), Cause: cause}
	for _, c := range n.Cells[:index+1] {
		if c.Type == "code" && c.firstLine() != "" && !c.tagged("skip-execution") {
			e.Prompt++
		}
	}
	return e
}

// failure returns the errors of the cells that failed, other than those that the
// notebook expects to, by Jupyter's usual tag. A cause that recurs, as that of a
// global does in every later cell, is given once.
func (n *Notebook) failure() error {
	var failures []error
	seen := map[string]bool{}
	for i, c := range n.Cells {
		isError := func(o Output) bool { return o.Type == "error" }
		cause := c.cause()
		if slices.ContainsFunc(c.Outputs, isError) && !c.tagged("raises-exception") && !seen[cause] {
			seen[cause] = true
			e := n.cellError(i, cause)
			e.whole = n.StoredOnly
			failures = append(failures, e)
		}
	}
	return errors.Join(failures...)
}

func (c Cell) tagged(tag string) bool {
	tags, _ := c.Metadata["tags"].([]any)
	return slices.Contains(tags, any(tag))
}

var (
	colours       = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	missingModule = regexp.MustCompile(
		`(?:cannot find module providing|no required module provides|` +
			`missing go.sum entry for module providing) package ([^\s:;]+)|` +
			`imports (\S+) from implicitly required module|go: downloading (\S+) \S+\n.*module lookup disabled`)
	// GoNB puts a line of the cell before the generated code around a compiler's message.
	compilerMessage = regexp.MustCompile(`(?s)^(Cell\[\d+\]: Line \d+)\n.*\n([^\n]+)$`)
)

// cause returns what a failed cell wrote to stderr, followed by its error.
func (c Cell) cause() string {
	var text strings.Builder
	for _, o := range c.Outputs {
		if o.Stream == "stderr" && o.Text != nil {
			text.WriteString(strings.TrimSuffix(string(*o.Text), "\n") + "\n")
		}
		for _, entry := range o.Traceback {
			entry = colours.ReplaceAllString(entry, "")
			if entry != "" && !strings.HasPrefix(entry, "# gonb_") {
				text.WriteString(compilerMessage.ReplaceAllString(entry, "$1: $2") + "\n")
			}
		}
	}
	cause := colours.ReplaceAllString(text.String(), "")
	if m := missingModule.FindStringSubmatch(cause); m != nil {
		// GoNB's own advice is about workspaces, which are not at fault.
		return fmt.Sprintf("the library's modules do not provide %s, and cells download none by themselves.\n"+
			"If the path is right, start the cell with: !*GOPROXY= go get %[1]s", m[1]+m[2]+m[3])
	}
	return cause
}

// firstLine returns the first line that tells this cell from others.
func (c Cell) firstLine() string {
	first := ""
	for line := range strings.Lines(string(c.Source)) {
		line = strings.TrimSpace(line)
		if line != "" {
			first = line
			if line != "%%" {
				break
			}
		}
	}
	if runes := []rune(first); len(runes) > 70 {
		return string(runes[:67]) + "..."
	}
	return first
}

func lastLine(text string) string {
	text = strings.TrimSpace(colours.ReplaceAllString(text, ""))
	return text[strings.LastIndexByte(text, '\n')+1:]
}
