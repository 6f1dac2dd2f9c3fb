package ingest

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// looseLevel returns a level without its case or a last full stop, or as the number it is.
func looseLevel(level string) string {
	if x, err := strconv.ParseFloat(level, 64); err == nil {
		return strconv.FormatFloat(x+0, 'g', -1, 64)
	}
	return strings.ToLower(strings.TrimSuffix(width.Fold.String(level), "."))
}

// LevelFinder returns a function that gives the number of the level that a word stands for, or −1.
func LevelFinder(levels []string) func(word string) int { return indexOf(levels, looseLevel) }

// codesIn returns each of a column's words as one of levels, or NaN, and lists the words that are none.
func (m *matching) codesIn(
	c *table.Column, levels []string, unseen func(level int) bool,
) (codes []float32, unknown []string) {
	at, noted := LevelFinder(levels), false
	for i, word := range c.Words {
		level := at(word)
		codes = append(codes, float32(level))
		if level < 0 {
			codes[i] = float32(math.NaN())
		} else if levels[level] != word && !noted {
			noted = true
			note(m.set, "in %q, %.40q is taken for %.40q", c.Name, word, levels[level])
		}
		if level < 0 && !table.IsMark(word, false) || level >= 0 && unseen(level) {
			unknown = append(unknown, fmt.Sprintf("%.40q (%s)", word, plural(c.Counts[i], "row")))
		}
	}
	return codes, unknown
}

func (m *matching) levels(j int, c *table.Column) []float32 {
	unseen := func(level int) bool { return m.Unseen != nil && m.Unseen(j, level) }
	codes, unknown := m.codesIn(c, m.Columns[j].Levels, unseen)
	if len(unknown) > 0 {
		note(m.set, "%q has categories unseen in training, which are taken for missing: %s", c.Name, listFew(unknown))
	}
	return codes
}

// planTargets finds the targets, if they are there: as the file's settings name them, as they were named, or
// by the format.
func (m *matching) planTargets(t *table.Table) error {
	names := m.targetNames()
	given := m.file.Targets
	if m.file.Target != "" {
		given = []string{m.file.Target}
	}
	m.targets = columnsNamed(t, names)
	if len(given) > 0 && len(given) != len(names) {
		return fmt.Errorf("%s named, but there are to be %d", plural(len(given), "target"), len(names))
	}
	find := finder(t)
	for i, name := range given {
		c, err := find("Target", name)
		switch {
		case err == nil && !slices.Contains(m.inputs, c):
			m.targets[i] = c
		case name != names[i] && err != nil:
			return err
		case name != names[i]:
			return fmt.Errorf("File.Target names %q, which is one of the inputs", c.Name)
		}
	}
	switch {
	case anyOf(m.targets):
	case len(t.Targets) == len(names) && !slices.Contains(m.inputs, t.Targets[0]):
		m.targets = t.Targets
	case m.file.LabelsPath != "" && len(t.Columns) >= len(names) && t.Targets == nil:
		m.targets = t.Columns[len(t.Columns)-len(names):]
	case len(t.Targets) == len(m.Classes) && len(m.Classes) > 0:
		m.targets = t.Targets // one-hot
	}
	if slices.Contains(m.targets, nil) {
		m.targets = nil
	}
	for i, c := range m.targets {
		planAs(c, m.targetColumn(i))
		c.Precise, c.Target = true, true
		if len(m.targets) == 1 && len(m.Classes) > 0 {
			c.Mode = table.Words
		}
	}
	return nil
}

func (m *matching) targetColumn(i int) data.Column {
	if i < len(m.TargetColumns) {
		return m.TargetColumns[i]
	}
	return data.Column{}
}

// measureTargets also finds marks that the first file did not have, which would ruin a score.
func (m *matching) measureTargets() error {
	for i, c := range m.targets {
		if err := m.readAs(c, m.targetColumn(i)); err != nil {
			return err
		}
		if !m.mayHaveMarks(c, m.Targets[i]) {
			continue
		}
		if _, err := cleanTarget(m.set, c, m.strict); err != nil {
			return err
		}
	}
	return nil
}

func (m *matching) takeTargets(rows int) error {
	set := m.set
	set.Labels = slices.Repeat([]int32{data.Unlabelled}, rows)
	switch {
	case m.targets == nil:
		set.Y = slices.Repeat([]float64{math.NaN()}, rows*len(m.Targets))
		return nil
	case len(m.Targets) > 0:
		if err := m.measureTargets(); err != nil {
			return err
		}
		takeValues(set, m.targets, m.Targets)
	case len(m.targets) > 1:
		for i := range rows {
			set.Labels[i] = int32(slices.IndexFunc(m.targets, func(c *table.Column) bool { return c.At(i) == 1 }))
		}
	default:
		takeLabels(set, input{Column: m.targets[0], codes: m.classes(m.targets[0])})
	}
	if left := len(set.Labelled()); left > 0 && left < rows {
		note(set, "only %d of its %d rows can be scored", left, rows)
	}
	return nil
}

func (m *matching) classes(c *table.Column) []float32 {
	never := func(int) bool { return false }
	codes, unknown := m.codesIn(c, m.Classes, never)
	// arrays of images number their classes
	if len(unknown) == len(c.Words) && len(unknown) > 0 && m.Image != (data.Shape{}) {
		var numbers []string
		for i := range m.Classes {
			numbers = append(numbers, strconv.Itoa(i))
		}
		if numbered, left := m.codesIn(c, numbers, never); left == nil {
			note(m.set, "its labels are taken for the numbers of the classes %s, from 0", listFew(quoted(m.Classes)))
			return numbered
		}
	}
	if len(unknown) > 0 {
		note(m.set, "%q has classes that are not among %s, and their rows are not scored: %s",
			c.Name, listFew(quoted(m.Classes)), listFew(unknown))
	}
	return codes
}
