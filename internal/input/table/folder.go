package table

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// A folder has a folder of images for each class, or first one for each part. Images
// that lie in it directly have no class, and can only be predicted.

var imageExtensions = []string{".png", ".jpg", ".jpeg", ".gif", ".bmp"}

func isFolder(in *input) bool { return in.raw == nil }

// Files lists the regular files in a folder and those under it, in order, with slashes.
// It follows links, as deep as a folder of images goes, and passes over what is hidden.
func Files(folder string) (files []string, err error) {
	const deepest = 6
	var walk func(relative string, above []fs.FileInfo) error
	walk = func(relative string, above []fs.FileInfo) error {
		entries, err := os.ReadDir(filepath.Join(folder, relative))
		for i := 0; i < len(entries) && err == nil; i++ {
			name := relative + entries[i].Name()
			if strings.HasPrefix(entries[i].Name(), ".") || entries[i].Name() == "__MACOSX" {
				continue
			}
			var info fs.FileInfo
			info, err = os.Stat(filepath.Join(folder, name))
			switch {
			case err != nil:
			case info.Mode().IsRegular():
				files = append(files, name)
			case !info.IsDir() || slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			case len(above) > deepest:
				err = fmt.Errorf("it has folders more than %d deep, such as %s; "+
					"name the one that has a folder for each class", deepest, name)
			default:
				err = walk(name+"/", append(above, info))
			}
		}
		return err
	}
	root, err := os.Stat(folder)
	if err == nil {
		err = walk("", []fs.FileInfo{root})
	}
	return files, err
}

// IsData reports whether a folder's file is read by some format.
func IsData(name string) bool {
	return isImage(name) || isCIFARMember(name) || svhnFile.MatchString(path.Base(name))
}

// has reports whether a folder has a file with a matching name.
func (in *input) has(name *regexp.Regexp) bool {
	return slices.ContainsFunc(in.files, func(file string) bool { return name.MatchString(path.Base(file)) })
}

// eachFile reads the wanted files of a folder, which must lie together.
func (in *input) eachFile(wanted func(name string) bool, read func(name string, file *input) error) error {
	names := slices.DeleteFunc(slices.Clone(in.files), func(name string) bool { return !wanted(name) })
	for _, name := range names {
		if path.Dir(name) != path.Dir(names[0]) {
			return fmt.Errorf("it has more than one set, as %s and %s; name the folder of one", names[0], name)
		}
	}
	for _, name := range names {
		file, err := openInput(in.ctx, Options{File: data.File{Path: filepath.Join(in.Path, name)}})
		if err == nil {
			err = read(name, file)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func isImage(name string) bool {
	return slices.Contains(imageExtensions, strings.ToLower(filepath.Ext(name)))
}

func readFolder(t *Table) error {
	if !isFolder(t.in) {
		return errors.New(`File.Format is "images", but it is not a folder`)
	}
	files := t.in.files
	others := slices.DeleteFunc(slices.Clone(files), isImage)
	files = slices.DeleteFunc(files, func(name string) bool { return !isImage(name) })
	if len(files) == 0 {
		return fmt.Errorf("it is a folder with no images (%s); name a file, or a folder that has a folder of images "+
			"for each class", strings.Join(imageExtensions, " "))
	}
	if len(others) > 0 {
		t.note("files that are not %s images are passed over: %d, such as %s",
			strings.Join(imageExtensions, " "), len(others), others[0])
	}
	if err := t.name([]string{"file", "class"}); err != nil {
		return err
	}
	for _, c := range t.Columns {
		c.Mode, c.Declared = Words, true
	}
	t.Format, t.Targets, t.Names = "a folder of images", t.Columns[1:], files
	if err := t.begin(int64(len(files))); err != nil {
		return err
	}
	outsideParts := func(name string) bool {
		top, rest, _ := strings.Cut(name, "/")
		_, named := PartNamed(top)
		return !named || rest == ""
	}
	if !slices.ContainsFunc(files, outsideParts) {
		t.Parts = make([]data.Part, len(files))
	}
	for row, name := range files {
		t.Columns[0].put(row, []byte(name))
		if t.Parts != nil {
			var top string
			top, name, _ = strings.Cut(name, "/")
			t.Parts[row], _ = PartNamed(top)
		}
		class, _, classed := strings.Cut(name, "/")
		if !classed {
			class = ""
		}
		t.Columns[1].put(row, []byte(class))
	}
	return t.readImages(files)
}
