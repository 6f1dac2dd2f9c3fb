package inventory

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(rate float64, net ...hybridnet.Layer) hybridnet.Run {
	return hybridnet.Run{
		Data: datasets.Titanic, Net: append(hybridnet.Net{}, net...), Trainer: hybridnet.SGD{Rate: rate}, Epochs: 3, Batch: 800,
	}
}

var (
	first  = run(0.1, hybridnet.Nystrom{Landmarks: 3})
	second = first.Continue(1)
	paused = run(0.2, hybridnet.Nystrom{Landmarks: 3})
)

// filled returns a store with a run in each state, and their keys by name.
func filled(t *testing.T) (store.Store, map[string]string) {
	s, keys := store.Store(t.TempDir()), map[string]string{"cut": strings.Repeat("c", 32)}
	for name, r := range map[string]hybridnet.Run{
		"first": first, "second": second, "paused": paused, "wild": run(1e30, hybridnet.Dense{Units: 2}), "begun": run(0.3),
	} {
		f := hybridnet.Fitter{Store: string(s)}
		if name == "paused" || name == "begun" {
			f.Pause = 2
		}
		m, err := f.Fit(t.Context(), r)
		if m == nil {
			t.Fatal(err)
		}
		keys[name] = m.Key
	}
	check(t, os.Remove(s.Paused(keys["begun"])))
	whole, err := os.ReadFile(s.Model(keys["first"]))
	check(t, errors.Join(err, os.WriteFile(s.Model(keys["cut"]), whole[:len(whole)/2], 0o600)))
	return s, keys
}

func list(t *testing.T, s store.Store) []*Entry {
	t.Helper()
	entries, err := List(s)
	check(t, err)
	return entries
}

func TestListAgreesWithTheFiles(t *testing.T) {
	s, keys := filled(t)
	entries := list(t, s)
	of := func(name string) *Entry {
		return entries[slices.IndexFunc(entries, func(e *Entry) bool { return e.Key == keys[name] })]
	}
	for name, want := range map[string]string{
		"first": Finished, "second": Finished, "paused": Paused, "wild": Diverged, "begun": Unfinished, "cut": Damaged,
	} {
		var bytes int64
		paths, _ := filepath.Glob(filepath.Join(string(s), "*", keys[name]+".*"))
		for _, path := range paths {
			info, err := os.Stat(path)
			check(t, err)
			bytes += info.Size()
		}
		if e := of(name); e.State != want || e.Bytes != bytes {
			t.Errorf("%s is %s with %d bytes, want %s with %d", name, e.State, e.Bytes, want, bytes)
		}
	}
	m, err := hybridnet.Load(s.Model(keys["first"]))
	check(t, err)
	if e := of("first"); len(e.Test) != 5 || e.Test["loss"] != m.Test.Loss ||
		e.Validation["accuracy"] != m.History[m.Best].Validation.Accuracy || of("second").Parent != m.Key {
		t.Errorf("the entry is %+v", e)
	}
	var table strings.Builder
	check(t, Print(&table, []*Entry{of("paused")}, time.Now()))
	for _, word := range []string{keys["paused"][:12], " 2/3 ", "Titanic", "rate 0.2"} {
		if !strings.Contains(table.String(), word) {
			t.Errorf("%q is not in\n%s", word, &table)
		}
	}
}

func TestOnlyWhatIsAskedIsRemoved(t *testing.T) {
	s, keys := filled(t)
	entries := list(t, s)
	twins := append(slices.Clone(entries), &Entry{Key: "ccccd"})
	for _, words := range [][]string{{""}, {"ccc"}, {"cccc"}, {"diverged", "finished"}, {keys["first"], "0123456789"}} {
		if going, err := Choose(twins, words); err == nil {
			t.Errorf("%q chose %d runs", words, len(going))
		}
	}
	going, err := Choose(entries, []string{"paused", "outdated", "damaged", keys["first"][:8], keys["first"]})
	check(t, errors.Join(err, Remove(going)))
	if orphans := Orphans(entries, going); !slices.Equal(orphans, []string{keys["second"][:12]}) {
		t.Errorf("the orphans are %q", orphans)
	}
	if total := Total(list(t, s)); !strings.HasPrefix(total, "3 runs (1 finished, 1 diverged, 1 unfinished)") {
		t.Errorf("left: %s", total)
	}
}

func TestAPackHasTheRunsThatWereLookedUp(t *testing.T) {
	s, keys := filled(t)
	dir := t.TempDir()
	trace, pack, theirs := filepath.Join(dir, "trace"), filepath.Join(dir, "pack.zip"), store.Store(filepath.Join(dir, "theirs"))
	check(t, os.WriteFile(trace, nil, 0o600))
	t.Setenv(store.TraceVariable, trace)
	for _, r := range []hybridnet.Run{second, paused, run(0.7)} {
		_, _ = hybridnet.Fitter{Store: string(s)}.Look(r)
	}
	traced, err := store.Traced(trace)
	check(t, err)
	entries, err := Find(traced)
	check(t, errors.Join(err, Pack(pack, entries)))
	if text := Disclosure(entries); !strings.Contains(text, "3 Nyström runs, the pack holds rows of Titanic") {
		t.Error(text)
	}
	if entries, _ := Choose(list(t, s), []string{Diverged}); strings.Contains(Disclosure(entries), "landmarks") {
		t.Error("a run without landmarks is warned of")
	}

	for _, want := range [][2]int{{3, 0}, {0, 3}} {
		if added, had, err := Unpack(pack, theirs); [2]int{added, had} != want || err != nil {
			t.Errorf("added %d and had %d, want %v (%v)", added, had, want, err)
		}
	}
	f := hybridnet.Fitter{Store: string(theirs)}
	if m, err := f.Look(second); err != nil || m.Key != keys["second"] {
		t.Errorf("the co-author's store gives %v", err)
	}
	if m, _ := f.Look(paused); len(m.History) != 2 {
		t.Errorf("the paused run has %d epochs", len(m.History))
	}
}

func TestUnpackRefusesOtherFiles(t *testing.T) {
	for name, words := range map[string]string{
		"../notes.txt": "not a pack",
		".hybridnet/models/" + strings.Repeat("a", 32) + ".safetensors": "damaged",
	} {
		var file bytes.Buffer
		z := zip.NewWriter(&file)
		_, err := z.Create(name)
		dir := t.TempDir()
		path := filepath.Join(dir, "pack.zip")
		check(t, errors.Join(err, z.Close(), os.WriteFile(path, file.Bytes(), 0o600)))
		_, _, err = Unpack(path, store.Store(filepath.Join(dir, "store")))
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), words) || len(left) != 1 {
			t.Errorf("%s gave %v, and left %v", name, err, left)
		}
	}
}

func TestNearestNamesTheDifference(t *testing.T) {
	s, keys := filled(t)
	entries := list(t, s)
	for want, edit := range map[string]func(*hybridnet.Run){
		"has epochs 3 where this has epochs 4": func(r *hybridnet.Run) { r.Epochs = 4 },
		"L2 0.5":                               func(r *hybridnet.Run) { r.L2, r.Name = 0.5, "named" },
		"has the same settings":                func(*hybridnet.Run) {},
	} {
		r, err := first.Edit(edit).Resolve()
		check(t, err)
		if got := Nearest(entries, r); !strings.Contains(got, keys["first"][:12]) || !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := Nearest(entries, run(0.1, hybridnet.RFF{})); got != "" {
		t.Errorf("with other layers: %q", got)
	}
}
