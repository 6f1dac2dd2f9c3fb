package data

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// TiesDigest returns the digest of the set's identifiers, which bear on its split. It is empty if there are none.
func (s *Set) TiesDigest() string {
	if len(s.Identifiers) == 0 {
		return ""
	}
	h := sha256.New()
	for _, id := range s.Identifiers {
		hashValues(h, id.Keys)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// Tied returns a key for each row's group, whether its user named the groups or the split found them.
// It is nil if the rows are independent, or nearly all are.
func (s *Set) Tied() []uint64 {
	if s.byHash != nil && s.byHash.tied {
		return s.byHash.keys
	}
	return s.Groups
}

// ties join rows into groups that a split keeps in one part.
type ties struct {
	rows   []int32      // that are to be split
	joined forest       // a tree a group
	owners []Identifier // that join many rows, from the finest to the coarsest, and then File.Group's
	notes  []string
}

// forest has each row's parent. A tree's root is its first row.
type forest []int32

func (f forest) root(row int32) int32 {
	for f[row] != row {
		f[row] = f[f[row]]
		row = f[row]
	}
	return row
}

// with returns a copy in which those of rows that share a key are in one tree. The key 0 joins none.
func (f forest) with(rows []int32, keys []uint64) forest {
	f = slices.Clone(f)
	first := map[uint64]int32{}
	for _, row := range rows {
		if other, found := first[keys[row]]; found {
			a, b := f.root(row), f.root(other)
			f[max(a, b)] = min(a, b)
		} else if keys[row] != 0 {
			first[keys[row]] = row
		}
	}
	return f
}

// measure returns how many groups rows make, and the size of the largest.
func (f forest) measure(rows []int32) (groups, largest int) {
	sizes := make([]int32, len(f))
	for _, row := range rows {
		root := f.root(row)
		if sizes[root] == 0 {
			groups++
		}
		sizes[root]++
		largest = max(largest, int(sizes[root]))
	}
	return groups, largest
}

// tie joins the rows that share their group or an identifier, and copies.
func (s *Set) tie(c *content) (*ties, error) {
	t := &ties{rows: s.withoutGivenTest(s.Labelled()), joined: make(forest, len(s.Labels))}
	for row := range t.joined {
		t.joined[row] = int32(row)
	}
	named, guessed := s.repeatingIdentifiers(t.rows)
	if s.Groups != nil {
		t.joined = t.joined.with(t.rows, s.Groups)
	}
	var names []string
	for _, id := range guessed {
		joined := t.joined.with(t.rows, id.Keys)
		unfit := t.check(joined, append(slices.Clone(names), id.Name))
		switch {
		case s.Groups != nil && !t.staysSplittable(joined), id.Ignored && unfit != nil, s.namesClasses(id.Keys, t.rows):
			continue // Leaks counts the rows that share it
		case s.Groups == nil && unfit != nil:
			return nil, unfit
		}
		t.joined, names = joined, append(names, id.Name)
		if 10*id.repeats >= len(t.rows) {
			t.owners = append(t.owners, id.Identifier)
		}
	}
	t.owners = append(t.owners, named...)
	if names != nil {
		groups, _ := t.joined.measure(t.rows)
		t.notes = append(t.notes, fmt.Sprintf("rows that share an identifier (%s) stay in one part, and make %d groups",
			quoteAll(names), groups))
	}
	t.joinCopies(c)
	return t, nil
}

// repeating is an identifier, and how many rows have the value of an earlier one.
type repeating struct {
	Identifier
	repeats int
}

// repeatingIdentifiers returns the one that File.Group names, and the others that repeat: the finest first,
// and the ignored last.
func (s *Set) repeatingIdentifiers(rows []int32) (named []Identifier, guessed []repeating) {
	for _, id := range s.Identifiers {
		if s.Groups != nil && slices.Equal(id.Keys[:len(s.Groups)], s.Groups) {
			named = append(named, id)
			continue
		}
		keys := slices.DeleteFunc(keysAt(id.Keys, rows), func(key uint64) bool { return key == 0 })
		if _, counts := numbered(keys); len(counts) < len(keys) {
			guessed = append(guessed, repeating{id, len(keys) - len(counts)})
		}
	}
	place := func(id repeating) int {
		if id.Ignored {
			return len(rows) + id.repeats
		}
		return id.repeats
	}
	slices.SortStableFunc(guessed, func(a, b repeating) int { return cmp.Compare(place(a), place(b)) })
	return named, guessed
}

// namesClasses reports whether an identifier is a code for the class, so that no class could be both learned
// and tested.
func (s *Set) namesClasses(keys []uint64, rows []int32) bool {
	ofClass := make([]uint64, len(s.Classes))
	return len(s.Classes) > 0 && !slices.ContainsFunc(rows, func(row int32) bool {
		key := &ofClass[s.Labels[row]]
		*key = cmp.Or(*key, keys[row])
		return keys[row] != 0 && keys[row] != *key
	})
}

// check refuses groups that cannot fill three parts. They come from the named identifiers.
func (t *ties) check(joined forest, names []string) error {
	groups, largest := joined.measure(t.rows)
	switch {
	case groups >= 3 && 4*largest <= 3*len(t.rows):
		return nil
	case len(names) > 1:
		return fmt.Errorf("the identifiers %s link %d of its %d rows together, so no split keeps them all apart; "+
			"name in File.Group the one whose new values the model is to predict for", quoteAll(names),
			largest, len(t.rows))
	}
	return fmt.Errorf("the identifier %q has too few values for each to stay in one part (%d, "+
		"and one of them in %d of the %d rows); "+
		"name it in File.Categories to learn from it or in File.Ignore to let its values cross the parts, "+
		"or list a value that means unknown in File.Missing",
		names[0], groups, largest, len(t.rows))
}

// staysSplittable reports whether a further tie leaves the groups about as fit to be split as they are.
func (t *ties) staysSplittable(joined forest) bool {
	const enough = 20
	groups, largest := t.joined.measure(t.rows)
	left, grown := joined.measure(t.rows)
	return groups == len(t.rows) || left >= min(groups, enough) && grown <= max(largest, len(t.rows)/2)
}

// joinCopies joins them unless they would merge the groups. Then leaveOutCopies deals with them.
func (t *ties) joinCopies(c *content) {
	_, copies := partition(t.rows, func(i int) bool { return c.copies[t.rows[i]] != 0 })
	if len(copies) == 0 {
		return
	}
	joined := t.joined.with(copies, c.copies)
	if t.staysSplittable(joined) {
		_, counts := numbered(keysAt(c.copies, copies))
		t.joined = joined
		t.notes = append(t.notes, fmt.Sprintf("rows that repeat another's inputs, which chance does not explain, "+
			"stay in its part: %d of %d", len(copies)-len(counts), len(t.rows)))
	}
}

// groupKeys returns a key for each row's group, which stays the same as the file grows: that of its
// last owner, or else of its first row.
func (t *ties) groupKeys(c *content) []uint64 {
	keys := make([]uint64, len(t.joined))
	for _, id := range slices.Backward(t.owners) {
		least := map[int32]uint64{}
		for _, row := range t.rows {
			root, key := t.joined.root(row), id.Keys[row]
			if key != 0 && keys[root] == 0 {
				least[root] = min(key, cmp.Or(least[root], key))
			}
		}
		for root, key := range least {
			keys[root] = id.hash(key)
		}
	}
	for row := range keys { // a root comes before its tree
		keys[row] = cmp.Or(keys[t.joined.root(int32(row))], c.own[row])
	}
	return keys
}

func quoteAll(names []string) (list string) {
	for i, name := range names {
		if i > 0 {
			list += " and "
		}
		list += fmt.Sprintf("%q", name)
	}
	return list
}
