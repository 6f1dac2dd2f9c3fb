package datasets

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/hybridnet-go/lab/internal/input/catalog"
	"github.com/hybridnet-go/lab/internal/input/data"
)

// File is a [Source] in a file of your own: delimited or aligned text, xlsx, ARFF or KEEL,
// LIBSVM, npy, npz or IDX, each gzipped or not; or a folder with a folder of images for each class,
// or with files in the format of CIFAR or SVHN.
//
// Only Path is needed. How the file is written and what each column is for are
// guessed, and showing the source lists every decision. The other fields overrule
// the guesses. Wherever one names a column, it takes its name or else its number from 1.
//
// A run's key covers the rows as they are read, and not the path: a file that has
// changed is trained on again, and one that has moved is not. A model needs no file to predict.
type File struct {
	Path string

	// Target is the column to predict; default the last, or the one that the format
	// sets apart. Words or a few whole numbers are classes, and other numbers a regression.
	Target string

	Targets []string // instead, several, for a regression

	// Positive is the one of two classes that average precision is of; default the rarer.
	Positive string

	// Weight is a column of numbers, none negative or missing, that multiply the rows' training losses.
	// It is then no input, and a file that is only predicted or tested on need not have it. Scores are not weighted.
	Weight string

	// TestPath is a file of test rows, whose columns are matched by name.
	TestPath string

	// LabelsPath and TestLabelsPath are files that hold the targets, row for row. Those with
	// the usual names, as y.npy beside X.npy or MNIST's, are found without them.
	LabelsPath, TestLabelsPath string

	// These name a column that every [Split] obeys, folds included. Time is an input too, unless Ignore names it.
	Group string // rows with one value stay together, as a patient's
	Time  string // numbers or dates: the latest rows are tested on, and those before validated on
	// says "train", "validation" or "test", or is named so and says yes or no; a part that it never names is drawn
	Part string

	// These say what columns are. For the target, they choose between regression and classes.
	// A column in Numbers keeps every value, even one that looks like a mark for missing or a slip.
	// An identifier in Ignore still keeps its rows in one part, and one in Categories or Numbers does not.
	Numbers, Categories, Ignore []string

	// Missing lists marks of a missing value, such as "refused", besides the usual ones.
	Missing []string

	// AllowMissingColumns lets a file that is tested on or predicted lack inputs, or have them empty in every row.
	AllowMissingColumns bool

	Format    string // "text", "xlsx", "json", "parquet", "arff", "libsvm", "npy", "npz", "idx", "images", "cifar" or "svhn"
	Encoding  string // as browsers name it, such as "shift_jis"
	Separator string // " " is any run of spaces and tabs
	Decimal   string // "." or ","
	Header    int    // the line that names the columns, from 1; -1 if none does
	Skip      int    // lines at the top that are not rows, a header included
	Sheet     string // of a workbook; default the first with a table

	// Height and Width are what a folder's images are resized to. For a table, they make its inputs the
	// pixels of an image.
	Height, Width int
}

// String returns the file's name, without its folder.
func (f File) String() string { return filepath.Base(cmp.Or(f.Path, "no file")) }

func (f File) asSplit() Split { return Split{Source: f} }

// defaultTest is only for a label, which must not need the file.
func (f File) defaultTest() float64 { return data.DefaultTest }

func (f File) entry(ctx context.Context) (*catalog.Entry, error) {
	return catalog.OfFile(ctx, f.String(), data.File(f))
}

// Decision is what became of one of a [File]'s columns.
type Decision struct {
	Name    string
	Missing int    // cells
	Kind    string // "number", "category", "target", "weight" or "ignored"
	Reason  string // where it is not plain
}
