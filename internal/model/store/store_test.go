package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func content(t *testing.T, path string) string {
	t.Helper()
	b, err := os.ReadFile(path)
	must(t, err)
	return string(b)
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, e := range entries {
		got = append(got, strings.TrimSuffix(e.Name(), extension))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s has %q, want %q", filepath.Base(dir), got, want)
	}
}

func TestOnePublisherWins(t *testing.T) {
	s, errs := Store(filepath.Join(t.TempDir(), "new")), make([]error, 8)
	must(t, s.SaveCheckpoint("key", text("unfinished")))
	var writing, all sync.WaitGroup
	writing.Add(len(errs))
	for i := range errs {
		all.Go(func() {
			errs[i] = s.Publish("key", func(w io.Writer) error {
				writing.Done()
				writing.Wait() // none finishes before all have begun
				return text(fmt.Sprint(i))(w)
			})
		})
	}
	all.Wait()
	winner := content(t, s.Model("key"))
	for i, err := range errs {
		if won := fmt.Sprint(i) == winner; won && err != nil || !won && !errors.Is(err, fs.ErrExist) {
			t.Errorf("writer %d got %v, and the file is writer %s's", i, err, winner)
		}
	}
	wantFiles(t, filepath.Dir(s.Model("key")), "key")
	wantFiles(t, filepath.Dir(s.Checkpoint("key")))
	wantFiles(t, string(s), ".gitignore", "checkpoints", "models")
}

func TestFailedWriteChangesNothing(t *testing.T) {
	s, full := Store(t.TempDir()), errors.New("disk full")
	failing := func(w io.Writer) error { return errors.Join(text("half")(w), full) }
	must(t, s.SaveCheckpoint("key", text("old")))
	must(t, s.SaveCheckpoint("key", text("new")))
	if a, b := s.SaveCheckpoint("key", failing), s.Publish("key", failing); !errors.Is(a, full) || !errors.Is(b, full) {
		t.Errorf("got %v and %v", a, b)
	}
	if got := content(t, s.Checkpoint("key")); got != "new" {
		t.Errorf("the checkpoint is %q", got)
	}
	wantFiles(t, filepath.Dir(s.Checkpoint("key")), "key")
	wantFiles(t, filepath.Dir(s.Model("key")))
	wantFiles(t, string(s), "checkpoints", "models") // a folder of the user's gets no .gitignore
}

func TestSetAsideKeepsTheFileAndFreesTheKey(t *testing.T) {
	s := Store(t.TempDir())
	for _, version := range []string{"first", "second"} {
		must(t, s.Publish("key", text(version)))
		aside, err := s.SetAside(s.Model("key"))
		must(t, err)
		if got := content(t, aside); got != version {
			t.Errorf("%q was set aside, want %q", got, version)
		}
	}
}

func TestTidy(t *testing.T) {
	s := Store(t.TempDir())
	for name, hours := range map[string]time.Duration{
		"models/ancient" + extension: 1000, "models/.partial-dead": 2, "models/.partial-live": 0,
		"checkpoints/live" + extension: 0, "checkpoints/old" + extension: 2, "checkpoints/older" + extension: 3,
		"checkpoints/oldest" + extension: 4, "checkpoints/.partial-dead": 2, "checkpoints/notes.txt": 1000,
	} {
		path, when := filepath.Join(string(s), name), time.Now().Add(-hours*time.Hour)
		must(t, errors.Join(s.prepare(path), os.WriteFile(path, make([]byte, 10), 0o666), os.Chtimes(path, when, when)))
	}
	s.tidy(20)
	wantFiles(t, filepath.Join(string(s), "models"), ".partial-live", "ancient")
	wantFiles(t, filepath.Join(string(s), "checkpoints"), "live", "notes.txt", "old", "older")
}
