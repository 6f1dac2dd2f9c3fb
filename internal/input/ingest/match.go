package ingest

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// Wanted is what a file is matched to.
type Wanted struct {
	data.Schema
	Layout []string // all the columns of the file that the schema is from, if it is from one

	// Extents are those of that file's columns, if they are known.
	Extents map[string]data.Extent

	// Unseen, if set, reports whether no training row had a level of a column.
	Unseen func(column, level int) bool

	strict      bool // it is the test file of a set
	identifiers []string
}

func (w Wanted) inputNames() (names []string) {
	for _, c := range w.Columns {
		names = append(names, c.Name)
	}
	return names
}

func (w Wanted) targetNames() []string {
	if len(w.Targets) > 0 {
		return w.Targets
	}
	return []string{w.Target}
}

// matching is a file on its way to a set with a given schema.
type matching struct {
	Wanted
	file data.File
	set  *data.Set

	// The file's column for each that is wanted, or nil.
	inputs, targets, ids []*table.Column
	weight               *table.Column
}

// Match reads all the rows of a file that Locate has returned, as a set with the wanted
// schema. Rows may lack their target. The set's notes say what did not fit.
func Match(ctx context.Context, f data.File, want Wanted) (*data.Set, error) {
	m := &matching{Wanted: want, file: f, set: &data.Set{Schema: want.Schema}}
	if m.Layout == nil {
		m.Layout = slices.Concat(want.inputNames(), want.targetNames())
	}
	f.Height, f.Width = want.Image.Height, want.Image.Width
	known := slices.Concat(m.Layout, want.targetNames())
	t, err := table.Read(ctx, table.Options{
		File: f, Channels: want.Image.Channels, Tone: want.Tone, Known: known, Plan: m.plan,
	})
	if err != nil {
		return nil, err
	}
	m.set.Format, m.set.Names = t.Format, t.Names
	m.set.Notes = append(t.Notes, m.set.Notes...)
	if t.Parts != nil {
		note(m.set, "all its rows are taken, and not only those that it sets apart for testing")
	}
	if f.LabelsPath != "" {
		labels, err := readLabels(ctx, f, m.planTargets)
		if err != nil {
			return nil, err
		}
		if err := sameRows(t, labels, f.LabelsPath); err != nil {
			return nil, err
		}
	}
	for i, c := range m.ids {
		m.set.Identifiers = append(m.set.Identifiers, data.Identifier{Keys: make([]uint64, t.Rows)})
		if c != nil {
			m.set.Identifiers[i].Keys = keysOf(c, t.Rows)
		}
	}
	if err := m.takeTargets(t.Rows); err != nil {
		return nil, err
	}
	if err := m.takeWeights(); err != nil {
		return nil, err
	}
	if want.Image != (data.Shape{}) {
		return m.set, m.takeImages(t)
	}
	return m.set, m.takeInputs(t)
}

// columnsNamed finds columns by name. No two names get the same column.
func columnsNamed(t *table.Table, names []string) []*table.Column {
	have := namesOf(t.Columns)
	at, back := indexOf(have, loosely), indexOf(names, loosely)
	found := make([]*table.Column, len(names))
	for i, name := range names {
		j := at(name)
		if j >= 0 && back(have[j]) == i {
			found[i] = t.Columns[j]
		}
	}
	return found
}

func anyOf(columns []*table.Column) bool {
	return slices.ContainsFunc(columns, func(c *table.Column) bool { return c != nil })
}

// plan finds the wanted columns, and leaves the others unread.
func (m *matching) plan(t *table.Table) (err error) {
	wantsImages := m.Image != data.Shape{}
	hasImages := t.Image != data.Shape{} || t.Names != nil
	switch {
	case !wantsImages && hasImages:
		err = fmt.Errorf("it holds images, but the columns wanted are %s", listFew(quoted(m.inputNames())))
	case !wantsImages && (t.Unnamed || !anyOf(columnsNamed(t, m.inputNames()))),
		wantsImages && !hasImages && t.Unnamed && len(t.Columns) == len(m.Layout):
		err = m.nameByPosition(t)
	}
	if err != nil {
		return err
	}
	for _, c := range t.Columns {
		c.Mode = table.Unread
		if wantsImages && !hasImages && identifierName(c.Name) == no && !slices.Contains(m.file.Ignore, c.Name) {
			c.Mode = table.Numbers // a pixel
		}
	}
	m.planWeight(t)
	m.inputs, m.ids = columnsNamed(t, m.inputNames()), columnsNamed(t, m.identifiers)
	var absent []string
	ignored := columnsNamed(t, m.file.Ignore)
	for j, c := range m.inputs {
		if !wantsImages && slices.Contains(ignored, c) {
			c, m.inputs[j] = nil, nil
		}
		switch {
		case c == nil && !t.Sparse:
			absent = append(absent, m.Columns[j].Name)
		case c != nil:
			planAs(c, m.Columns[j])
		}
	}
	for _, c := range m.ids {
		if c != nil {
			c.Mode = table.Words
		}
	}
	if m.file.LabelsPath == "" {
		if err := m.planTargets(t); err != nil {
			return err
		}
	}
	return m.noteColumns(t, absent)
}

