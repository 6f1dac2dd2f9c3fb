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

// maxSpellings bounds the numbers whose spelling an exact column keeps, in case they are classes.
const maxSpellings = 10_000

// Column is one column of a Table.
type Column struct {
	Name     string
	Nameless bool // the file gives it no name
	Unlisted bool // the file says that it is neither an input nor a target
	Declared bool // the file gives its Mode

	// Options.Plan may set these.
	Mode    Mode
	Precise bool // keep its numbers in Exact too

	Text    bool // it was read as words
	Missing int  // cells; in a text column, only the empty ones and those that Options.Missing lists

	Words  []string // in order of appearance
	Counts []int    // of each word

	Min, Max  float32
	Low, High float64 // the same before rounding
	Exact     []float64
	Spellings map[float64]string // of exact numbers
	Dressed   string             // a number that had a currency, a per cent sign or grouped digits

	table   *Table
	at      int
	decimal byte // 0 if nothing shows which mark it has
	index   map[string]uint32

	strays, firstStray int
	stray              string
}

// At returns the number in a row, or NaN if it is missing.
func (c *Column) At(row int) float32 { return c.table.Cells[row*len(c.table.Columns)+c.at] }

// Word returns the index in Words of a text column's cell, or -1 if it is missing.
func (c *Column) Word(row int) int { return int(math.Float32bits(c.At(row))) - 1 }

// Where names a row as its user would look for it.
func (c *Column) Where(row int) string { return c.table.Where(row) }

// Number parses one of the column's words.
func (c *Column) Number(word string) (float64, bool) {
	x, _, ok := parseNumber([]byte(word), c.decimal)
	return x, ok
}

func (c *Column) reset(rows int) {
	c.Text = c.Mode != Unread && c.Mode != Numbers && (c.Text || c.Mode == Words)
	c.Missing, c.strays, c.Words, c.Counts, c.Exact, c.Spellings = 0, 0, nil, nil, nil, nil
	c.Min, c.Max = float32(math.Inf(1)), float32(math.Inf(-1))
	c.Low, c.High = math.Inf(1), math.Inf(-1)
	if c.Text {
		c.index = map[string]uint32{}
	} else if c.Precise {
		c.Exact, c.Spellings = make([]float64, rows), map[float64]string{}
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
		c.putWord(row, cell)
		return
	}
	x, ok := quickNumber(cell, c.decimal)
	if !ok || c.Precise && len(cell) > exactDigits {
		var dressed bool
		if x, dressed, ok = parseNumber(cell, c.decimal); dressed && c.Dressed == "" {
			c.Dressed = decode(cell)
		}
	}
	switch {
	case ok:
		c.putFinite(row, x)
		if c.Spellings != nil && len(c.Spellings) < maxSpellings && c.Spellings[x] == "" {
			c.Spellings[x] = decode(cell)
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
	if slices.Contains(c.table.in.numberMarks, x) {
		c.putMissing(row)
		return
	}
	x += 0 // so that -0 is 0
	v := float32(x)
	if x < c.Low {
		c.Low, c.Min = x, v
	}
	if x > c.High {
		c.High, c.Max = x, v
	}
	if c.store(row, v); c.Exact != nil {
		c.Exact[row] = x
	}
}

func (c *Column) putMissing(row int) {
	c.Missing++
	if c.Text {
		c.store(row, 0)
		return
	}
	if c.store(row, float32(math.NaN())); c.Exact != nil {
		c.Exact[row] = math.NaN()
	}
}

// putWord stores a word's number from 1 as a float32's bits, which hold more integers than its value.
func (c *Column) putWord(row int, cell []byte) {
	code, known := c.index[string(cell)]
	if !known {
		word := decode(cell)
		if code, known = c.index[word]; !known {
			c.Words, c.Counts = append(c.Words, word), append(c.Counts, 0)
			code = uint32(len(c.Words))
			c.index[word] = code
		}
		if word != string(cell) {
			c.index[string(cell)] = code
		}
	}
	c.Counts[code-1]++
	c.store(row, math.Float32frombits(code))
}

func (c *Column) putStray(row int, cell []byte) {
	if c.strays++; c.strays == 1 {
		c.firstStray, c.stray = row, decode(cell)
	}
	c.store(row, 0)
}
