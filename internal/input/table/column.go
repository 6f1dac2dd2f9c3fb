package table

import (
	"math"
	"slices"
	"strconv"
)

// Mode is how a column is read.
type Mode uint8

// The modes.
const (
	Guess   Mode = iota // as numbers if it has them; a stray word among them is an error
	Either              // as numbers if it has nothing else, and otherwise as words
	Numbers             // any word is an error
	Words
	Unread // only its missing cells are counted
)

// maxSpellings bounds the numbers whose spelling a column keeps, in case they are codes, dates or classes.
const maxSpellings = 100

// Column is one column of a Table.
type Column struct {
	Name     string
	Nameless bool // the file gives it no name
	Unlisted bool // the file says that it is neither an input nor a target
	Declared bool // the file gives its Mode

	// Options.Plan may set these, and reading may set the last three.
	Target  bool // its numbers are never dates
	Mode    Mode
	Precise bool // keep its numbers in Exact too
	Literal bool // words such as NA are levels

	Text    bool // it was read as words
	Missing int  // cells; in a text column, only the empty ones and those that Options.Missing lists

	tally         // of a text column
	spelled tally // of the first numbers

	Min, Max  float32
	Low, High float64 // the same before rounding
	Exact     []float64
	Formatted string // a number that had a currency, a per cent sign or grouped digits

	table   *Table
	at      int
	decimal byte // 0 if nothing shows which mark it has

	rounded, fractional, padded bool // some number has more digits than a float32; is not whole; has a 0 in front

	strays, firstStray int
	stray              string
}

// tally counts words.
type tally struct {
	Words  []string // in order of appearance
	Counts []int    // of each word
	index  map[string]uint32
}

// add counts a cell, and returns its word's number from 1.
func (t *tally) add(cell []byte) uint32 {
	code, known := t.index[string(cell)]
	if !known {
		if t.index == nil {
			t.index = map[string]uint32{}
		}
		word := decode(cell)
		code, known = t.index[word]
		if !known {
			t.Words, t.Counts = append(t.Words, word), append(t.Counts, 0)
			code = uint32(len(t.Words))
			t.index[word] = code
		}
		if word != string(cell) {
			t.index[string(cell)] = code
		}
	}
	t.Counts[code-1]++
	return code
}

// At returns the number in a row, or NaN if it is missing.
func (c *Column) At(row int) float32 { return c.table.Cells[row*len(c.table.Columns)+c.at] }

// Value is At with all the digits that were kept.
func (c *Column) Value(row int) float64 {
	if c.Exact != nil {
		return c.Exact[row]
	}
	return float64(c.At(row))
}

// Word returns the index in Words of a text column's cell, or -1 if it is missing.
func (c *Column) Word(row int) int { return int(math.Float32bits(c.At(row))) - 1 }

// Where names a row as its user would look for it.
func (c *Column) Where(row int) string { return c.table.Where(row) }

// FirstRow returns where a text column first has one of its words.
func (c *Column) FirstRow(word int) (row int) {
	for c.Word(row) != word {
		row++
	}
	return row
}

// Rows returns how many cells the column has.
func (c *Column) Rows() int { return c.table.Rows }

// IsMark reports whether one of the column's words stands for a missing value.
func (c *Column) IsMark(word string) bool { return !c.Literal && !c.Declared && IsMark(word, false) }

// Number parses one of the column's words.
func (c *Column) Number(word string) (float64, bool) {
	x, _, ok := parseNumber([]byte(word), c.decimal)
	return x, ok
}

// Spelling returns a number as the column first wrote it, if it is among its first.
func (c *Column) Spelling(x float64) string {
	for _, word := range c.spelled.Words {
		if y, _ := c.Number(word); y == x {
			return word
		}
	}
	return ""
}