// planAs has a column read as the first file's was.
func planAs(c *table.Column, first data.Column) {
	c.Mode, c.Precise = table.Numbers, first.Notation.Precise
	if first.Levels != nil || first.Notation.DateForm != "" || first.Notation.Unit != "" {
		c.Mode = table.Words
	}
}

// readAs finishes a column of numbers or dates as the first file's was.
func (m *matching) readAs(c *table.Column, first data.Column) error {
	if c.Text {
		if err := convert(c, first); err != nil {
			return err
		}
	}
	for _, mark := range first.Marks {
		c.Blank(mark)
	}
	return nil
}

// nameByPosition names the columns as the first file's were, with or without its targets, or as the inputs alone.
func (m *matching) nameByPosition(t *table.Table) error {
	withoutTargets := slices.DeleteFunc(slices.Clone(m.Layout),
		func(name string) bool { return slices.Contains(m.targetNames(), name) })
	layouts := [][]string{m.Layout, withoutTargets, m.inputNames()}
	at := slices.IndexFunc(layouts, func(names []string) bool { return len(names) == len(t.Columns) })
	// Two files that both name their columns, and agree on none, are of different things.
	madeUp := slices.Contains(m.Layout, "column 1") || slices.Contains(m.Layout, "x0") ||
		slices.Contains(m.Layout, "feature 1")
	switch {
	case !t.Unnamed && (at < 0 || !madeUp):
		return fmt.Errorf("it has none of the columns %s; its own are %s", listFew(quoted(m.inputNames())),
			listFew(quoted(namesOf(t.Columns))))
	case at < 0:
		return fmt.Errorf("its %d columns have no names (%s), so they must be the %d trained on, in their order, "+
			"or %d without the target",
			len(t.Columns), t.Format, len(m.Layout), len(withoutTargets))
	case !t.Unnamed || !madeUp:
		note(m.set, "its columns are matched by position, as %s", listFew(quoted(layouts[at])))
	}
	for j, c := range t.Columns {
		c.Name = layouts[at][j]
	}
	return nil
}

func (m *matching) noteColumns(t *table.Table, absent []string) error {
	if len(absent) > 0 {
		if !m.file.AllowMissingColumns {
			return fmt.Errorf("it lacks the columns %s, and has %s; add or rename them, "+
				"or set File.AllowMissingColumns to predict without them",
				listFew(quoted(absent)), listFew(quoted(namesOf(t.Columns))))
		}
		note(m.set, "columns that it lacks are taken for missing in every row, which makes the predictions worse: %s",
			list(quoted(absent), 30))
	}
	var extra []string
	known := indexOf(m.Layout, loosely)
	for _, c := range t.Columns {
		if c.Mode == table.Unread && known(c.Name) < 0 && t.Names == nil {
			extra = append(extra, c.Name)
		}
	}
	if len(extra) > 0 {
		note(m.set, "columns that were not trained on are passed over: %s", listFew(quoted(extra)))
	}
	return nil
}

func (m *matching) takeInputs(t *table.Table) error {
	inputs := make([]input, len(m.inputs))
	for j, c := range m.inputs {
		first := m.Columns[j]
		inputs[j] = input{Column: c, absent: float32(math.NaN())}
		switch {
		case c == nil && t.Sparse && first.Levels == nil:
			inputs[j].absent = 0
		case c == nil:
		case first.Levels != nil:
			inputs[j].codes = m.levels(j, c)
		default:
			if err := m.readAs(c, first); err != nil {
				return err
			}
		}
		if err := m.compare(c, first.Name); err != nil {
			return err
		}
	}
	takeNumbers(m.set, inputs, make([]float32, t.Rows*len(inputs)))
	return nil
}

func (m *matching) takeImages(t *table.Table) error {
	if t.Pixels == nil {
		var pixels []input
		for _, c := range t.Columns {
			if c.Mode == table.Numbers && !slices.Contains(m.targets, c) && c != m.weight {
				pixels = append(pixels, input{Column: c})
			}
		}
		return takePixels(m.set, pixels, t.Rows)
	}
	have, want := t.Image, m.Image
	if have != want {
		return fmt.Errorf("its images are %d×%d×%d, but those trained on are %d×%d×%d",
			have.Height, have.Width, have.Channels, want.Height, want.Width, want.Channels)
	}
	m.set.Pixels = t.Pixels
	return nil
}
