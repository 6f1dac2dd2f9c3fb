package table

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Weka's ARFF declares its columns and then lists rows, full or sparse. KEEL's format adds @inputs and @outputs.

var (
	arffDialect   = dialect{separator: ",", quote: '\'', escapes: true}
	arffKeyword   = regexp.MustCompile(`^@([a-zA-Z]+)\s*(.*)$`)
	arffAttribute = regexp.MustCompile(`^('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{]+)\s*(.*)$`)
	arffContent   = regexp.MustCompile(`^(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^%])*`)
	arffEntry     = regexp.MustCompile(`^\s*(\d+)\s+('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^,]*?)\s*(?:,|$)`)
)

func isARFF(in *input) (is bool) {
	in.headLines(func(line string) bool {
		line = strings.ToLower(line)
		is = strings.HasPrefix(line, "@relation") || strings.HasPrefix(line, "@attribute")
		return isComment(line)
	})
	return is
}

// arff reads an ARFF or KEEL file into a table.
type arff struct {
	*Table
	splitter

	names, inputs, outputs []string
	modes                  []Mode
	zeros                  [][]byte // what a sparse row means by leaving a column out
	data                   int      // the line of @data
}

func readARFF(t *Table) error {
	a := arff{Table: t, splitter: splitter{dialect: arffDialect}}
	lineCount, size, err := t.in.measure()
	if err != nil {
		return err
	}
	if err := t.in.withLines(a.header); err != nil {
		return err
	}
	for _, name := range slices.Concat(a.inputs, a.outputs) {
		if name != "" && !slices.Contains(a.names, name) {
			return fmt.Errorf("its @inputs or @outputs name %.40q, which is no @attribute; correct that", name)
		}
	}
	if err := t.name(a.names); err != nil {
		return err
	}
	t.Format = "ARFF"
	if a.inputs != nil || a.outputs != nil {
		t.Format = "KEEL"
	}
	for j, c := range t.Columns {
		c.Mode, c.Declared, c.decimal = a.modes[j], a.modes[j] != Either, '.'
		c.Text = !c.Declared
		if slices.Contains(a.outputs, c.Name) {
			t.Targets = append(t.Targets, c)
		} else {
			c.Unlisted = a.inputs != nil && !slices.Contains(a.inputs, c.Name)
		}
	}
	if rows := lineCount - int64(a.data); overgrown(size, 4*rows*int64(len(a.names))) {
		return tooSparse(rows, int64(len(a.names)))
	}
	if err := t.plan(); err != nil {
		return err
	}
	return t.fill(max(lineCount-int64(a.data), 0), a.rows)
}

// withoutComment returns a line up to its first % that is not in quotes.
func withoutComment(line []byte) []byte {
	if bytes.IndexByte(line, '%') >= 0 {
		line = arffContent.Find(line)
	}
	return bytes.TrimSpace(line)
}

func (a *arff) header(l *lines) error {
	for l.next() && len(a.names) <= maxColumns {
		line := decode(withoutComment(l.text))
		if line == "" || isComment(line) {
			continue
		}
		m := arffKeyword.FindStringSubmatch(line)
		if m == nil {
			if len(a.modes) > 0 && a.modes[len(a.modes)-1] == Words && strings.ContainsAny(line, ",}") {
				continue // a list of levels goes on
			}
			return fmt.Errorf("line %d comes before @data, but is neither a declaration nor a comment", l.number)
		}
		switch strings.ToLower(m[1]) {
		case "attribute":
			if err := a.attribute(m[2]); err != nil {
				return fmt.Errorf("line %d: %w", l.number, err)
			}
		case "input", "inputs":
			a.inputs = a.list(m[2])
		case "output", "outputs":
			a.outputs = a.list(m[2])
		case "data":
			a.data = l.number
			if len(a.names) == 0 {
				return errors.New("it declares no @attribute before @data")
			}
			return nil
		}
	}
	if err := checkSize(1, int64(len(a.names))); err != nil {
		return err
	}
	return errors.New("it has no @data line")
}

func (a *arff) list(text string) []string {
	a.split([]byte(text))
	return a.sampleLine(0, "").cells
}

func (a *arff) attribute(text string) error {
	m := arffAttribute.FindStringSubmatch(text)
	if m == nil {
		return errors.New("the attribute has no name")
	}
	name, kind, mode, zero := m[1], strings.ToLower(m[2]), Numbers, "0"
	if unquoted := a.list(name); len(unquoted) == 1 {
		name = unquoted[0]
	}
	is := func(prefix string) bool { return strings.HasPrefix(kind, prefix) }
	switch {
	case is("{"):
		mode, zero = Words, record{cells: a.list(strings.TrimSuffix(m[2][1:], "}"))}.cell(0)
	case is("string"), is("date"):
		mode, zero = Either, ""
	case !is("numeric") && !is("real") && !is("integer"):
		return fmt.Errorf("the attribute %q has the type %.40q; only numeric, real, integer, string, "+
			"date and a list of levels can be read", name, m[2])
	}
	a.names, a.modes, a.zeros = append(a.names, name), append(a.modes, mode), append(a.zeros, []byte(zero))
	return nil
}

func (a *arff) rows(l *lines) error {
	for l.next() {
		text := withoutComment(l.text)
		if l.number <= a.data || len(text) == 0 {
			continue
		}
		cells, err := a.row(text)
		if err != nil {
			return fmt.Errorf("line %d %w; correct it", l.number, err)
		}
		row, err := a.addRow(l.number)
		if err != nil {
			return err
		}
		for j, c := range a.Columns {
			cell := string(cells[j])
			if cell == "?" || cell == "<null>" { // the second is KEEL's
				c.putMissing(row)
			} else {
				c.put(row, cells[j])
			}
		}
	}
	return nil
}

func (a *arff) row(text []byte) ([][]byte, error) {
	if text[0] == '{' {
		return a.sparseRow(text)
	}
	a.separator = ","
	if !bytes.Contains(text, []byte(",")) { // Weka takes either
		a.separator = " "
	}
	if !a.split(text) {
		return nil, errors.New("opens a quote that is never closed")
	}
	_, end := extent(a.cells)
	if end > len(a.names) || len(a.cells) < len(a.names) {
		return nil, fmt.Errorf("has %d values, but %d attributes are declared (weights of rows cannot be read)",
			len(a.cells), len(a.names))
	}
	return a.cells, nil
}

func (a *arff) sparseRow(text []byte) ([][]byte, error) {
	text, closed := bytes.CutSuffix(text[1:], []byte("}"))
	cells := slices.Clone(a.zeros)
	for a.separator = ","; closed && len(bytes.TrimSpace(text)) > 0; {
		m := arffEntry.FindSubmatch(text)
		closed = m != nil && a.split(m[2])
		if !closed {
			break
		}
		j, err := strconv.Atoi(string(m[1]))
		if err != nil || j >= len(cells) {
			return nil, fmt.Errorf("has the index %.20s, but the attributes are 0 to %d", m[1], len(cells)-1)
		}
		cells[j], text = bytes.Clone(a.cells[0]), text[len(m[0]):]
	}
	if !closed {
		return nil, errors.New("is not a sparse row such as {0 1.5, 3 yes}")
	}
	return cells, nil
}
