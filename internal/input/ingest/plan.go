package ingest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// plan finds the columns that the settings name, and says how each is to be read.
func (r *reading) plan(t *table.Table) (err error) {
	find := finder(t)
	roles := map[*table.Column]string{}
	claim := func(setting, name string, mode table.Mode) *table.Column {
		if name == "" || err != nil {
			return nil
		}
		c, failure := find(setting, name)
		switch {
		// it is in the file of labels
		case failure != nil && r.labels != nil && slices.Contains(namesOf(r.targets), name):
		// it may be an array that cannot be read
		case failure != nil && setting == "Ignore" && strings.HasPrefix(t.Format, "npz"):
		case failure != nil:
			err = failure
		case roles[c] == "Time" && setting == "Ignore": // it orders the rows, and is no input
		case roles[c] != "" && roles[c] != setting:
			err = fmt.Errorf("the column %q is named in both File.%s and %s; leave it out of one",
				c.Name, roles[c], setting)
		default:
			roles[c] = setting
			c.Mode, c.Literal = mode, setting == "Categories"
		}
		return c
	}
	r.group = claim("Group", r.Group, table.Words)
	r.time = claim("Time", r.Time, table.Words)
	r.part = claim("Part", r.Part, table.Words)
	r.weight = claim("Weight", r.Weight, table.Numbers)
	r.namedAs = map[*table.Column]data.Kind{}
	for _, name := range r.Numbers {
		r.namedAs[claim("Numbers", name, table.Numbers)] = data.Number
	}
	for _, name := range r.Categories {
		r.namedAs[claim("Categories", name, table.Words)] = data.Category
	}
	for _, name := range r.Ignore {
		r.namedAs[claim("Ignore", name, table.Words)] = data.Ignored
	}
	if err == nil && r.labels == nil {
		err = r.planTargets(t)
	}
	if err != nil {
		return err
	}
	for _, c := range r.targets {
		role := roles[c]
		if role != "" && role != "Numbers" && role != "Categories" {
			return fmt.Errorf("the column %q is the target, so File.%s cannot name it", c.Name, role)
		}
	}
	if r.weight != nil {
		r.weight.Precise = true
	}
	for j, c := range t.Columns {
		if roles[c] == "" && !slices.Contains(r.targets, c) && (j == 0 || identifierName(c.Name) != no) {
			c.Precise = true
			if c.Mode == table.Guess && (identifierName(c.Name) != no || c.Nameless && !t.Unnamed) {
				c.Mode = table.Either
			}
		}
	}
	return nil
}

// planTargets finds the targets in the file that has them.
func (r *reading) planTargets(t *table.Table) error {
	find := finder(t)
	setting, names := "Targets", r.Targets
	if r.Target != "" {
		setting, names = "Target", []string{r.Target}
	}
	for _, name := range names {
		c, err := find(setting, name)
		if err != nil {
			return err
		}
		if slices.Contains(r.targets, c) {
			return fmt.Errorf("File.Targets names %q twice", c.Name)
		}
		r.targets = append(r.targets, c)
	}
	if len(names) == 0 {
		r.targets = t.Targets
	}
	for j := len(t.Columns) - 1; j >= 0 && len(r.targets) == 0; j-- {
		c := t.Columns[j]
		if r.namedAs[c] != data.Ignored && !r.splitsBy(c) && c != r.weight {
			r.targets = []*table.Column{c}
		}
	}
	if len(r.targets) == 0 {
		return errors.New("it has no column that could be the target; name the file of its labels in File.LabelsPath")
	}
	for _, c := range r.targets {
		c.Precise, c.Target = true, true
		switch {
		case len(r.Targets) > 0 || len(r.targets) > 1 || r.LabelsPath != "" && slices.Contains(r.Numbers, c.Name):
			c.Mode = table.Numbers
		case r.LabelsPath != "" && slices.Contains(r.Categories, c.Name):
			c.Mode, c.Literal = table.Words, true
		}
	}
	return nil
}
