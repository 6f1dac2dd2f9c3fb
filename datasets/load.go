package datasets

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/input/catalog"
	"github.com/hybridnet-go/lab/internal/input/data"
)

// Data is a source, read and split: the very rows that a run on it uses.
type Data struct {
	Name   string // of the set, without the split's settings
	Credit string // who made it, and its licence

	Columns []Column // the inputs of a table; nil for images
	Image   Shape    // the size of an image; zero for a table
	Target  string   // what the label is
	Classes []string
	Targets []string // of a regression, which has no classes

	Train, Validation, Test Part

	Format    string     // how a File was read
	Decisions []Decision // about each of a File's columns, in its order
	Notes     []string   // what its user should know, such as of leakage

	set *data.Set
}

// Column is one input of a table.
type Column struct {
	Name   string
	Levels []string // of a category, whose value is an index into them; nil for a number
}

// Shape is the size of an image, whose pixels run row by row with the channels last.
type Shape struct {
	Height, Width, Channels int
}

// Part is the training, validation or test rows of a source. One that is [None] has no Rows:
// its X has 0 rows, and a regression's Y is an empty matrix.
type Part struct {
	// X has the rows before preprocessing, as a model's Predict takes them. It is a
	// read-only view that copies nothing; [mat.DenseCopyOf] makes a matrix to change.
	X mat.Matrix

	Labels []int      // indices into Classes
	Y      *mat.Dense // instead, a regression's targets
	Rows   []int      // row numbers in the whole set, ascending

	Weights []float64 // of the rows, or nil if the source has none; NaN where a File's test file lacks one
}

// Load reads and splits s, downloading it first if need be. Training does not
// need it: it is for looking at the data, and for handing it to other code.
func Load(ctx context.Context, s Source) (*Data, error) {
	spec, err := specOf(ctx, s)
	if err != nil {
		return nil, err
	}
	set, err := catalog.Open(ctx, spec, nil)
	if err != nil {
		return nil, err
	}
	// The set is shared with running fits, so whatever the caller could change is a copy.
	d := &Data{
		Name:       spec.Name,
		Targets:    slices.Clone(set.Targets),
		Image:      Shape(set.Image),
		Target:     set.Target,
		Classes:    slices.Clone(set.Classes),
		Train:      newPart(set, set.Train),
		Validation: newPart(set, set.Validation),
		Test:       newPart(set, set.Test),
		Format:     set.Format,
		Notes:      slices.Clone(set.Notes),
		set:        set,
	}
	for _, c := range set.Decisions {
		d.Decisions = append(d.Decisions, Decision{c.Name, c.Missing, string(c.Kind), c.Reason})
	}
	if spec.Rows == 0 {
		d.Credit = catalog.Named(spec.Name).Credit()
	}
	for _, c := range set.Columns {
		d.Columns = append(d.Columns, Column{Name: c.Name, Levels: slices.Clone(c.Levels)})
	}
	return d, nil
}

func newPart(set *data.Set, rows []int32) Part {
	p := Part{X: &view{set, rows, set.Inputs()}, Labels: make([]int, len(rows)), Rows: make([]int, len(rows))}
	for i, row := range rows {
		p.Labels[i], p.Rows[i] = int(set.Labels[row]), int(row)
	}
	p.Weights = set.WeightsOf(rows)
	if len(set.Targets) == 0 {
		return p
	}
	p.Labels, p.Y = nil, &mat.Dense{}
	if len(rows) > 0 {
		p.Y = mat.NewDense(len(rows), len(set.Targets), set.TargetsOf(rows))
	}
	return p
}

// view is some rows of a set as a matrix. A dense copy of images would take eight times their memory.
type view struct {
	set     *data.Set
	rows    []int32
	columns int
}

func (v *view) Dims() (r, c int) { return len(v.rows), v.columns }

func (v *view) T() mat.Matrix { return mat.Transpose{Matrix: v} }

func (v *view) At(i, j int) float64 {
	if uint(i) >= uint(len(v.rows)) {
		panic(mat.ErrRowAccess)
	}
	if uint(j) >= uint(v.columns) {
		panic(mat.ErrColAccess)
	}
	return v.set.At(int(v.rows[i]), j)
}
