package hybridnet_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

func TestSavedModelNeedsNothingElse(t *testing.T) {
	eachTableRun(t, func(t *testing.T, r hn.Run) {
		r.Name = "γ \"saved\""
		f, x := hn.Fitter{Store: t.TempDir()}, rowsOf(t, r.Data).Test.X
		want := must(f.Fit(t.Context(), r))(t)
		got := reloaded(t, must(f.Fit(t.Context(), r))(t))
		check(t, os.RemoveAll(f.Store))

		wantSame(t, got, want)
		if !mat.Equal(must(got.Predict(x))(t), must(want.Predict(x))(t)) {
			t.Error("the predictions differ")
		}
		if a, b := []any{got.Run, got.Columns, got.Classes, got.Device, got.Notes}, []any{
			want.Run, want.Columns, want.Classes, want.Device, want.Notes,
		}; !reflect.DeepEqual(a, b) {
			t.Errorf("got %+v, want %+v", a, b)
		}
		wantSame(t, fit(t, got.Run), want)
		if got.Parent != nil {
			_, err := got.Parent.Predict(x)
			wantError(t, err, "no weights")
		}
	})
}

func TestSavedModelHasItsStagesPresentNames(t *testing.T) {
	f := hn.Fitter{Store: t.TempDir()}
	var m *hn.Model
	for _, name := range []string{"old", "new"} {
		m = must(f.Fit(t.Context(), with(small(), func(r *hn.Run) { r.Name = name }).Then()))(t)
	}
	if got := reloaded(t, m).Parent.Run.Name; got != m.Parent.Run.Name {
		t.Errorf("the parent is %q in the file and %q in the model", got, m.Parent.Run.Name)
	}
}

func TestLoadNoticesDamage(t *testing.T) {
	m, path := fit(t, hybrid()), filepath.Join(t.TempDir(), "model")
	for name, change := range damages {
		check(t, m.Save(path))
		damage(t, path, change)
		if _, err := hn.Load(path); !errors.Is(err, hn.ErrDamaged) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// These files have sound checksums, as another version's would.
func TestLoadExplainsWhatItCannotUse(t *testing.T) {
	type file struct {
		metadata map[string]string
		tensors  map[string]safetensors.Tensor
	}
	replace := func(from, to string) func(file) {
		return func(f file) { f.metadata["model"] = strings.ReplaceAll(f.metadata["model"], from, to) }
	}
	m, path := fit(t, hybrid()), filepath.Join(t.TempDir(), "model")
	for want, edit := range map[string]func(file){
		"update the library":   func(f file) { f.metadata["hybridnet_format"] = "999" },
		"another program":      func(f file) { delete(f.metadata, "hybridnet_format") },
		"layers.1.frequencies": func(f file) { delete(f.tensors, "layers.1.frequencies") },
		"layers.0.bias":        func(f file) { f.tensors["layers.0.bias"] = f.tensors["layers.2.bias"] },
		"does not fit":         replace(`"Features":20`, `"Features":1000000000`),
		"Wavelet":              replace(`"RFF"`, `"Wavelet"`),
		"Depth":                replace(`"Units"`, `"Depth"`),
		"no stages":            replace(`"stages"`, `"phases"`),
		"do not agree":         replace(`"best":`, `"best":9`),
	} {
		check(t, m.Save(path))
		damage(t, path, func(text []byte) []byte {
			r := bytes.NewReader(text)
			h := must(safetensors.ReadHeader(r, r.Size()))(t)
			f := file{h.Metadata, must(h.ReadAll(r))(t)}
			delete(f.metadata, "checksums")
			edit(f)
			var edited bytes.Buffer
			check(t, safetensors.Write(&edited, f.metadata, f.tensors))
			return edited.Bytes()
		})
		_, err := hn.Load(path)
		wantError(t, err, path, want)
	}
}

func TestBadPaths(t *testing.T) {
	dir := t.TempDir()
	missing := filepath.Join(dir, "no", "model")
	_, err := hn.Load(missing)
	for _, err := range []error{err, fit(t, small()).Save(missing)} {
		if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), missing) {
			t.Errorf("got %v", err)
		}
	}
	_, err = hn.Load(dir)
	wantError(t, err, "folder")
}
