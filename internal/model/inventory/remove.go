package inventory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// outdated chooses entries as a state does.
const outdated = "outdated"

// Choose returns the entries that the words name, each a state or the start of
// one key. A word that names no key, or several, is an error.
func Choose(entries []*Entry, words []string) ([]*Entry, error) {
	const shortest = 4 // fewer digits are as likely a slip
	states := []string{Unfinished, Paused, Diverged, Damaged, outdated}
	chosen := map[*Entry]bool{}
	for _, word := range words {
		isState, matches := slices.Contains(states, word), 0
		for _, e := range entries {
			if isState && (e.State == word || word == outdated && e.Outdated) || !isState &&
				strings.HasPrefix(e.Key, word) {
				chosen[e] = true
				matches++
			}
		}
		switch {
		case isState:
		case matches == 0 || len(word) < shortest:
			return nil, fmt.Errorf("%q names no run: give %d or more digits of a key that `hybridnet runs` lists, "+
				"or one of %s", word, shortest, strings.Join(states, ", "))
		case matches > 1:
			return nil, fmt.Errorf("%d keys start with %s: give more digits", matches, word)
		}
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !chosen[e] }), nil
}

// Orphans returns the keys of the entries that stay, and build on one that goes.
func Orphans(entries, going []*Entry) (keys []string) {
	gone := map[string]bool{}
	for _, e := range going {
		gone[e.Key] = true
	}
	for _, e := range entries {
		if gone[e.Parent] && !gone[e.Key] {
			keys = append(keys, e.short())
		}
	}
	return keys
}

// Remove deletes the files that the entries had when they were listed, and so
// not the model of a run that has finished since.
func Remove(entries []*Entry) (err error) {
	for _, e := range entries {
		for _, f := range e.files {
			if failed := os.Remove(f.Path); !errors.Is(failed, fs.ErrNotExist) {
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}
