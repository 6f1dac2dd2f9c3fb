package table

import (
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// SVHN's files are MAT files of X, bytes of height × width × channels × images, and y,
// in which 10 is the digit 0. One is read alone, or a folder of the two.

var svhnFile = regexp.MustCompile(`^(train|test)_32x32\.mat(\.gz)?$`)

func isSVHN(in *input) bool { return in.starts("MATLAB 5.0") || in.has(svhnFile) }

// digits is the content of one of SVHN's files.
type digits struct {
	shape  data.Shape
	pixels []byte // with the first axis fastest
	labels []float64
}

func readDigits(in *input) (d digits, err error) {
	err = in.with(func(r io.Reader) error {
		return matVariables(r, in.size, func(name string, a *array, values []byte) {
			switch dims := append(a.dims, 1); {
			case name == "X" && a.kind == 'u' && a.size == 1 && (len(a.dims) == 3 || len(a.dims) == 4):
				d.shape, d.pixels = data.Shape{
					Height: int(dims[0]), Width: int(dims[1]), Channels: int(dims[2]),
				}, values
			case name == "y" && len(values) <= maxCells/100:
				for value := range slices.Chunk(values, a.size) {
					d.labels = append(d.labels, a.number(value))
				}
			}
		})
	})
	if err == nil &&
		(len(d.pixels) == 0 || len(d.pixels) != len(d.labels)*d.shape.Height*d.shape.Width*d.shape.Channels) {
		err = errors.New("it is a MAT file, but not like SVHN's, with images X of bytes and a label y for each; " +
			"save it as CSV or npz")
	}
	return d, err
}

func readSVHN(t *Table) error {
	var files []digits
	var parts []data.Part
	add := func(name string, in *input) error {
		d, err := readDigits(in)
		if err == nil && len(files) > 0 && d.shape != files[0].shape {
			err = fmt.Errorf("its images are %v, but the other file's are %v", d.shape, files[0].shape)
		}
		at := 0 // the test rows come last
		if partOfFile(name) == data.Testing {
			at = len(files)
		}
		files, parts = slices.Insert(files, at, d), slices.Insert(parts, min(at, 1)*len(parts),
			slices.Repeat([]data.Part{partOfFile(name)}, len(d.labels))...)
		return err
	}
	var err error
	if isFolder(t.in) {
		err = t.in.eachFile(func(name string) bool { return svhnFile.MatchString(path.Base(name)) }, add)
	} else {
		err = add("", t.in)
	}
	if err != nil {
		return err
	} else if len(files) == 0 {
		return errors.New("it has neither train_32x32.mat nor test_32x32.mat")
	}
	shape := files[0].shape
	if err := t.beginImages(shape, parts, "digit"); err != nil {
		return err
	}
	t.Format = "SVHN's format, in which the label 10 is 0"
	row, width := 0, shape.Height*shape.Width*shape.Channels
	for _, d := range files {
		for i, label := range d.labels {
			if label == 10 {
				label = 0
			}
			t.Columns[0].put(row, strconv.AppendFloat(nil, label, 'f', -1, 64))
			from, to := d.pixels[i*width:][:width], t.Pixels[row*width:][:width]
			for c := range shape.Channels {
				for x := range shape.Width {
					for y, value := range from[(c*shape.Width+x)*shape.Height:][:shape.Height] {
						to[(y*shape.Width+x)*shape.Channels+c] = value
					}
				}
			}
			row++
		}
	}
	return nil
}
