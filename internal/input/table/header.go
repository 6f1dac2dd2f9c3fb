package table

import (
	"fmt"
	"slices"
	"strings"
)

// layout is where a text's table lies.
type layout struct {
	names  []string // nil if there is no header
	header int      // its line
	first  int      // the first line that may be a row
	width  int
	body   []record // the sample's rows
}

// findLayout passes over titles and comments, and finds the header. In a ragged
// table, such as a spreadsheet, a row ends with its last cell that is not empty.
func (in *input) findLayout(s sample, d dialect, ragged bool) (l layout, err error) {
	records, comments := s.records(d)
	var header *record
	if in.Header > 0 {
		all := slices.Concat(records, comments)
		at := slices.IndexFunc(all, func(r record) bool { return r.line == in.Header })
		if at < 0 {
			return l, fmt.Errorf("File.Header is %d, but there is nothing on that line", in.Header)
		}
		header = &all[at]
		if at >= len(records) {
			*header = uncommented(*header, d)
		}
		records = slices.DeleteFunc(records, func(r record) bool { return r.line == in.Header })
	}
	if len(records) == 0 {
		return l, errNoRows
	}
	l.width, _ = usualWidth(records)
	for i := 0; ragged && i < len(records); i++ {
		l.width = max(l.width, len(records[i].cells))
	}
	if header == nil {
		if in.Skip == 0 {
			records = records[titleLines(records, l.width, ragged):]
		}
		header, err = in.guessHeader(records, comments, d, l.width)
		if err != nil {
			return l, err
		}
	}
	l.body, l.first = records, records[0].line
	if header != nil {
		l.names, l.header = header.cells, header.line
		if header.line == l.first {
			l.body = records[1:]
		}
		l.first = max(header.line, in.Skip) + 1
	}
	return l, l.fitNames(ragged)
}

// fitNames drops the columns that only a separator at the end of the lines makes, and gives R's row names theirs.
func (l *layout) fitNames(ragged bool) error {
	_, named := extent(l.names)
	used := named
	for _, r := range l.body {
		if _, end := extent(r.cells); end <= l.width {
			used = max(used, end)
		}
	}
	switch {
	case l.names == nil:
		if l.width > used && len(l.body) > 1 {
			l.width = used
		}
		return nil
	case !ragged && len(l.names) == l.width-1 && used == l.width:
		l.names = slices.Insert(l.names, 0, "")
	case !ragged && (len(l.names) < used || named > l.width):
		return fmt.Errorf("the header on line %d has %d names, but the rows have %d cells; "+
			"correct it, or set File.Header or Separator", l.header, len(l.names), l.width)
	}
	l.width = max(used, 1)
	l.names = append(l.names, make([]string, max(l.width-len(l.names), 0))...)[:l.width]
	return nil
}

// titleLines returns how many records come before the table: those of another width, or with few cells filled.
func titleLines(records []record, width int, ragged bool) int {
	var fills []int
	for _, r := range records {
		filled, _ := extent(r.cells)
		fills = append(fills, filled)
	}
	usual := slices.Sorted(slices.Values(fills))[len(fills)/2]
	for i, r := range records[:len(records)-1] {
		filled, end := extent(r.cells)
		next, numbers := records[i+1], countNumbers(r.cells)
		fits := ragged || len(r.cells) >= width && end <= width
		full := 2*filled > usual || numbers == filled
		aboveHeader := numbers == 0 && filled < fills[i+1] && allWords(next) && i+2 < len(records) &&
			!allWords(records[i+2])
		nearly := !fits && numbers == 0 && len(r.cells) >= width-1 && len(r.cells) <= width+1
		switch {
		case 2*numbers > filled && filled > 1, // a row, sound or not
			fits && full && !aboveHeader,
			nearly && filled > 1 && !allWords(next) && next.line == r.line+1: // a header, sound or R's
			return i
		}
	}
	return len(records) - 1
}

func countNumbers[T string | []byte](cells []T) (n int) {
	for _, cell := range cells {
		if isNumber(string(cell)) {
			n++
		}
	}
	return n
}

func allWords(r record) bool { return !slices.ContainsFunc(r.cells, isNumber) }

