package ingest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/spreadsheet"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// Answers are what another tool has predicted for some of a set's rows.
type Answers struct {
	ByRow       map[int32][]float64 // the classes' probabilities, or the targets' values
	OnlyClasses bool                // the file names a class for each row, which has the probability 1
}

// answerReading is a file of predictions on its way to Answers.
type answerReading struct {
	data.Schema
	row     *table.Column
	numbers []*table.Column // for each class or target; of two classes, one may be nil
	class   *table.Column   // if there are no numbers
}

// ReadAnswers reads a table that has the column "row", with numbers from 1, and the predictions for a set that has
// so many rows. See hybridnet.ReadPredictions for their names.
func ReadAnswers(ctx context.Context, path string, schema data.Schema, rows int) (*Answers, error) {
	f, err := Locate(data.File{Path: path})
	if err != nil {
		return nil, err
	}
	r := &answerReading{Schema: schema}
	t, err := table.Read(ctx, table.Options{File: f, Known: []string{"row", "prediction"}, Plan: r.plan})
	if err != nil {
		return nil, err
	}
	answers := &Answers{ByRow: map[int32][]float64{}, OnlyClasses: r.class != nil}
	classOf := LevelFinder(asWritten(schema.Classes))
	for i := range t.Rows {
		number := r.row.Value(i)
		if !(number >= 1 && number <= float64(rows)) || number != math.Trunc(number) {
			return nil, fmt.Errorf("%s is for row %v, but the data's rows are 1 to %d; "+
				`copy the column "row" from the file of the split`, t.Where(i), number, rows)
		}
		if answers.ByRow[int32(number)-1] != nil {
			return nil, fmt.Errorf("%s is for row %v again; give each row one prediction", t.Where(i), number)
		}
		if answers.ByRow[int32(number)-1], err = r.answer(i, classOf); err != nil {
			return nil, fmt.Errorf("%s: %w", t.Where(i), err)
		}
	}
	return answers, nil
}

// asWritten returns names as the file of a split has them.
func asWritten(names []string) (written []string) {
	for _, name := range names {
		written = append(written, spreadsheet.Text(name))
	}
	return written
}

func (r *answerReading) plan(t *table.Table) error {
	each := func(form string, names []string) []*table.Column {
		var headings []string
		for _, name := range names {
			headings = append(headings, fmt.Sprintf(form, name))
		}
		return columnsNamed(t, headings)
	}
	own := columnsNamed(t, []string{"row", "prediction"})
	choices := [][]*table.Column{each("prediction(%s)", r.Targets), own[1:], each("%s", asWritten(r.Targets))}
	wanted := `"prediction", or "prediction(TARGET)" for each target`
	if len(r.Targets) == 0 {
		choices = [][]*table.Column{each("p(%s)", r.Classes), each("p(%s)", asWritten(r.Classes))}
		wanted = fmt.Sprintf(`one such as "p(%s)" for each class, or "prediction" with the classes' names`, r.Classes[0])
	}
	suffices := func(columns []*table.Column) bool {
		return len(columns) == r.Outputs() && (!slices.Contains(columns, nil) || len(r.Classes) == 2 && anyOf(columns))
	}
	r.row = own[0]
	if at := slices.IndexFunc(choices, suffices); at >= 0 {
		r.numbers = choices[at]
	} else if len(r.Targets) == 0 {
		r.class = own[1]
	}
	if r.row == nil || r.numbers == nil && r.class == nil {
		return fmt.Errorf(`it needs the column "row" and %s, and has %s`, wanted, listFew(quoted(namesOf(t.Columns))))
	}
	for _, c := range t.Columns {
		c.Mode = table.Unread
		if c == r.row || slices.Contains(r.numbers, c) {
			c.Mode, c.Precise = table.Numbers, true
		}
	}
	if r.class != nil {
		r.class.Mode, r.class.Literal = table.Words, true
	}
	return nil
}

// answer returns that in the file's row i, with NaN for what is missing.
func (r *answerReading) answer(i int, classOf func(string) int) ([]float64, error) {
	values := make([]float64, r.Outputs())
	if r.class != nil {
		if r.class.Word(i) < 0 {
			return []float64{math.NaN()}, nil
		}
		word := r.class.Words[r.class.Word(i)]
		class := classOf(word)
		if class < 0 {
			return nil, fmt.Errorf(`%.40q is none of the classes %s; call a column of probabilities "p(%s)"`,
				word, listFew(quoted(r.Classes)), r.Classes[len(r.Classes)-1])
		}
		values[class] = 1
		return values, nil
	}
	for j, c := range r.numbers {
		if c == nil {
			values[j] = 1 - r.numbers[1-j].Value(i)
		} else {
			values[j] = c.Value(i)
		}
	}
	if len(r.Classes) > 0 && (floats.Min(values) < 0 || math.Abs(floats.Sum(values)-1) > 0.02) {
		return nil, errors.New("its probabilities must lie between 0 and 1, and add up to 1")
	}
	return values, nil
}
