package table

import (
	"bytes"
	"fmt"
	"slices"
)

// dialect is how a line is cut into cells. Package csv knows neither aligned text nor
// single quotes, and its garbage would double the memory that a large table takes.
type dialect struct {
	separator string // " " is any run of spaces and tabs
	quote     byte
	escapes   bool  // both quotes count, and a backslash escapes, as in ARFF
	cuts      []int // instead, the positions at which the cells after the first start
}

// splitter cuts lines into cells, without their quotes and the spaces around them.
type splitter struct {
	dialect
	cells [][]byte // good until the next line

	unquoted, joined []byte
	retreats         int // from the end of this line, each of which has cost its length

	lenient bool // a quote that its line does not close is part of the cell
	before  int  // how many cells the record before had
}

// maxCellLines is how many lines a quoted cell may span.
const maxCellLines = 500

// record cuts the current line, and the next ones while a quote is open.
func (s *splitter) record(l *lines) error {
	defer func() { s.before = len(s.cells) }()
	if s.split(l.text) {
		return nil
	}
	first := l.number
	s.joined = append(s.joined[:0], l.text...)
	for l.number-first < maxCellLines && len(s.joined) < maxLine && l.next() {
		l.held = l.number == first+1 && s.areRows(s.joined, l.text)
		if l.held {
			return nil
		}
		s.joined = append(append(s.joined, '\n'), l.text...)
		if bytes.IndexByte(l.text, s.quote) >= 0 && s.split(s.joined) {
			return nil
		}
	}
	if l.number == first && s.separator == "\t" && s.areRows(s.joined, s.joined) { // the last line
		return nil
	}
	return fmt.Errorf("line %d opens a quote that is never closed; close it, or remove it", first)
}

// areRows reports whether a line's open quote is only a character, and cuts the line as if it were. Both it
// and the next must be whole rows, as is shown by tabs, by a number in the same column, or among words by
// separators unlike those of prose.
func (s *splitter) areRows(line, next []byte) bool {
	s.lenient = true
	defer func() { s.lenient = false }()
	s.split(next)
	below := s.sampleLine(0, "").cells
	s.split(line)
	number := slices.IndexFunc(s.sampleLine(0, "").cells, isNumber)
	switch {
	case s.before < 2 || len(s.cells) != s.before || len(below) != s.before:
		return false
	case s.separator == "\t":
		return true
	case number >= 0:
		return isNumber(below[number]) || IsMark(below[number], true)
	}
	spaced := []byte(s.separator + " ")
	return bytes.Contains(line, spaced) || !bytes.Contains(next, spaced) || next[len(next)-1] != s.quote && s.before > 2
}

// split reports whether the line is complete.
func (s *splitter) split(line []byte) bool {
	s.cells, s.unquoted, s.retreats = s.cells[:0], s.unquoted[:0], 0
	if s.cuts != nil {
		s.cut(line)
		return true
	}
	spaced, separator := s.separator == " ", s.separator[0]
	for i := 0; len(s.cells) <= maxColumns; {
		for i < len(line) && s.pads(line[i]) {
			i++
		}
		if spaced && i == len(line) {
			break
		}
		quoted := -1
		if i < len(line) && (line[i] == s.quote || s.escapes && line[i] == '"') {
			quoted = s.unquote(line[i:])
			if quoted < 0 && !s.lenient {
				return false
			}
		}
		if quoted >= 0 {
			i += quoted
		} else {
			rest, n := line[i:], 0
			switch {
			case spaced:
				for n < len(rest) && rest[n] != ' ' && rest[n] != '\t' {
					n++
				}
			case len(s.separator) == 1:
				n = bytes.IndexByte(rest, separator)
			default:
				n = bytes.Index(rest, []byte(s.separator))
			}
			if n < 0 {
				n = len(rest)
			}
			for i += n; n > 0 && s.pads(rest[n-1]); {
				n--
			}
			s.cells = append(s.cells, rest[:n])
		}
		if i >= len(line) {
			break
		}
		if !spaced {
			i += len(s.separator)
		}
	}
	return true
}

func (s *splitter) pads(b byte) bool { return b == ' ' || b == '\t' && s.separator != "\t" }

// unquote adds the quoted cell at the start of text and returns its length up to the
// separator, or -1 if it is not closed. A quote that no separator follows is part of the cell.
func (s *splitter) unquote(text []byte) int {
	quote, start := text[0], len(s.unquoted)
	for i := 1; i < len(text); i++ {
		switch b := text[i]; {
		case i+1 < len(text) && (b == quote && text[i+1] == quote || b == '\\' && s.escapes):
			i++
		case b == '\\' && i+1 < len(text) && text[i+1] == quote && s.closes(text, i+1) < 0:
			i++
		case b == quote:
			if end := s.closes(text, i); end >= 0 {
				s.cells = append(s.cells, bytes.TrimSpace(s.unquoted[start:]))
				return end
			}
		}
		s.unquoted = append(s.unquoted, text[i])
	}
	const maxRetreats = 20
	s.unquoted, s.retreats = s.unquoted[:start], s.retreats+1
	if s.retreats > maxRetreats {
		return -1
	}
	// As in `"Big" Joe`, the quotes were the cell's own.
	closed := bytes.IndexByte(text[1:], quote) + 2
	if closed >= 2 && closed < len(text) && text[closed] != quote && text[closed-2] != '\\' {
		if n := bytes.Index(text, []byte(s.separator)); n < 0 || n >= closed {
			if n < 0 {
				n = len(text)
			}
			s.cells = append(s.cells, bytes.TrimSpace(text[:n]))
			return n
		}
	}
	return -1
}

// closes returns where the cell ends if the quote at i closes it, and else -1.
func (s *splitter) closes(text []byte, i int) int {
	end := i + 1
	for end < len(text) && s.pads(text[end]) {
		end++
	}
	if end == len(text) || s.separator == " " && end > i+1 || bytes.HasPrefix(text[end:], []byte(s.separator)) {
		return end
	}
	return -1
}

// cut cuts a line of fixed width, by characters.
func (s *splitter) cut(line []byte) {
	start, position := 0, 0
	for i := range string(line) {
		if n := len(s.cells); n < len(s.cuts) && position == s.cuts[n] {
			if line[i] != ' ' && line[i-1] != ' ' { // it is not aligned, so its words are all there is to go by
				s.cells = append(s.cells[:0], bytes.Fields(line)...)
				return
			}
			s.cells, start = append(s.cells, bytes.TrimSpace(line[start:i])), i
		}
		position++
	}
	s.cells = append(s.cells, bytes.TrimSpace(line[start:]))
	for len(s.cells) <= len(s.cuts) {
		s.cells = append(s.cells, nil)
	}
}

// record is a line of a sample, cut into cells.
type record struct {
	line  int
	cells []string
	text  string // as it was
}

func (r record) cell(j int) string {
	if j < len(r.cells) {
		return r.cells[j]
	}
	return ""
}

// extent returns how many cells are not empty, and the position after the last of them.
func extent[T string | []byte](cells []T) (filled, end int) {
	for j, cell := range cells {
		if len(cell) > 0 {
			filled, end = filled+1, j+1
		}
	}
	return filled, end
}

// sampleLine returns the current record as strings.
func (s *splitter) sampleLine(line int, text string) record {
	r := record{line: line, text: text, cells: make([]string, len(s.cells))}
	for j, cell := range s.cells {
		r.cells[j] = decode(cell)
	}
	return r
}