// uncommented returns a line such as numpy's "# x y z" as a header.
func uncommented(r record, d dialect) record {
	if d.separator != " " && (len(r.cell(0)) == 1 || strings.HasPrefix(r.text, "%")) {
		return r // the first column is named "#", or "% fat"
	}
	cutter := splitter{dialect: d}
	cutter.split([]byte(" " + strings.TrimLeft(r.text, "#%/")))
	return cutter.sampleLine(r.line, r.text)
}

// guessHeader returns the first record, or the comment just before it, if it names the columns.
func (in *input) guessHeader(records, comments []record, d dialect, width int) (*record, error) {
	if in.Header < 0 {
		return nil, nil
	}
	first := records[0]
	if len(first.cells) == width-1 && allWords(first) { // R leaves its row names without a name
		first.cells = slices.Insert(slices.Clone(first.cells), 0, "")
	}
	is, err := in.isHeader(first, records[1:])
	if is || err != nil {
		return &records[0], err
	}
	for _, r := range comments {
		if r.line != first.line-1 {
			continue
		}
		r = uncommented(r, d)
		if len(r.cells) == width && allWords(r) && width > 1 {
			return &r, nil
		}
	}
	return nil, nil
}

// isHeader compares each cell of the first record with the column under it.
func (in *input) isHeader(first record, body []record) (bool, error) {
	// words: over numbers, over levels that they are not among, and over their like
	var overNumbers, novel, recurring int
	var numbers []float64 // over numbers
	for j, cell := range first.cells {
		if IsMark(cell, true) || in.marks[cell] {
			continue
		}
		numeric, counts := 0, map[string]int{}
		for _, r := range body {
			if under := r.cell(j); isNumber(under) {
				numeric++
			} else if !IsMark(under, true) {
				counts[under]++
			}
		}
		words := 0
		for _, n := range counts {
			words += n
		}
		known := slices.ContainsFunc(in.Known, func(name string) bool { return strings.EqualFold(name, cell) })
		switch {
		case known && !isNumber(cell) && counts[cell] <= 1:
			return true, nil
		case isNumber(cell) && numeric >= words:
			x, _, _ := parseNumber([]byte(cell), '.')
			numbers = append(numbers, x)
		case numeric > words:
			overNumbers++
		case counts[cell] > 0:
			recurring++
		case 2*len(counts) <= words:
			novel++
		}
	}
	switch {
	case len(body) == 0:
		return len(numbers) == 0 && len(in.Known) == 0, nil
	case len(numbers) == 0:
		return overNumbers+novel > recurring || recurring == 0, nil
	case isCounting(numbers) && recurring == 0 && (overNumbers > 0 || numbers[0] > 1 && novel > 0 && len(numbers) > 2 ||
		allYears(first) && !allYears(body[0]) || numbers[0] == 0 && !holdsIntegers(body[0])):
		return true, nil // years, or pandas' numbers for unnamed columns
	case overNumbers == 0 || recurring > 0 && overNumbers == 1:
		return false, nil
	case overNumbers > len(numbers):
		return true, nil
	}
	isWord := func(cell string) bool { return !isNumber(cell) && !IsMark(cell, true) }
	word := first.cells[slices.IndexFunc(first.cells, isWord)]
	return false, fmt.Errorf("line %d has both numbers and words such as %.40q, so it may be a header or a row; "+
		"set File.Header to %[1]d, or to -1 if there is none", first.line, word)
}

// isCounting reports whether there are several numbers, and they rise in even steps.
func isCounting(numbers []float64) bool {
	for i := 1; i < len(numbers); i++ {
		if step := numbers[i] - numbers[i-1]; step < 1 || step != numbers[1]-numbers[0] {
			return false
		}
	}
	return len(numbers) > 1
}

func holdsIntegers(r record) bool {
	isFraction := func(cell string) bool { return isNumber(cell) && strings.ContainsAny(cell, ".,") }
	return !slices.ContainsFunc(r.cells, isFraction)
}

func allYears(r record) bool {
	otherNumber := func(cell string) bool { return isNumber(cell) && (len(cell) != 4 || cell < "1800" || cell > "2100") }
	return !slices.ContainsFunc(r.cells, otherNumber)
}
