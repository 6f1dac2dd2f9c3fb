package table

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// CIFAR's binary files are records of a label (in CIFAR-100, a coarse and a fine one) and
// then 32×32 pixels of red, of green and of blue. Text files beside them name the classes.
// They come in a tar archive, and are read from that, from a folder or singly.

var (
	cifarBatch = regexp.MustCompile(`^(data_batch_\d+|test_batch|train|test)\.bin(\.gz)?$`)
	cifarNames = map[string]string{
		"class": "batches.meta.txt", "coarse": "coarse_label_names.txt", "fine": "fine_label_names.txt",
	}
	cifarShape = data.Shape{Height: 32, Width: 32, Channels: 3}
)

func isCIFARMember(name string) bool {
	return cifarBatch.MatchString(path.Base(name)) || slices.Contains(slices.Collect(maps.Values(cifarNames)),
		path.Base(name))
}

func (in *input) isTar() bool {
	const magicAt = 257
	return len(in.head) > magicAt &&
		(strings.HasPrefix(string(in.head[magicAt:]), "ustar") || strings.HasSuffix(in.Path, ".tar.gz"))
}

func isCIFAR(in *input) bool {
	return in.isTar() || in.has(cifarBatch) || !isFolder(in) && cifarBatch.MatchString(filepath.Base(in.Path))
}

// cifarMembers returns the contents of the set's files by their names.
func (in *input) cifarMembers() (map[string][]byte, error) {
	members := map[string][]byte{}
	add := func(name string, r io.Reader) (err error) {
		name = strings.TrimSuffix(path.Base(name), ".gz")
		if members[name] == nil { // the same file may be there both packed and not
			members[name], err = io.ReadAll(r)
		}
		return err
	}
	addFile := func(name string, file *input) error {
		if _, err := file.length(); err != nil {
			return err
		}
		return file.with(func(r io.Reader) error { return add(name, r) })
	}
	switch {
	case isFolder(in):
		return members, in.eachFile(isCIFARMember, addFile)
	case !in.isTar():
		return members, addFile(filepath.Base(in.Path), in)
	}
	return members, in.with(func(r io.Reader) error {
		for archive := tar.NewReader(r); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err == nil && overgrown(in.size, header.Size) {
				err = errBomb
			} else if err == nil && isCIFARMember(header.Name) {
				err = add(header.Name, archive)
			}
			if err != nil {
				return err
			}
		}
	})
}

func readCIFAR(t *Table) error {
	members, err := t.in.cifarMembers()
	if err != nil {
		return err
	}
	batches := slices.DeleteFunc(slices.Sorted(maps.Keys(members)),
		func(name string) bool { return !cifarBatch.MatchString(name) })
	if len(batches) == 0 {
		return errors.New("it has none of CIFAR's binary files, such as data_batch_1.bin or train.bin; " +
			"if it is an archive of something else, unpack it")
	}
	labels := []string{"class"}
	t.Format = "CIFAR-10's format"
	if !strings.Contains(batches[0], "batch") {
		t.Format, labels = "CIFAR-100's format", []string{"coarse", "fine"}
		slices.Reverse(batches) // so that the test rows come last
	}
	const width = 32 * 32 * 3
	var parts []data.Part
	for _, name := range batches {
		size := len(members[name])
		if size%(len(labels)+width) != 0 {
			return fmt.Errorf("%s has %d bytes, which is no whole number of records in %s; "+
				"it is cut short, or of another set", name, size, t.Format)
		}
		parts = append(parts, slices.Repeat([]data.Part{partOfFile(name)}, size/(len(labels)+width))...)
	}
	if err := t.beginImages(cifarShape, parts, labels...); err != nil {
		return err
	}
	classes, row := make([][]string, len(labels)), 0
	for j, label := range labels {
		classes[j] = strings.Fields(string(members[cifarNames[label]]))
	}
	for _, name := range batches {
		for record := range slices.Chunk(members[name], len(labels)+width) {
			for j, c := range t.Columns {
				class := strconv.Itoa(int(record[j]))
				if int(record[j]) < len(classes[j]) {
					class = classes[j][record[j]]
				} else if len(classes[j]) > 0 {
					return fmt.Errorf("%s has the label %s, but %s names %d classes", name, class,
						cifarNames[labels[j]], len(classes[j]))
				}
				c.put(row, []byte(class))
			}
			pixels, planes := t.Pixels[row*width:][:width], record[len(labels):]
			for i := range width / 3 {
				pixels[3*i], pixels[3*i+1], pixels[3*i+2] = planes[i], planes[width/3+i], planes[2*width/3+i]
			}
			row++
		}
	}
	return nil
}

func partOfFile(name string) data.Part {
	if strings.HasPrefix(path.Base(name), "test") {
		return data.Testing
	}
	return data.Free
}

// beginImages makes room for an image for each of parts, and columns of their classes, the last being the target.
func (t *Table) beginImages(shape data.Shape, parts []data.Part, labels ...string) error {
	width := shape.Height * shape.Width * shape.Channels
	if err := errors.Join(checkSize(int64(len(parts)), 1), t.name(labels)); err != nil {
		return err
	} else if len(parts) > maxCells/width {
		return fmt.Errorf("its %d images pass the limit of %d values", len(parts), maxCells)
	}
	for _, c := range t.Columns {
		c.Mode, c.Declared = Words, true
	}
	t.Image, t.Pixels, t.Targets = shape, make([]uint8, len(parts)*width), t.Columns[len(labels)-1:]
	if slices.Contains(parts, data.Free) && slices.Contains(parts, data.Testing) {
		t.Parts = parts
	}
	return t.begin(int64(len(parts)))
}
