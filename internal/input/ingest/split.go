package ingest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// takeSplit reads the columns that a split must obey.
func (r *reading) takeSplit() error {
	set, rows := r.set, r.table.Rows
	roles := []struct {
		*table.Column
		setting, use string
	}{
		{r.group, "Group", "its groups stay together"},
		{r.time, "Time", "the latest rows are tested on"},
		{r.part, "Part", "it names each row's part"},
	}
	for _, role := range roles {
		if role.Column == nil {
			continue
		}
		r.decide(role.Column, data.Ignored, fmt.Sprintf("File.%s: %s", role.setting, role.use))
		for i := range rows {
			word := role.Word(i)
			if set.Labels[i] != data.Unlabelled && (word < 0 || role.IsMark(role.Words[word])) {
				return fmt.Errorf("%s: the split goes by %q (File.%s), which is missing there; "+
					"fill it in, or remove the row", role.Where(i), role.Name, role.setting)
			}
		}
	}
	set.Parts = r.table.Parts
	if r.group != nil {
		set.Groups = keysOf(r.group, rows)
		set.Identifiers = append(set.Identifiers, data.Identifier{Name: r.group.Name, Keys: set.Groups})
	}
	r.keepIgnoredIdentifiers()
	if r.time != nil {
		times, dated, err := timesOf(r.time)
		if err != nil {
			return err
		}
		set.Times, set.Calendar = byWord(r.time, times, rows), dated
	}
	if r.part != nil {
		parts := make([]data.Part, len(r.part.Words))
		for i, word := range r.part.Words {
			var ok bool
			parts[i], ok = table.PartNamed(word)
			if !ok {
				return fmt.Errorf("%s: File.Part needs train, validation or test, but %q has %.40q; "+
					"if it numbers folds, name it in File.Group", r.part.Where(r.part.FirstRow(i)), r.part.Name, word)
			}
		}
		set.Parts = byWord(r.part, parts, rows)
	}
	unlabelledTest := slices.Contains(set.Parts, data.Testing) && set.Count(data.Testing) == 0
	if unlabelledTest {
		note(set, "none of its test rows has a target, so test rows are drawn from the others")
	}
	if set.Parts != nil && set.Count(data.Free) == 0 {
		return errors.New("none of its rows is for training")
	}
	return nil
}

// keepIgnoredIdentifiers finds those that File.Ignore names. They are no inputs, but their rows still belong together.
func (r *reading) keepIgnoredIdentifiers() {
	for _, c := range r.table.Columns {
		if r.namedAs[c] != data.Ignored || c == r.time || categoryName.MatchString(c.Name) {
			continue
		}
		words := slices.DeleteFunc(slices.Clone(c.Words), c.IsMark)
		repeats := len(words) > 1 && len(words) < r.table.Rows-missingIn(c)
		serial := len(words) > manyLevels && isSerial(words)
		if repeats && (serial || namesOwners(identifierName(c.Name), len(words), words)) {
			r.keepIdentifier(c)
		}
	}
}

func byWord[T any](c *table.Column, ofWords []T, rows int) []T {
	values := make([]T, rows)
	for i := range values {
		if word := c.Word(i); word >= 0 {
			values[i] = ofWords[word]
		}
	}
	return values
}

// appendTest adds the rows of the test file, which has had no say in any decision.
func appendTest(ctx context.Context, set *data.Set, f data.File, want Wanted) error {
	if set.Count(data.Testing) > 0 {
		return errors.New("the first file has test rows already; leave File.TestPath out")
	}
	f.Path, f.LabelsPath = f.TestPath, f.TestLabelsPath
	f.Target, f.Targets, f.Ignore = "", nil, nil
	want.Schema, want.strict = set.Schema, true
	for _, id := range set.Identifiers {
		want.identifiers = append(want.identifiers, id.Name)
	}
	test, err := Match(ctx, f, want)
	if err != nil {
		return err
	}
	if len(test.Labelled()) == 0 {
		return fmt.Errorf("no row has a target to test on%s; to predict such a file, leave File.TestPath out and "+
			"give it to Model.Evaluate", suffix(test.Notes))
	}
	before, added := len(set.Labels), len(test.Labels)
	if set.Parts == nil {
		set.Parts = make([]data.Part, before)
	}
	set.Parts = append(set.Parts, slices.Repeat([]data.Part{data.Testing}, added)...)
	set.Values, set.Pixels = append(set.Values, test.Values...), append(set.Pixels, test.Pixels...)
	for j, column := range set.Exact {
		if column != nil {
			set.Exact[j] = append(column, test.Exact[j]...)
		}
	}
	set.Labels, set.Y = append(set.Labels, test.Labels...), append(set.Y, test.Y...)
	set.Weights = append(set.Weights, test.Weights...)
	for i := range set.Identifiers {
		set.Identifiers[i].Keys = append(set.Identifiers[i].Keys, test.Identifiers[i].Keys...)
	}
	set.Format += fmt.Sprintf("; tested on %s (%s)", filepath.Base(f.Path), test.Format)
	for _, text := range test.Notes {
		note(set, "%s: %s", filepath.Base(f.Path), text)
	}
	return nil
}

// MatchAgain reads a file that a model was trained on, and its test file, with the model's columns.
func MatchAgain(ctx context.Context, f data.File, want Wanted) (*data.Set, error) {
	set, err := Match(ctx, f, want)
	if err == nil && f.TestPath != "" {
		err = appendTest(ctx, set, f, want)
	}
	return set, err
}

// MatchOwners is Match, which also reads those of the named identifiers that the file has and does not take for inputs.
func MatchOwners(ctx context.Context, f data.File, want Wanted, owners []string) (*data.Set, error) {
	untied := slices.Concat(f.Categories, f.Numbers)
	want.identifiers = slices.DeleteFunc(slices.Clone(owners), func(name string) bool { return isNamed(name, untied) })
	set, err := Match(ctx, f, want)
	if err != nil {
		return nil, err
	}
	for i, name := range want.identifiers {
		set.Identifiers[i].Name = name
	}
	return set, nil
}
