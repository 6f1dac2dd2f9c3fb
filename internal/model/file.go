package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"

	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/model/store"
)

// formatVersion is that of the files written. All earlier ones must stay readable.
const formatVersion = 2

// The entries of a file's metadata.
const (
	formatEntry     = "hybridnet_format"
	modelEntry      = "model"
	checkpointEntry = "checkpoint"
	warningEntry    = "warning" // that the file holds training rows
)

// Save writes m to a file that a user has named. The last stage gets the given name.
func (m *Model) Save(path, name string) error {
	if err := m.Unstorable(); err != nil {
		return err
	}
	target, plain, err := store.Destination(path)
	if err != nil {
		return err
	}
	folder := ""
	if plain {
		folder = filepath.Dir(target)
	}
	return store.Replace(path, func(w io.Writer) error { return m.Write(w, folder, name) })
}

// Write writes the file that m is to have in a folder, which is empty if it is not known.
func (m *Model) Write(w io.Writer, folder, name string) (err error) {
	tensors := safetensors.Map{}
	for name := range m.shapes {
		if tensors[name], err = m.tensors(name); err != nil {
			return err
		}
	}
	r := m.record.portable(folder)
	r.name(m.Run)
	r.last().Name = name
	entries := map[string]any{}
	if warning := m.Warning(); warning != "" {
		entries[warningEntry] = warning
	}
	return r.write(w, entries, tensors)
}

// write writes a file of r, with any other entries in its metadata as JSON.
func (r record) write(w io.Writer, entries map[string]any, tensors safetensors.Map) error {
	entries[modelEntry] = r.portable("") // for a checkpoint, whose paths are never followed
	r.putGiven(tensors, "")
	metadata := map[string]string{formatEntry: strconv.Itoa(formatVersion)}
	for name, entry := range entries {
		text, err := json.Marshal(entry)
		if err != nil {
			return err
		}
		metadata[name] = string(text)
	}
	return safetensors.Write(w, metadata, tensors)
}

// name gives the stages and members of r, which nothing else may share, the names that they have in a run.
func (r record) name(run *Run) {
	for i, stage := range run.Stages() {
		r.Stages[i].Name = stage.Name
	}
	for i, member := range run.Members {
		r.Members[i].name(member)
	}
}

// putGiven adds the user's matrices that r and its members name.
func (r record) putGiven(to safetensors.Map, prefix string) {
	for name, t := range r.refs.Given() {
		to[prefix+name] = t
	}
	for i, member := range r.Members {
		member.putGiven(to, prefix+memberPrefix(i))
	}
}

// Load reads a finished model, with all its tensors.
func Load(path string, decoder Decoder) (*Model, error) {
	m, header, err := readWhole(path, decoder)
	if err != nil {
		return nil, err
	}
	if header.Metadata[checkpointEntry] != "" {
		return nil, fmt.Errorf("%s is the checkpoint of an unfinished run; fit the run again to finish it", path)
	}
	return m, nil
}

// Read returns the model of a file's content, as if the file lay in folder.
func Read(content []byte, folder string, decoder Decoder) (*Model, error) {
	file := bytes.NewReader(content)
	h, err := safetensors.ReadHeader(file, file.Size())
	if err != nil {
		return nil, err
	}
	return modelOf(h, folder, decoder, func(name string) (safetensors.Tensor, error) { return h.Read(file, name) })
}

// readWhole returns a file's model, with all the file's tensors in memory.
func readWhole(path string, decoder Decoder) (m *Model, header *safetensors.Header, err error) {
	err = withFile(path, func(f *os.File, h *safetensors.Header) error {
		tensors, err := h.ReadAll(f)
		if err != nil {
			return err
		}
		header = h
		m, err = modelOf(h, folderOf(path), decoder, safetensors.Map(tensors).Get)
		return err
	})
	return m, header, err
}

// readLazily checks a file and returns its model, which reads tensors when they are wanted.
func readLazily(path string, decoder Decoder) (m *Model, err error) {
	err = withFile(path, func(f *os.File, h *safetensors.Header) error {
		if err := h.Verify(f); err != nil {
			return err
		}
		m, err = modelOf(h, folderOf(path), decoder, tensorsIn(path, h))
		return err
	})
	return m, err
}

// tensorsIn opens a file for each of its tensors, for as long as it has the given header.
func tensorsIn(path string, first *safetensors.Header) safetensors.Source {
	return func(name string) (t safetensors.Tensor, err error) {
		err = withFile(path, func(f *os.File, h *safetensors.Header) (err error) {
			if !maps.Equal(h.Metadata, first.Metadata) {
				return errors.New("replaced since the model was read; fit the run again")
			}
			t, err = h.Read(f, name)
			return err
		})
		return t, err
	}
}

// folderOf returns the folder in which a file really lies.
func folderOf(path string) string {
	physical, _ := store.Physical(path) // it may have been removed since it was opened
	return filepath.Dir(cmp.Or(physical, path))
}

// withFile opens a model file, and puts its path in any error.
func withFile(path string, use func(*os.File, *safetensors.Header) error) error {
	return store.Read(path, func(f *os.File) error { return withHeader(f, use) })
}

func withHeader(f *os.File, use func(*os.File, *safetensors.Header) error) error {
	path := f.Name()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return fmt.Errorf("%s is a folder; name a model's file", path)
	}
	h, err := safetensors.ReadHeader(f, info.Size())
	if err == nil {
		err = use(f, h)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func recordOf(h *safetensors.Header, tensors safetensors.Source) (record, error) {
	r := record{refs: NewRefs(tensors)}
	version, err := strconv.Atoi(h.Metadata[formatEntry])
	if err != nil {
		return r, safetensors.ErrForeign
	}
	if version > formatVersion {
		return r, fmt.Errorf("its format is version %d and this library reads up to %d; update the library", version,
			formatVersion)
	}
	if err := json.Unmarshal([]byte(h.Metadata[modelEntry]), &r); err != nil {
		return r, fmt.Errorf("%w: %w", safetensors.ErrDamaged, err)
	}
	return r, nil
}

// modelOf returns the model of a file that lies in folder.
func modelOf(h *safetensors.Header, folder string, decoder Decoder, tensors safetensors.Source) (*Model, error) {
	r, err := recordOf(h, tensors)
	if err != nil {
		return nil, err
	}
	m, err := r.found(folder).open(decoder, tensors)
	_, unknown := errors.AsType[canon.UnknownLabel](err)
	if unknown || errors.Is(err, errEdited) {
		return nil, fmt.Errorf("%w; call hybridnet.Register with the code that trained it", err)
	}
	if err != nil {
		// The checksums held, so this is what some program wrote.
		return nil, fmt.Errorf("this version of the library cannot use it, though a newer one may: %w", err)
	}
	for name, want := range m.shapes {
		got, ok := h.Shape(name)
		want.Rows = cmp.Or(want.Rows, max(got.Rows, 1)) // no rows means any number
		if !ok || got != want {
			return nil, fmt.Errorf("%w: %s is missing or does not fit the model", safetensors.ErrDamaged, name)
		}
	}
	return m, nil
}
