package onnx

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/ingest"
)

// rawRows adds the graph's inputs, and returns them as the rows that a model's Predict takes.
func (g *graph) rawRows(schema data.Schema) value {
	if s := schema.Image; len(schema.Columns) == 0 {
		pixels := g.input("pixels", "from 0 to 255, with the channels last", float32Type, s.Height, s.Width, s.Channels)
		return pixels.reshape(-1, schema.Inputs())
	}
	var columns []value
	for _, c := range schema.Columns {
		columns = append(columns, g.column(c).reshape(-1, 1))
	}
	return concat(columns...)
}

func (g *graph) input(name, doc string, kind elementType, shape ...int) value {
	g.inputs = append(g.inputs, port{name, doc, kind, append([]int{anyRows}, shape...)})
	return value{g, name, kind, true}
}

func (g *graph) column(c data.Column) value {
	switch {
	case c.Date:
		return g.input(c.Name, "date, in seconds since 1970 began in UTC; NaN is missing", float64Type)
	case c.Notation.Unit != "":
		return g.input(c.Name, "number, in "+c.Notation.Unit+"; NaN is missing", float64Type)
	case c.Levels == nil:
		return g.input(c.Name, "number; NaN is missing", float64Type)
	}
	words := g.input(c.Name, "category; an empty or unknown word is missing", stringType)
	spellings, levels := spellingsOf(c.Levels)
	table := attributes{"keys_strings": spellings, "values_int64s": levels, "default_int64": -1}
	level := g.emit("LabelEncoder", int64Type, table, words).as(float64Type)
	return level.is("Less", level.like(0)).choose(level.like(math.NaN()), level)
}

// spellingsOf lists the levels, and the commonest other ways to write them that a file's reader accepts.
func spellingsOf(levels []string) (spellings []string, numbers []int) {
	levelOf, listed := ingest.LevelFinder(levels), map[string]bool{}
	for _, level := range levels {
		lower := strings.ToLower(level)
		_, initial := utf8.DecodeRuneInString(lower)
		title := strings.ToUpper(lower[:initial]) + lower[initial:]
		for _, word := range []string{level, lower, title, strings.ToUpper(level), level + ".", level + ".0", " " + level} {
			if number := levelOf(strings.TrimSpace(word)); number >= 0 && !listed[word] {
				listed[word], spellings, numbers = true, append(spellings, word), append(numbers, number)
			}
		}
	}
	return spellings, numbers
}
