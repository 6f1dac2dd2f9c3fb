package ingest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/table"
)

func namesOf(columns []*table.Column) []string {
	names := make([]string, len(columns))
	for j, c := range columns {
		names[j] = c.Name
	}
	return names
}

// loosely returns a name without what differs between two exports of one table.
func loosely(name string) string {
	name = strings.TrimLeft(name, "#%") // a header may have been taken for a comment
	words := strings.FieldsFunc(name, func(c rune) bool { return strings.ContainsRune(" \t\n_.", c) })
	return strings.ToLower(strings.Join(words, " "))
}

func isNamed(name string, names []string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return loosely(other) == loosely(name) })
}

// indexOf returns a function that finds a name: exactly, or else loosely if only one fits. It gives -1 for none.
func indexOf(names []string, loosen func(string) string) func(name string) int {
	exact, loose := make(map[string]int, len(names)), make(map[string]int, len(names))
	for j, name := range names {
		exact[name] = j
		if _, twice := loose[loosen(name)]; twice {
			j = -1
		}
		loose[loosen(name)] = j
	}
	return func(name string) int {
		if j, ok := exact[name]; ok {
			return j
		}
		if j, ok := loose[loosen(name)]; ok {
			return j
		}
		return -1
	}
}

// finder returns a function that finds the column a setting names, by its name or else its number from 1.
func finder(t *table.Table) func(setting, name string) (*table.Column, error) {
	names := namesOf(t.Columns)
	at := indexOf(names, loosely)
	return func(setting, name string) (*table.Column, error) {
		if j := at(name); j >= 0 {
			return t.Columns[j], nil
		}
		if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(names) {
			return t.Columns[n-1], nil
		}
		setting = "File." + setting
		if t.Unnamed {
			return nil, fmt.Errorf("%s names %q, but the columns have only their numbers, "+
				"1 to %d (it is read as %s); give a number, or set File.Header", setting, name, len(names), t.Format)
		}
		return nil, fmt.Errorf("%s names %q, but the columns are %s (it is read as %s); "+
			"give one of those, or its number from 1", setting, name, list(quoted(names), 30), t.Format)
	}
}

func quoted(words []string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = fmt.Sprintf("%.60q", word)
	}
	return words
}

// list joins the first items.
func list(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

func listFew(items []string) string { return list(items, 8) }

// suffix returns notes as the end of a message.
func suffix(notes []string) string { return strings.Join(append([]string{""}, notes...), "; ") }

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
