package table

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
)

// LIBSVM's lines are "label index:value index:value ...". An index that is left out has the value 0.

var libsvmLine = regexp.MustCompile(`^([-+]?[\d.][\d.,eE+-]*)?((^|\s+)(qid|-?\d+):[^\s:,;]*)*\s*(#.*)?$`)

func isLIBSVM(in *input) bool {
	const enough = 20
	fitting, others, pairs := 0, 0, false
	in.headLines(func(line string) bool {
		switch line = line[:min(len(line), 1000)]; {
		case isComment(line):
		case libsvmLine.MatchString(line) || len(line) == 1000 && libsvmLine.MatchString(line+":"):
			fitting, pairs = fitting+1, pairs || bytes.ContainsRune([]byte(line), ':')
		default:
			others++
		}
		return fitting+others < enough
	})
	return pairs && fitting > others
}

// The indices that libsvmRows gives a line's other values.
const (
	labelIndex = -2
	queryIndex = -1
)

func readLIBSVM(t *Table) error {
	var rows int64
	lowest, highest, queries := 1, 0, false
	_, size, err := t.in.measure()
	if err != nil {
		return err
	}
	err = t.in.withLines(func(l *lines) error {
		return libsvmRows(l, func() error { rows++; return nil }, func(index int, _ []byte) {
			queries = queries || index == queryIndex
			if index >= 0 {
				lowest, highest = min(lowest, index), max(highest, index)
			}
		})
	})
	if err != nil {
		return err
	}
	names := []string{"label"}
	if queries {
		names = append(names, "qid")
	}
	offset := len(names) - lowest
	if overgrown(size, 4*rows*int64(highest+offset)) {
		return tooSparse(rows, int64(highest+offset))
	}
	for index := lowest; index <= highest; index++ {
		names = append(names, "feature "+strconv.Itoa(index))
	}
	if err := t.name(names); err != nil {
		return err
	}
	t.Format, t.Sparse, t.Targets = "LIBSVM", true, t.Columns[:1]
	for _, c := range t.Columns {
		c.Mode = Numbers
	}
	if err := t.plan(); err != nil {
		return err
	}
	cells, zero := make([][]byte, len(names)), []byte("0")
	return t.fill(rows, func(l *lines) error {
		return libsvmRows(l, func() error {
			row, err := t.addRow(l.number)
			for j := 0; j < len(cells) && err == nil; j++ {
				if cells[j] == nil && j > 0 {
					cells[j] = zero
				}
				t.Columns[j].put(row, cells[j])
			}
			clear(cells)
			return err
		}, func(index int, value []byte) {
			if index < 0 {
				cells[min(index-labelIndex, len(cells)-1)] = value
			} else if j := index + offset; j < len(cells) { // unless the file has changed
				cells[j] = value
			}
		})
	})
}

func tooSparse(rows, columns int64) error {
	return fmt.Errorf("as a full table its %d rows of %d columns would take over %d times its size; "+
		"look for a wrong index, or select fewer features", rows, columns, maxGrowth)
}

// libsvmRows calls put for each value of a line, and then end.
func libsvmRows(l *lines, end func() error, put func(index int, value []byte)) error {
	seen := map[int]int{} // the last line that had each index
	for l.next() {
		text, _, _ := bytes.Cut(l.text, []byte("#"))
		count := 0
		for field := range bytes.FieldsSeq(text) {
			name, value, paired := bytes.Cut(field, []byte(":"))
			index, err := strconv.Atoi(string(name))
			switch count++; {
			case !paired && count == 1:
				index, value = labelIndex, field
			case string(name) == "qid":
				index = queryIndex
			case !paired || len(value) == 0 || index < 0 || err != nil && index == 0:
				return fmt.Errorf("line %d has %.40q where index:value should be; correct it", l.number, field)
			case index >= maxColumns:
				return fmt.Errorf("line %d has the index %.20s, and the limit is %d columns", l.number,
					name, maxColumns)
			case seen[index] == l.number:
				return fmt.Errorf("line %d has the index %d twice; correct it", l.number, index)
			}
			seen[index] = l.number
			put(index, value)
		}
		if count > 0 {
			if err := end(); err != nil {
				return err
			}
		}
	}
	return nil
}
