// Package inventory lists, removes, packs and unpacks the runs of a store.
package inventory

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/model/runs"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// The states of an entry.
const (
	Finished   = "finished"
	Diverged   = "diverged"
	Paused     = "paused"     // by a search
	Unfinished = "unfinished" // under way, or cut short
	Damaged    = "damaged"
	Unreadable = "unreadable" // but perhaps sound
)

// An Entry is all that a store holds under one key.
type Entry struct {
	Key        string    `json:"key"`
	State      string    `json:"state"`
	Label      string    `json:"label"` // its name, or its layers and what sets it apart from others with those
	Data       string    `json:"data,omitempty"`
	Parent     string    `json:"parent,omitempty"`
	Done       int       `json:"epochs_done"`
	Epochs     int       `json:"epochs"`
	Watch      string    `json:"metric,omitempty"`
	Validation Scores    `json:"validation"`
	Test       Scores    `json:"test"`
	Device     string    `json:"device,omitempty"`
	Seconds    float64   `json:"seconds"`
	Bytes      int64     `json:"bytes"`
	Written    time.Time `json:"written"`
	Landmarks  bool      `json:"landmarks,omitempty"`
	Outdated   bool      `json:"outdated,omitempty"`

	Summary model.Summary `json:"-"` // zero if it is damaged or unreadable

	files []store.File // the one that it was read from comes first
}

// List returns a store's entries, the oldest first. It reads only headers.
func List(s store.Store) ([]*Entry, error) {
	files, err := s.Files(store.Models, store.Pauses, store.Checkpoints, store.Damaged)
	if err != nil {
		return nil, err
	}
	entries, byKey := []*Entry{}, map[string]*Entry{}
	for _, f := range files {
		e := read(f)
		if e == nil {
			continue
		}
		if first := byKey[f.Key]; first != nil {
			first.merge(e)
			continue
		}
		byKey[f.Key], entries = e, append(entries, e)
	}
	slices.SortStableFunc(entries, func(a, b *Entry) int { return a.Written.Compare(b.Written) })
	label(entries)
	return entries, nil
}

// read returns nil for a file that has just gone, as a checkpoint does when its run ends.
func read(f store.File) *Entry {
	e := &Entry{Key: f.Key, Bytes: f.Size, Written: f.Time, files: []store.File{f}}
	if f.Folder == store.Damaged {
		e.State, e.Label = Damaged, "set aside as "+f.Path
		return e
	}
	s, err := model.Summarise(f.Path, runs.Decoder())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		e.State, e.Label = Unreadable, err.Error()
		if errors.Is(err, hybridnet.ErrDamaged) {
			e.State = Damaged
		}
		return e
	case f.Folder == store.Pauses:
		e.State = Paused
	case f.Folder == store.Checkpoints:
		e.State = Unfinished
	case s.Stop == string(hybridnet.Diverged):
		e.State = Diverged
	default:
		e.State = Finished
	}
	e.Label, e.Data, e.Parent, e.Device, e.Summary = s.Name, s.Data, s.Parent, s.Device, s
	e.Done, e.Epochs, e.Seconds, e.Landmarks, e.Outdated = s.Done, s.Epochs, s.Time.Seconds(), s.Landmarks, s.Outdated
	e.Watch, e.Validation, e.Test = s.Watch, s.Validation, s.Test
	return e
}

// Scores are by the names of their metrics.
type Scores map[string]float64

// Of returns a score, and whether it is there and finite.
func (s Scores) Of(metric string) (float64, bool) {
	x, ok := s[metric]
	return x, ok && !math.IsNaN(x) && !math.IsInf(x, 0)
}

// MarshalJSON writes null where Go has NaN.
func (s Scores) MarshalJSON() ([]byte, error) {
	if s == nil {
		return json.Marshal(nil)
	}
	values := map[string]any{}
	for metric := range s {
		values[metric] = nil
		if x, ok := s.Of(metric); ok {
			values[metric] = x
		}
	}
	return json.Marshal(values)
}

// merge adds a further file of e's key. A paused run that has gone on is under way.
func (e *Entry) merge(other *Entry) {
	if e.State == Paused && other.Done > e.Done {
		*e, *other = *other, *e
	}
	e.Bytes, e.files, e.Landmarks = e.Bytes+other.Bytes, append(e.files, other.files...), e.Landmarks || other.Landmarks
}

// label tells unnamed runs from those with the same layers and data. Comparing
// all of a store's runs would put nearly every setting in every label.
func label(entries []*Entry) {
	groups := map[[2]string][]*Entry{}
	for _, e := range entries {
		if r, ok := runs.Summarised(e.Summary); ok && e.Label == "" {
			group := [2]string{describe.Layers(r), e.Data}
			groups[group] = append(groups[group], e)
		}
		e.Label = cmp.Or(e.Label, "(a run that this program cannot rebuild, such as one with your own code)")
	}
	for group, members := range groups {
		alike := make([]hybridnet.Run, len(members))
		for i, e := range members {
			alike[i], _ = runs.Summarised(e.Summary)
		}
		for i, differences := range describe.Labels(alike) {
			// The layers stand among the differences if the runs divide them into stages differently.
			parts := slices.DeleteFunc(strings.Split(differences, ", "),
				func(part string) bool { return part == group[0] })
			members[i].Label = strings.Join(parts, ", ")
			if !strings.HasPrefix(members[i].Label, group[0]) {
				members[i].Label = strings.TrimSuffix(group[0]+": "+members[i].Label, ": ")
			}
		}
	}
}

// Print writes entries as a table.
func Print(w io.Writer, entries []*Entry, now time.Time) error {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(t, "key\tstate\tepochs\tvalidation\tsize\twritten\tdata\trun")
	for _, e := range entries {
		state, epochs, validation := e.State, "", ""
		if e.Outdated {
			state += ", outdated"
		}
		if e.Epochs > 0 {
			epochs = fmt.Sprintf("%d/%d", e.Done, e.Epochs)
		}
		if x, ok := e.Validation.Of(e.Watch); ok {
			validation = describe.Score(x) + " " + e.Watch
		}
		fmt.Fprintf(t, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", e.short(), state, epochs, validation, size(e.Bytes),
			age(e.Written, now), describe.Line(e.Data), describe.Line(e.Label))
	}
	return t.Flush()
}

func (e *Entry) short() string { return e.Key[:min(len(e.Key), 12)] }

// Total says how many entries there are in each state, and their size.
func Total(entries []*Entry) string {
	var bytes int64
	count := map[string]int{}
	for _, e := range entries {
		bytes += e.Bytes
		count[e.State]++
	}
	var parts []string
	for _, state := range []string{Finished, Diverged, Paused, Unfinished, Damaged, Unreadable} {
		if count[state] > 0 {
			parts = append(parts, fmt.Sprint(count[state], " ", state))
		}
	}
	if parts == nil {
		return "no runs"
	}
	return fmt.Sprintf("%s (%s), %s", describe.Plural(len(entries), "run"), strings.Join(parts, ", "), size(bytes))
}

func size(bytes int64) string {
	x, units := float64(bytes), []string{"B", "kB", "MB", "GB", "TB"}
	for ; x >= 999.5 && len(units) > 1; x /= 1000 {
		units = units[1:]
	}
	return fmt.Sprintf("%.3g %s", x, units[0])
}

func age(then, now time.Time) string {
	if d := now.Sub(then); d < 24*time.Hour {
		return describe.Duration(max(d, time.Second).Round(time.Second)) + " ago"
	}
	return then.Format(time.DateOnly)
}
