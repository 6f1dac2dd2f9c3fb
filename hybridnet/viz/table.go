package viz

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Table is rows of text that can be written as plain text, HTML or LaTeX. Cells
// are never markup: each form escapes them. Columns of numbers are set to the
// right. Any field may be changed, and a Table of your own works like the rest.
type Table struct {
	Title  string
	Header []string   // optional; "\n" breaks a heading into lines
	Rows   [][]string // short rows are padded
	More   []*Table   // further tables that belong with this one
	Notes  []string   // paragraphs under them all

	// Bold has the cells to stress, by their row and column in Rows. Plain text puts a star after them.
	Bold map[[2]int]bool

	// Caption, if not empty, is a paragraph above all the rest. In LaTeX it makes the table a numbered float.
	Caption string

	// Limit, if not 0, is the most rows written of this table and of each in
	// More. Those in the middle are left out, and a line says how many.
	Limit int

	// Err is why the table could not be made. Every form then gives only its message.
	Err error
}

// A block is a table made ready to write: a paragraph, or a full grid of one-line cells.
type block struct {
	paragraph string
	title     bool // the paragraph is a title
	caption   bool // or a caption

	header [][]string // by column, then line
	rows   [][]string // a nil row stands for those left out
	gap    string     // what is written in its place
	right  []bool     // by column
	bold   [][]bool   // as rows
}

func (t *Table) blocks(limit int) []block {
	if t == nil {
		return nil
	}
	if t.Err != nil {
		return []block{{paragraph: describe.Line(t.Err.Error())}}
	}
	if t.Limit > 0 {
		limit = t.Limit
	}
	var list []block
	if t.Caption != "" {
		list = append(list, block{paragraph: describe.Line(t.Caption), caption: true})
	}
	if t.Title != "" {
		list = append(list, block{paragraph: describe.Line(t.Title), title: true})
	}
	if grid := t.grid(limit); len(grid.right) > 0 {
		list = append(list, grid)
	}
	for _, more := range t.More {
		list = append(list, more.blocks(limit)...)
	}
	for _, note := range t.Notes {
		if note != "" {
			list = append(list, block{paragraph: describe.Line(note)})
		}
	}
	return list
}

// numeric matches what starts like a number, as "0.93", "12 s" and "3 of 20" do.
var numeric = regexp.MustCompile(`^([-+−]?(\.?\d|Inf)|NaN$|[–…]?$)`)

func (t *Table) grid(limit int) block {
	columns := len(t.Header)
	for _, row := range t.Rows {
		columns = max(columns, len(row))
	}
	b := block{right: slices.Repeat([]bool{true}, columns)}
	if len(t.Header) > 0 {
		b.header = make([][]string, columns)
		for j, heading := range t.Header {
			for line := range strings.SplitSeq(heading, "\n") {
				b.header[j] = append(b.header[j], describe.Line(line))
			}
		}
	}
	from, to := len(t.Rows), len(t.Rows)
	if limit > 0 && len(t.Rows) > limit {
		from, to = (limit+1)/2, len(t.Rows)-limit/2
		b.gap = "… " + describe.Plural(to-from, "more row")
	}
	for i, row := range t.Rows {
		if i == from {
			b.rows, b.bold = append(b.rows, nil), append(b.bold, nil)
		}
		if i >= from && i < to {
			continue
		}
		cells, bold := make([]string, columns), make([]bool, columns)
		for j, cell := range row {
			cells[j], bold[j] = describe.Line(cell), t.Bold[[2]int{i, j}]
			b.right[j] = b.right[j] && numeric.MatchString(cell) && len(cell) < 24
		}
		b.rows, b.bold = append(b.rows, cells), append(b.bold, bold)
	}
	return b
}

// marked returns the rows with each cell escaped, and the bold ones put in a form such as "<b>%s</b>".
func (b block) marked(escape func(string) string, bold string) [][]string {
	rows := make([][]string, len(b.rows))
	for i, row := range b.rows {
		for j, cell := range row {
			cell = escape(cell)
			if b.bold[i][j] && cell != "" {
				cell = fmt.Sprintf(bold, cell)
			}
			rows[i] = append(rows[i], cell)
		}
	}
	return rows
}

// String returns the table as aligned plain text.
func (t *Table) String() string {
	var out strings.Builder
	blocks := t.blocks(0)
	for i, b := range blocks {
		if i > 0 && !blocks[i-1].title && (b.paragraph == "" || b.title || blocks[i-1].paragraph == "") {
			out.WriteByte('\n')
		}
		if b.paragraph != "" {
			fmt.Fprintln(&out, b.paragraph)
		} else {
			b.writeText(&out)
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func (b block) writeText(out *strings.Builder) {
	depth := 0
	for _, lines := range b.header {
		depth = max(depth, len(lines))
	}
	rows := make([][]string, depth)
	for i := range rows {
		rows[i] = make([]string, len(b.header))
		for j, lines := range b.header {
			if k := i - (depth - len(lines)); k >= 0 {
				rows[i][j] = lines[k]
			}
		}
	}
	rows = append(rows, b.marked(describe.Line, "%s*")...)
	widths := make([]int, len(b.right))
	for _, row := range rows {
		for j, cell := range row {
			widths[j] = max(widths[j], textWidth(cell))
		}
	}
	for _, row := range rows {
		cells := []string{b.gap}
		if row != nil {
			cells = make([]string, len(row))
		}
		for j, cell := range row {
			pad := strings.Repeat(" ", widths[j]-textWidth(cell))
			cells[j] = cell + pad
			if b.right[j] {
				cells[j] = pad + cell
			}
		}
		fmt.Fprintln(out, strings.TrimRight(strings.Join(cells, "  "), " "))
	}
}

// textWidth is the number of a terminal's columns that s takes.
func textWidth(s string) int {
	n := 0
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		case !unicode.Is(unicode.Mn, r):
			n++
		}
	}
	return n
}
