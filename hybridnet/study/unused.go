package study

import (
	"fmt"
	"slices"
)

// unusedSettings warns of what a study varies in vain, as when a value is put in a field that is
// later overwritten. The tables would pass that off as a setting that does not matter.
func (r *Results) unusedSettings() (notes []string) {
	if r.Search && len(r.Rows) > 0 && len(r.Settings) == 0 {
		return []string{"The search's function asks its trial for no value, so there is nothing to search."}
	}
	for _, s := range r.Settings {
		if !r.Search && r.changesNoRun(s.Name) { // few of a search's trials differ in one setting alone
			notes = append(notes, fmt.Sprintf("The setting %s changes no run: "+
				"trials that differ in it alone are the same run. See that the function uses its value.", s.Name))
		}
	}
	return notes
}

// changesNoRun reports whether some runs differ in a setting alone, and all such are the same run.
func (r *Results) changesNoRun(setting string) (compared bool) {
	type place struct {
		others       string
		repeat, fold int
	}
	others := slices.DeleteFunc(slices.Clone(r.Settings), named(setting))
	first := map[place]Row{}
	for _, row := range r.Rows {
		if row.Model == nil || row.Model.Key == "" || len(row.Model.Run.Stages()) != len(row.Run.Stages()) {
			return false // there is no key of the whole run to go by
		}
		at := place{row.labels(others), row.Repeat, row.Fold}
		other, twice := first[at]
		switch {
		case !twice:
			first[at] = row
		case other.Model.Key != row.Model.Key:
			return false
		case other.Values[setting].Label != row.Values[setting].Label:
			compared = true
		}
	}
	return compared
}