// Convert makes a text column one of exact numbers, given each word's.
func (c *Column) Convert(numbers []float64) {
	c.Mode, c.Precise = Numbers, true
	c.reset(c.Rows())
	for row := range c.Rows() {
		x := math.NaN()
		if word := c.Word(row); word >= 0 {
			x = numbers[word]
		}
		c.putNumber(row, x)
	}
}

// Blank makes the cells that hold a number missing, and returns their rows.
func (c *Column) Blank(mark float64) (rows []int) {
	c.Low, c.High = math.Inf(1), math.Inf(-1)
	for row := range c.Rows() {
		if c.At(row) == float32(mark) {
			rows = append(rows, row)
			c.putMissing(row)
		} else if x := c.Value(row); !math.IsNaN(x) {
			c.putFinite(row, x)
		}
	}
	return rows
}

func (c *Column) reset(rows int) {
	c.Text = c.Mode != Unread && c.Mode != Numbers && (c.Text || c.Mode == Words)
	c.Missing, c.strays = 0, 0
	c.tally, c.spelled = tally{}, tally{}
	c.Exact = nil
	c.Min, c.Max = float32(math.Inf(1)), float32(math.Inf(-1))
	c.Low, c.High = math.Inf(1), math.Inf(-1)
	if !c.Text && c.Precise {
		c.Exact = make([]float64, rows)
	}
}

func (c *Column) store(row int, x float32) { c.table.Cells[row*len(c.table.Columns)+c.at] = x }

// put reads a cell of text.
func (c *Column) put(row int, cell []byte) {
	in := c.table.in
	if len(cell) == 0 || in.marks != nil && in.marks[string(cell)] {
		c.putMissing(row)
		return
	}
	if c.Text {
		c.store(row, math.Float32frombits(c.add(cell))) // a float32's bits hold more integers than its value
		return
	}
	x, ok := quickNumber(cell, c.decimal)
	if !ok || c.Precise && len(cell) > exactDigits {
		var formatted bool
		x, formatted, ok = parseNumber(cell, c.decimal)
		if formatted && c.Formatted == "" {
			c.Formatted = decode(cell)
		}
	}
	if !ok && c.Mode == Numbers && in.workbook != nil {
		x, ok = in.workbook.days(cell)
	}
	switch {
	case ok:
		c.putFinite(row, x)
		c.padded = c.padded || cell[0] == '0' && x >= 1 && len(cell) > 1 && cell[1] != '.' && cell[1] != ','
		if len(c.spelled.Words) < maxSpellings && (c.Mode != Numbers || c.Target) {
			c.spelled.add(cell)
		}
	case IsMark(decode(cell), true):
		c.putMissing(row)
	default:
		c.putStray(row, cell)
	}
}

// putNumber stores a value of a binary format.
func (c *Column) putNumber(row int, x float64) {
	switch {
	case math.IsNaN(x):
		c.putMissing(row)
	case c.Text || !(math.Abs(x) <= math.MaxFloat32):
		c.put(row, strconv.AppendFloat(nil, x, 'f', -1, 64))
	default:
		c.putFinite(row, x)
	}
}

func (c *Column) putFinite(row int, x float64) {
	if slices.Contains(c.table.marks, x) {
		c.putMissing(row)
		return
	}
	x += 0 // so that -0 is 0
	v := float32(x)
	c.rounded = c.rounded || float64(v) != x
	c.fractional = c.fractional || x != math.Trunc(x)
	if x < c.Low {
		c.Low, c.Min = x, v
	}
	if x > c.High {
		c.High, c.Max = x, v
	}
	c.store(row, v)
	if c.Exact != nil {
		c.Exact[row] = x
	}
}

func (c *Column) putMissing(row int) {
	c.Missing++
	if c.Text {
		c.store(row, 0)
		return
	}
	c.store(row, float32(math.NaN()))
	if c.Exact != nil {
		c.Exact[row] = math.NaN()
	}
}

func (c *Column) putStray(row int, cell []byte) {
	c.strays++
	if c.strays == 1 {
		c.firstStray, c.stray = row, decode(cell)
	}
	c.store(row, 0)
}
