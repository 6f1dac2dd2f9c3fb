package table

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// separators are tried in this order, which settles a tie.
var separators = []string{"\t", ";", "|", ",", " "}

// sample is the first lines of a text, each ended by LF. Those before Options.Skip are blank.
type sample []byte

func (in *input) sample() (s sample, err error) {
	const (
		enoughLines = 1000
		enoughBytes = 256 << 10
		fewLines    = 10
	)
	err = in.withLines(func(l *lines) error {
		count := 0 // of the lines that may be rows
		wantsMore := func() bool {
			return count < enoughLines && (count < fewLines || len(s) < enoughBytes) && len(s) < maxLine
		}
		for wantsMore() && l.next() {
			if l.number > max(in.Skip, in.Header) || l.number == in.Header {
				s = append(s, l.text...)
				if len(l.text) > 0 && !isComment(l.text) {
					count++
				}
			}
			s = append(s, '\n')
		}
		return nil
	})
	return s, err
}

func isComment[T string | []byte](line T) bool {
	if len(line) > 5 && line[0] == '#' && strings.EqualFold(string(line[1:5]), " of ") { // "# of rooms" is a name
		return false
	}
	return len(line) > 0 && (line[0] == '#' || line[0] == '%' || len(line) > 1 && line[0] == '/' && line[1] == '/')
}

// isRule reports whether a line is drawn, as under a header.
func isRule(line []byte) bool {
	return len(line) >= 3 && len(bytes.TrimLeft(line, "-=+|: \t")) == 0 &&
		(bytes.Contains(line, []byte("---")) || bytes.Contains(line, []byte("===")))
}

// records cuts the sample, and sets apart the lines that look like comments unless they are the table.
func (s sample) records(d dialect) (records, comments []record) {
	cutter := splitter{dialect: d}
	for l := newLines(bytes.NewReader(s), '\n'); l.next(); {
		line, text := l.number, string(l.text)
		switch {
		case isRule(l.text):
		case isComment(text):
			cutter.split(l.text)
			comments = append(comments, cutter.sampleLine(line, text))
		case cutter.record(l) == nil:
			if filled, _ := extent(cutter.cells); filled > 0 {
				records = append(records, cutter.sampleLine(line, text))
			}
		}
	}
	width, _ := usualWidth(comments)
	underHeader := len(records) == 1 && len(comments) > 2 && comments[0].line > records[0].line
	if width > 1 && (len(records) == 0 || underHeader) {
		return append(records, comments...), nil
	}
	return records, comments
}

// usualWidth returns the commonest number of cells above one, and how many records have it.
// Of two that are as common it takes the later record's, since titles come first.
func usualWidth(records []record) (width, count int) {
	counts := map[int]int{}
	width = 1
	for _, r := range records {
		if n := len(r.cells); n > 1 {
			counts[n]++
			if counts[n] >= count {
				width, count = n, counts[n]
			}
		}
	}
	return width, count
}

var singleQuoted = regexp.MustCompile(`(?m)(^|[,;\t| ])'[^'\n]*'([,;\t| ]|$)`)

// sniff finds the dialect that cuts the most lines into the same number of cells. Apostrophes are quotes
// only if most lines have a pair, and either that cuts better or it cuts as well and some pair encloses just one cell.
func (s sample) sniff(separator string) dialect {
	double, doubleScore := s.sniffWith('"', separator)
	if bytes.Contains(s, []byte(`"`)) || !bytes.Contains(s, []byte("'")) {
		return double
	}
	pairs := singleQuoted.FindAll(s, -1)
	if 2*len(pairs) < bytes.Count(s, []byte("\n"))-1 {
		return double
	}
	single, singleScore := s.sniffWith('\'', separator)
	enclosesCell := func(pair []byte) bool { return !bytes.Contains(pair[1:len(pair)-1], []byte(single.separator)) }
	if singleScore > doubleScore || singleScore == doubleScore && slices.ContainsFunc(pairs, enclosesCell) {
		return single
	}
	return double
}

func (s sample) sniffWith(quote byte, separator string) (dialect, float64) {
	best, highest := dialect{separator: cmp.Or(separator, ","), quote: quote}, 0.0
	for _, candidate := range separators {
		if (separator == "" || separator == candidate) && bytes.Contains(s, []byte(candidate)) {
			d := dialect{separator: candidate, quote: quote}
			if score := s.score(d); score > highest {
				best, highest = d, score
			}
		}
	}
	if highest == 0 && separator == "" {
		return dialect{separator: "\x00", quote: quote}, 0 // one column
	}
	if records, _ := s.records(best); best.separator == " " && len(records) > 0 {
		best.cuts = alignment(records)
	}
	return best, highest
}

// cutDecimals matches a line whose commas are all decimal marks of numbers between spaces.
var cutDecimals = regexp.MustCompile(`^\s*((-?\d+,\d+|[^\s,]+)(\s+|$)){2,}$`)

// score is the share of the records that have the usual number of cells, with more for finding numbers among them.
func (s sample) score(d dialect) float64 {
	const judged = 50 // records whose cells are looked at
	records, _ := s.records(d)
	_, count := usualWidth(records)
	single := 0
	for _, r := range records {
		if len(r.cells) == 1 {
			single++
		}
	}
	if count == 0 || single > count && len(records[len(records)-1].cells) == 1 {
		return 0
	}
	last := records[max(len(records)-judged, 0):]
	numeric, decimals := 0, 0
	for _, r := range last {
		if !allWords(r) {
			numeric++
		}
		if d.separator == "," && len(r.text) < 10_000 && cutDecimals.MatchString(r.text) {
			decimals++
		}
	}
	score := float64(count)/float64(len(records)) + float64(numeric)/float64(3*len(last))
	switch {
	case d.separator == " ": // words have spaces in them too
		return 0.8 * score
	case 10*decimals > 9*len(last):
		return 0.5 * score
	case d.separator == ",": // and numbers have commas
		return 0.95 * score
	}
	return score
}

// alignment returns where to cut aligned text whose cells may be empty or have spaces in them, or nil if
// spaces will do.
func alignment(records []record) (best []int) {
	const titles = 3
	width, _ := usualWidth(records)
	regular := len(records) // from here on, spaces will do
	for regular > 0 && len(records[regular-1].cells) == width {
		regular--
	}
	if regular <= titles && 2*regular < len(records) {
		if regular == 0 || len(records[regular-1].cells) < width {
			return nil
		}
		if cuts := gutters(records[regular-1:]); len(cuts) == width-1 { // a header whose names have spaces
			return cuts
		}
		return nil
	}
	for first := min(titles, len(records)/4); first >= 0; first-- {
		if cuts := gutters(records[first:]); len(cuts) >= len(best) {
			best = cuts
		}
	}
	if 2*(len(best)+1) <= width { // it is not aligned, but has a faulty line
		return nil
	}
	return best
}

// gutters returns the middles of the runs of positions that are blank in every line.
// Cuts there leave room for a later line that is wider than the sample's, to either side.
func gutters(records []record) (cuts []int) {
	var ink []bool
	for _, r := range records {
		if strings.Contains(r.text, "\t") {
			return nil
		}
		for position, c := range []rune(strings.TrimRight(r.text, " ")) {
			if position == len(ink) {
				ink = append(ink, false)
			}
			ink[position] = ink[position] || c != ' '
		}
	}
	for position := 1; position < len(ink); position++ {
		if !ink[position] && ink[position-1] {
			cuts = append(cuts, position+slices.Index(ink[position:], true)/2)
		}
	}
	return cuts
}
