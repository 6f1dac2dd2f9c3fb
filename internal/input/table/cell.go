package table

import "github.com/hybridnet-go/lab/internal/input/data"

// Value returns what a word stands for in a column of numbers or dates, or NaN for a mark of a missing value.
func Value(word string, as data.Column) (x float64, ok bool) {
	t := &Table{in: &input{}, Rows: 1, Cells: make([]float32, 1)}
	c := &Column{Text: true, table: t, decimal: '.'}
	t.Columns = []*Column{c}
	c.put(0, []byte(word))
	var numbers []float64
	var err error
	if as.Date && (as.Notation.DateForm != "" || !isNumber(word)) {
		numbers, _, err = c.Dates(as.Notation)
	} else {
		numbers, err = c.Measures(as.Notation.Unit)
	}
	if err != nil || len(numbers) == 0 {
		return 0, false
	}
	return numbers[0], true
}
