package hybridnet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"

	"github.com/hybridnet-go/lab/hybridnet/internal/notice"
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

// ErrDamaged is wrapped by the error for a model file that is cut short or altered.
var ErrDamaged = safetensors.ErrDamaged

type tensorMap map[string]safetensors.Tensor

func (m tensorMap) get(name string) (safetensors.Tensor, error) {
	t, ok := m[name]
	if !ok {
		return t, fmt.Errorf("%w: it has no %s", ErrDamaged, name)
	}
	return t, nil
}

// Save writes m to a safetensors file that needs nothing else: not the store,
// the earlier stages or the data. A file already at path is replaced only once
// the new one is complete. A link is followed, and a pipe is written into.
//
// The file names a [datasets.File] by the way there from its own folder, so the two can be moved together.
//
// A [Nystrom] layer's landmarks are training rows. The file of such a model says so under
// "warning" in its metadata, as [Model.Notes] do, and a program that imports package nb shows that as it saves.
func (m *Model) Save(path string) error {
	if err := m.check(); err != nil {
		return err
	}
	if err := m.save(path); err != nil {
		return fmt.Errorf("hybridnet: saving %s: %w", path, err)
	}
	if warning := heldRows(m.core.layers); warning != "" {
		notice.Give(fmt.Sprintf("Saved %s. %s", path, warning))
	}
	return nil
}

func (m *Model) save(path string) error {
	if err := m.core.refs.unstorable(); err != nil {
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
	return store.Replace(path, func(w io.Writer) error { return m.write(w, folder) })
}

// write writes the file that m is to have in a folder, which is empty if it is not known.
func (m *Model) write(w io.Writer, folder string) (err error) {
	tensors := tensorMap{}
	for name := range m.core.shapes() {
		tensors[name], err = m.core.tensors(name)
		if err != nil {
			return err
		}
	}
	r := m.core.portable(folder)
	for i, stage := range m.core.run.Stages() {
		r.Stages[i].Name = stage.Name
	}
	r.last().Name = m.Run.Name
	entries := map[string]any{}
	if warning := heldRows(m.core.layers); warning != "" {
		entries[warningEntry] = warning
	}
	return r.write(w, entries, tensors)
}

// write writes a file of r, with any other entries in its metadata as JSON.
func (r record) write(w io.Writer, entries map[string]any, tensors tensorMap) error {
	entries[modelEntry] = r.portable("") // for a checkpoint, whose paths are never followed
	r.refs.addGiven(tensors)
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

// Load reads a model that Save wrote, or one of a store's files.
func Load(path string) (*Model, error) {
	m, header, err := readWhole(path)
	if err == nil && header.Metadata[checkpointEntry] != "" {
		err = fmt.Errorf("%s is the checkpoint of an unfinished run; fit the run again to finish it", path)
	}
	if err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	return m, nil
}

// readWhole returns a file's model, with all the file's tensors in memory.
func readWhole(path string) (m *Model, header *safetensors.Header, err error) {
	err = withFile(path, func(f *os.File, h *safetensors.Header) error {
		tensors, err := h.ReadAll(f)
		if err == nil {
			header = h
			m, err = modelOf(h, folderOf(path), tensorMap(tensors).get)
		}
		return err
	})
	return m, header, err
}

// readLazily checks a file and returns its model, which reads tensors when they are wanted.
func readLazily(path string) (m *Model, err error) {
	err = withFile(path, func(f *os.File, first *safetensors.Header) error {
		if err := first.Verify(f); err != nil {
			return err
		}
		m, err = modelOf(first, folderOf(path), func(name string) (t safetensors.Tensor, err error) {
			err = withFile(path, func(f *os.File, h *safetensors.Header) (err error) {
				if !maps.Equal(h.Metadata, first.Metadata) {
					return errors.New("replaced since the model was read; fit the run again")
				}
				t, err = h.Read(f, name)
				return err
			})
			return t, err
		})
		return err
	})
	return m, err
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

func recordOf(h *safetensors.Header, tensors tensorSource) (record, error) {
	r := record{refs: newRefs(tensors)}
	version, err := strconv.Atoi(h.Metadata[formatEntry])
	if err != nil {
		return r, safetensors.ErrForeign
	}
	if version > formatVersion {
		return r, fmt.Errorf("its format is version %d and this library reads up to %d; update the library", version,
			formatVersion)
	}
	if err := json.Unmarshal([]byte(h.Metadata[modelEntry]), &r); err != nil {
		return r, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return r, nil
}

// modelOf returns the model of a file that lies in folder.
func modelOf(h *safetensors.Header, folder string, tensors tensorSource) (*Model, error) {
	r, err := recordOf(h, tensors)
	if err != nil {
		return nil, err
	}
	m, err := r.found(folder).model(tensors)
	if _, unknown := errors.AsType[canon.UnknownLabel](err); unknown || errors.Is(err, errEdited) {
		return nil, fmt.Errorf("%w; call hybridnet.Register with the code that trained it", err)
	} else if err != nil {
		// The checksums held, so this is what some program wrote.
		return nil, fmt.Errorf("this version of the library cannot use it, though a newer one may: %w", err)
	}
	for name, want := range m.core.shapes() {
		got, ok := h.Shape(name)
		want.Rows = cmp.Or(want.Rows, max(got.Rows, 1))
		if !ok || got != want {
			return nil, fmt.Errorf("%w: %s is missing or does not fit the model", ErrDamaged, name)
		}
	}
	return m, nil
}
