// Package data holds what the trainer takes of a source: its canonical
// form, its decoded and split rows, and their preprocessing.
package data

// None is the fraction of a spec whose part has no rows.
const None = -1

// Spec is a source in canonical form: two sources that give the same rows in
// the same parts have equal specs. Its JSON is part of a run's key.
type Spec struct {
	Name       string  `json:"name"`
	Digest     string  `json:"digest"`         // of the decoded content
	Test       float64 `json:"test,omitempty"` // 0: the official test set; or None
	Validation float64 `json:"validation"`     // or None
	Seed       uint64  `json:"seed,omitempty"`
	Scaling    Scaling `json:"scaling,omitempty"`
	Folds      int     `json:"folds,omitempty"` // they rotate the test rows, or the validation rows if Validation is 0
	Fold       int     `json:"fold,omitempty"`  // from 1

	Images bool `json:"-"` // as far as that can be told without the rows

	PerClass   int    `json:"per_class,omitempty"`
	SubsetSeed uint64 `json:"subset_seed,omitempty"`
	Classes    int    `json:"classes,omitempty"` // how many there are; set only with PerClass

	// Of a user's own rows, in memory or in a file.
	Rows       int    `json:"rows,omitempty"`
	Inputs     string `json:"inputs,omitempty"` // the digest of their inputs alone
	Regression bool   `json:"regression,omitempty"`
	Several    bool   `json:"several_targets,omitempty"` // whether it has more than one target
	Weighted   bool   `json:"weighted,omitempty"`        // whether its rows have weights
	ByContent  bool   `json:"by_content,omitempty"`      // a row's part follows from its values, not its position
	Held       any    `json:"-"`                         // the *catalog.Entry that has them; nil in a stored spec

	// Of a user's file.
	File           *FileRef `json:"file,omitempty"`
	TestRows       int      `json:"test_rows,omitempty"`       // that it names itself
	ValidationRows int      `json:"validation_rows,omitempty"` // likewise
	Ties           string   `json:"ties,omitempty"`            // the digest of its identifiers
}

// Schema says what the columns of a row and its label mean.
type Schema struct {
	Columns []Column `json:"columns,omitempty"` // of a table
	Image   Shape    `json:"image,omitzero"`    // of images
	Target  string   `json:"target"`
	Classes []string `json:"classes"`
	Targets []string `json:"targets,omitempty"` // of a regression, which has no classes

	// Positive is the one of two classes that a user has named as the one to find.
	Positive string `json:"positive,omitempty"`

	TargetColumns []Column `json:"target_columns,omitempty"` // for each of Targets, if any has marks or a unit
	Tone          Tone     `json:"tone,omitzero"`            // of a folder's images
}

// Column is one input of a table.
type Column struct {
	Name   string   `json:"name"`
	Levels []string `json:"levels,omitempty"` // of a category, whose value is an index into them

	Date  bool      `json:"date,omitempty"`  // its value is an instant, in seconds since 1970 began in UTC
	Marks []float64 `json:"marks,omitempty"` // numbers that stand for a missing value

	Notation Notation `json:"notation,omitzero"`
}

// Shape is the size of an image, whose values are stored row by row with the channels last.
type Shape struct {
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
}

// Inputs returns the number of values in a row before preprocessing.
func (s Schema) Inputs() int {
	return len(s.Columns) + s.Image.Height*s.Image.Width*s.Image.Channels
}

// Outputs returns the number of classes or targets.
func (s Schema) Outputs() int { return len(s.Classes) + len(s.Targets) }

// Set is a decoded and split source. It may be shared and must not be changed.
type Set struct {
	Schema
	Pixels []uint8   // the images, one after another, or
	Values []float32 // the table, row by row; NaN is missing
	Labels []int32   // indices into Classes; all 0 in a regression; or Unlabelled
	Y      []float64 // a regression's targets, row by row

	// Weights multiply the rows' training losses, a value a row. They are nil if the rows count alike.
	// Only a row of a file's own test file may lack its weight, which is then NaN.
	Weights []float64

	// Exact has, by column, the values in full of those columns that float32 blurs. It is nil for the others,
	// and may be nil itself.
	Exact [][]float64

	Scaling Scaling // that its numbers are to have

	Train, Validation, Test []int32 // row numbers

	Notes []string // what its user should know, such as of leakage

	// Of a user's file.
	Format      string // how it was read
	Decisions   []Decision
	Identifiers []Identifier
	Names       []string // of each row's image, in a folder that is predicted

	// What a split must obey, a value a row. Each may be nil.
	Groups []uint64
	Times  []float64
	Parts  []Part

	Calendar bool // Times are instants, as in Column.Date

	altered bool // it is pooled, or conformed to a model's columns or classes, so it is not what its digest says

	// Of a set that has been split.
	origin origin
	byHash *hashSplit // nil unless it was drawn by content
}

// TargetsOf returns a regression's targets for some rows, one row after another.
func (s *Set) TargetsOf(rows []int32) []float64 {
	n := len(s.Targets)
	y := make([]float64, 0, len(rows)*n)
	for _, row := range rows {
		y = append(y, s.Y[int(row)*n:][:n]...)
	}
	return y
}
