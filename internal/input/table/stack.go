package table

import (
	"strconv"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// A stack is arrays of one meaning, such as x_train and x_test, whose rows follow one another.
type stack struct {
	name    string
	arrays  []*array
	columns []*Column // nil for images
}

// nameStacks makes the table's columns, or its image, from stacks.
func (t *Table) nameStacks(stacks []*stack) error {
	var names []string
	spans := make([][2]int, len(stacks))
	for i, s := range stacks {
		a := s.arrays[0]
		if shape, _ := a.image(); shape != (data.Shape{}) && t.Image == (data.Shape{}) {
			t.Image = shape
			continue
		}
		if err := checkSize(1, int64(len(names)+a.width())); err != nil {
			return err
		}
		spans[i] = [2]int{len(names), len(names) + a.width()}
		for j := range a.width() {
			names = append(names, s.name)
			if s.name != "" && a.width() > 1 {
				names[len(names)-1] += strconv.Itoa(j + 1)
			}
		}
	}
	if err := t.name(names); err != nil {
		return err
	}
	for i, s := range stacks {
		if span := spans[i]; span[1] > 0 {
			s.columns = t.Columns[span[0]:span[1]]
		}
		for _, c := range s.columns {
			c.Mode = Numbers
			if s.arrays[0].isText() {
				c.Mode, c.Text = Either, true
			}
		}
	}
	return nil
}

// fillStacks reads the values.
func (t *Table) fillStacks(stacks []*stack) error {
	rows := 0
	for _, a := range stacks[0].arrays {
		rows += a.rows()
	}
	if err := t.plan(); err != nil {
		return err
	}
	return t.readUntilChecked(int64(rows), func() error {
		t.Rows = rows
		for _, s := range stacks {
			first := 0
			for _, a := range s.arrays {
				if err := t.fillArray(s, a, first); err != nil {
					return err
				}
				first += a.rows()
			}
		}
		return nil
	})
}

func (t *Table) fillArray(s *stack, a *array, first int) error {
	if s.columns != nil {
		return a.each(func(row, j int, value []byte) {
			if a.isText() {
				s.columns[j].put(first+row, a.text(value))
			} else {
				s.columns[j].putNumber(first+row, a.number(value))
			}
		})
	}
	width := a.width()
	if t.Pixels == nil {
		t.Pixels = make([]uint8, t.Rows*width)
	}
	shape, channelsFirst := a.image()
	plane := shape.Height * shape.Width
	return a.each(func(row, j int, value []byte) {
		if channelsFirst {
			j = j%plane*shape.Channels + j/plane
		}
		t.Pixels[(first+row)*width+j] = value[0]
	})
}
