package inventory

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// packed is the form of a pack's names. Unzipped beside a notebook, they make its default store.
var packed = regexp.MustCompile(`^\.hybridnet/(models|paused|checkpoints)/([0-9a-f]{32})\.safetensors$`)

// Find returns the entries of the given keys that their stores have.
func Find(keys map[store.Store][]string) (found []*Entry, err error) {
	seen := map[string]bool{}
	for _, s := range slices.Sorted(maps.Keys(keys)) {
		entries, err := List(s)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if !seen[e.Key] && slices.Contains(keys[s], e.Key) {
				seen[e.Key], found = true, append(found, e)
			}
		}
	}
	return found, nil
}

// Pack writes the entries to a zip file. Of a run that has ended it takes only the model.
func Pack(path string, entries []*Entry) error {
	return store.Replace(path, func(w io.Writer) error {
		z := zip.NewWriter(w)
		for _, e := range entries {
			for _, f := range e.files {
				if err := addTo(z, f); err != nil {
					return errors.New(f.Path + ": " + err.Error()) // not wrapped, or Replace would drop the path
				}
				if f.Folder == store.Models {
					break
				}
			}
		}
		return z.Close()
	})
}

func addTo(z *zip.Writer, f store.File) error {
	var content []byte
	err := store.Read(f.Path, func(file *os.File) (err error) {
		content, err = io.ReadAll(file)
		return err
	})
	if err == nil {
		err = verify(content)
	}
	if err != nil {
		return err
	}
	// Weights do not compress.
	w, err := z.CreateHeader(&zip.FileHeader{
		Name: ".hybridnet/" + f.Folder + "/" + filepath.Base(f.Path), Method: zip.Store, Modified: f.Time,
	})
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

func verify(content []byte) error {
	r := bytes.NewReader(content)
	h, err := safetensors.ReadHeader(r, r.Size())
	if err != nil {
		return err
	}
	return h.Verify(r)
}

// Disclosure says what of their data the entries give away.
func Disclosure(entries []*Entry) string {
	const always = "A model holds the labels of its validation and test rows, and the names, " +
		"levels and scales of its columns."
	var sets []string
	count := 0
	for _, e := range entries {
		if e.Landmarks {
			sets, count = append(sets, describe.Line(e.Data)), count+1
		}
	}
	if count == 0 {
		return always
	}
	slices.Sort(sets)
	return fmt.Sprintf("Warning: landmarks are training rows. With its %s, the pack holds rows of %s: "+
		"give it only to those who may see that data.\n%s",
		describe.Plural(count, "Nyström run"), strings.Join(slices.Compact(sets), ", "), always)
}

// Unpack adds a pack's runs to a store, and replaces nothing there. It returns
// how many it added, and how many the store had.
func Unpack(path string, s store.Store) (added, had int, err error) {
	z, err := zip.OpenReader(path)
	if err != nil {
		return 0, 0, fmt.Errorf("cannot read %s (%w): name a whole file that `hybridnet runs pack` wrote", path, err)
	}
	defer z.Close()
	files := slices.DeleteFunc(z.File, func(f *zip.File) bool { return f.Mode().IsDir() })
	for _, f := range files {
		if !packed.MatchString(f.Name) {
			return 0, 0, fmt.Errorf("%s is not a pack of runs, since it holds %q: "+
				"name a file that `hybridnet runs pack` wrote", path, f.Name)
		}
	}
	isNew := map[string]bool{}
	for _, f := range files {
		name := packed.FindStringSubmatch(f.Name)
		err := take(s, name[1], name[2], f)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return 0, 0, fmt.Errorf("%s: %s: %w; the runs before it were unpacked", path, f.Name, err)
		}
		isNew[name[2]] = isNew[name[2]] || err == nil
	}
	for _, is := range isNew {
		if is {
			added++
		}
	}
	return added, len(isNew) - added, nil
}

func take(s store.Store, folder, key string, f *zip.File) error {
	if _, err := os.Lstat(s.Path(store.Models, key)); err == nil {
		return fs.ErrExist
	}
	r, err := f.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	content, err := io.ReadAll(r)
	if err == nil {
		err = verify(content)
	}
	if err != nil {
		return err
	}
	return s.Add(folder, key, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
