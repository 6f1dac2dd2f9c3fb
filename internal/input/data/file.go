package data

import (
	"strings"
)

// File has the fields of datasets.File, which documents them.
type File struct {
	Path    string   `json:"path"`
	Target  string   `json:"target,omitempty"`
	Targets []string `json:"targets,omitempty"`

	Positive string `json:"positive,omitempty"`

	Weight string `json:"weight,omitempty"`

	TestPath       string `json:"test_path,omitempty"`
	LabelsPath     string `json:"labels,omitempty"`
	TestLabelsPath string `json:"test_labels,omitempty"`

	Group string `json:"group,omitempty"`
	Time  string `json:"time,omitempty"`
	Part  string `json:"part,omitempty"`

	Numbers    []string `json:"numbers,omitempty"`
	Categories []string `json:"categories,omitempty"`
	Ignore     []string `json:"ignore,omitempty"`
	Missing    []string `json:"missing,omitempty"`

	AllowMissingColumns bool `json:"allow_missing_columns,omitempty"`

	Format    string `json:"format,omitempty"`
	Encoding  string `json:"encoding,omitempty"`
	Separator string `json:"separator,omitempty"`
	Decimal   string `json:"decimal,omitempty"`
	Header    int    `json:"header,omitempty"`
	Skip      int    `json:"skip,omitempty"`
	Sheet     string `json:"sheet,omitempty"`

	Height int `json:"height,omitempty"`
	Width  int `json:"width,omitempty"`
}

// FileRef says where a spec's rows were read. It is no part of a key.
type FileRef struct {
	File             // with absolute paths
	Content string   `json:"content"` // the digest of the bytes at Path
	Layout  []string `json:"layout"`  // all its columns, in order, to name those of a file that has no header
	Images  bool     `json:"images,omitempty"`
	Classes int      `json:"classes,omitempty"`

	Extents map[string]Extent `json:"extents,omitempty"` // of its inputs and numeric targets, by name
}

// Extent is what one of a file's columns held, against which a later file is checked.
type Extent struct {
	Low      float32 `json:"low,omitempty"`
	High     float32 `json:"high,omitempty"`
	Gaps     float32 `json:"gaps,omitempty"`     // the share of the rows that lack a value
	Unmarked bool    `json:"unmarked,omitempty"` // none of its numbers stands for missing
}

// Notation is how a file wrote a column of numbers or dates, so that a later file, even of one row, is read alike.
type Notation struct {
	Precise  bool   `json:"precise,omitempty"`   // float32 would blur it
	Unit     string `json:"unit,omitempty"`      // that follows each number
	DateForm string `json:"date_form,omitempty"` // in the manner of package time
	Year     int    `json:"year,omitempty"`      // a year of two digits is the one nearest to this
}

// Tone is how the pictures of a folder become bytes.
type Tone struct {
	Paper bool `json:"paper,omitempty"` // what is transparent is white, and not black

	// Black and White are the ends of the range that pictures of 16 bits use. Both 0 is all of it.
	Black int `json:"black,omitempty"`
	White int `json:"white,omitempty"`
}

// Keyed returns what a run's key covers of s: neither a label nor a path.
func (s Spec) Keyed() Spec {
	if s.Rows > 0 {
		s.Name, s.File = "", nil
	}
	return s
}

// Kind is what a file's column is used as.
type Kind string

// The kinds.
const (
	Number   Kind = "number"
	Category Kind = "category"
	Target   Kind = "target"
	Weight   Kind = "weight"
	Ignored  Kind = "ignored"
)

// Decision is what became of one of a file's columns.
type Decision struct {
	Name    string `json:"name"`
	Missing int    `json:"missing"`
	Kind    Kind   `json:"kind"`
	Reason  string `json:"reason,omitempty"`
}

// Part is where a file says that a row belongs.
type Part uint8

// The parts.
const (
	Free Part = iota // wherever the split draws it
	Validating
	Testing
)

// Unlabelled is the label of a row without a target. Such a row is in no part.
const Unlabelled = -1

// Identifier is a column that says whose each row is, as hashes. Zero is missing.
type Identifier struct {
	Name string
	Keys []uint64

	Ignored bool // File.Ignore names it, so it ties its rows only if they can then be split
}

// Sentence returns one of a set's notes as a sentence of its own.
func Sentence(note string) string {
	// not a file's name
	if first, _, _ := strings.Cut(note, " "); first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		note = strings.ToUpper(note[:1]) + note[1:]
	}
	return note + "."
}

// Count returns how many labelled rows a file puts in a part.
func (s *Set) Count(part Part) (n int) {
	for i, p := range s.Parts {
		if p == part && s.Labels[i] != Unlabelled {
			n++
		}
	}
	return n
}

// DefaultSplit returns the spec that splits a file's set as a bare source is split.
func DefaultSplit(name string, s *Set) Spec {
	spec := Spec{
		Name: name, Validation: DefaultValidation, ByContent: true, Rows: len(s.Labelled()), TestRows: s.Count(Testing),
		ValidationRows: s.Count(Validating),
	}
	if spec.TestRows == 0 {
		spec.Test = DefaultTest
	}
	return spec
}
