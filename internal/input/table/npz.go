package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// An npz file is a zip archive of npy files. Arrays with the same rows are put side by
// side, and those whose names differ only in the part, as x_train and x_test, one under another.

var targetArrays = []string{"y", "label", "labels", "target", "targets", "class", "classes"}

// PartNamed returns the part that a word names.
func PartNamed(word string) (data.Part, bool) {
	switch strings.ToLower(word) {
	case "train", "training":
		return data.Free, true
	case "val", "valid", "validation", "dev":
		return data.Validating, true
	case "test", "testing":
		return data.Testing, true
	}
	return 0, false
}

func isNPZ(in *input) bool {
	const nameAt = 30 // in the first member's header
	if !in.starts(zipMagic) || len(in.head) < nameAt {
		return false
	}
	length := int(in.head[26]) | int(in.head[27])<<8
	return bytes.HasSuffix(in.head[:min(nameAt+length, len(in.head))], []byte(".npy"))
}

// withMember reads a file of an archive.
func (in *input) withMember(f *zip.File, read func(io.Reader) error) error {
	r, err := f.Open()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	return read(&meter{ctx: in.ctx, r: r})
}

func readNPZ(t *Table) error {
	z, err := t.in.archive()
	if err != nil {
		return err
	}
	var parts [3][]*array
	var described []string
	var unreadable error
	for _, f := range z.File {
		name := strings.TrimSuffix(f.Name, ".npy")
		a, err := openArray(func(read func(io.Reader) error) error { return t.in.withMember(f, read) },
			int64(f.UncompressedSize64), npyHeader)
		if err != nil {
			err = fmt.Errorf("its array %q: %w", name, err)
			if !slices.Contains(t.in.Ignore, name) {
				unreadable = cmp.Or(unreadable, fmt.Errorf("%w, or name it in File.Ignore", err))
			}
			continue
		}
		var part data.Part
		a.name, part = withoutPart(name)
		parts[part], described = append(parts[part], a), append(described, fmt.Sprintf("%s %v", name, a.dims))
	}
	if unreadable != nil {
		return unreadable
	}
	t.Format = "npz with " + strings.Join(described, ", ")
	stacks, err := t.stackParts(parts)
	if err != nil {
		return err
	}
	if err := t.nameStacks(stacks); err != nil {
		return err
	}
	for _, s := range stacks {
		if slices.Contains(targetArrays, strings.ToLower(s.name)) && len(stacks) > 1 {
			t.Targets = s.columns
		}
	}
	t.Unnamed = len(stacks) == 1
	return t.fillStacks(stacks)
}

func withoutPart(name string) (string, data.Part) {
	words := strings.Split(name, "_")
	for i, word := range words {
		if part, ok := PartNamed(word); ok {
			return strings.Join(slices.Delete(words, i, i+1), "_"), part
		}
	}
	return name, data.Free
}

// stackParts puts each part's arrays under those of the same names in the first.
func (t *Table) stackParts(parts [3][]*array) (stacks []*stack, err error) {
	var rowParts []data.Part
	count := 0
	for part, arrays := range parts {
		if len(arrays) == 0 {
			continue
		}
		count++
		bySize := func(a, b *array) int { return cmp.Compare(a.rows()*a.width(), b.rows()*b.width()) }
		rows := slices.MaxFunc(arrays, bySize).rows()
		for _, a := range arrays {
			at := slices.IndexFunc(stacks, func(s *stack) bool { return s.name == a.name })
			switch {
			case a.rows() != rows && slices.Contains(targetArrays[:5], strings.ToLower(a.name)):
				return nil, fmt.Errorf("its array %q has %d rows, but the inputs have %d", a.name, a.rows(), rows)
			case a.rows() != rows:
				t.note("the array %q is left out, since it has %d rows and not %d", a.name, a.rows(), rows)
			case count == 1 && at < 0:
				stacks = append(stacks, &stack{name: a.name, arrays: []*array{a}})
			case at < 0 || len(stacks[at].arrays) != count-1 || !alike(stacks[at].arrays[0], a):
				return nil, fmt.Errorf("its parts do not have the same arrays, of the same shapes and types: "+
					"look at %q", a.name)
			default:
				stacks[at].arrays = append(stacks[at].arrays, a)
			}
		}
		if at := slices.IndexFunc(stacks, func(s *stack) bool { return len(s.arrays) != count }); at >= 0 {
			return nil, fmt.Errorf("not all of its parts have the array %q", stacks[at].name)
		}
		rowParts = append(rowParts, slices.Repeat([]data.Part{data.Part(part)}, rows)...)
	}
	if count == 0 {
		return nil, errors.New("it holds no arrays")
	} else if count > 1 {
		t.Parts = rowParts
	}
	return stacks, checkSize(int64(len(rowParts)), int64(stacks[0].arrays[0].width()))
}

func alike(a, b *array) bool {
	first, _ := a.image()
	second, _ := b.image()
	return slices.Equal(a.dims[1:], b.dims[1:]) && a.isText() == b.isText() && first == second
}
