package report

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/hybridnet-go/lab/hybridnet/viz"
	"github.com/hybridnet-go/lab/internal/jupyter/process"
	"github.com/hybridnet-go/lab/internal/jupyter/setup"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/model/runs"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Provenance is how a report's results were made.
type Provenance struct {
	Notebook   string // its name
	Parameters []string
	Setup      *setup.Setup
	Time       time.Time
	Runs       []model.Summary // a stage each
}

// Blocks returns the section that a report ends with.
func (p Provenance) Blocks(ctx context.Context) []Block {
	t := &viz.Table{Rows: [][]string{
		{"Notebook", strings.Join(append([]string{p.Notebook}, p.Parameters...), ", ")},
		{"Run on", p.Time.Format("2006-01-02 15:04 MST") + ", " + runtime.GOOS + "/" + runtime.GOARCH},
		{"hybridnet", p.revision(ctx)},
		{"Versions", p.versions()},
	}}
	t.Header, t.Rows = t.Rows[0], t.Rows[1:]
	t.Notes = []string{"The notebook used no run from a store."}
	if len(p.Runs) > 0 {
		data, names := p.data()
		t.More = []*viz.Table{p.runs(names), data}
		t.Notes = []string{"Each stage counts as a run, and has the device that trained it, whether now or earlier. " +
			"A digest is a SHA-256 hash of the data, as in the runs' keys. " +
			"A model read from a file or fitted outside the store is not listed."}
	}
	return []Block{
		{Markdown: "## How these results were made"}, {HTML: t.HTML(), LaTeX: t.LaTeX(), Markdown: t.Markdown()},
	}
}

// revision names the source that the cells were built from.
func (p Provenance) revision(ctx context.Context) string {
	if version := p.Setup.Version(); version != "" {
		return "version " + version
	}
	git := func(args ...string) (string, error) {
		return process.Output(process.Command(ctx,
			append([]string{"git", "--no-optional-locks", "-C", p.Setup.Module}, args...)...))
	}
	commit, err := git("log", "-1", "--format=%h of %cs", "--abbrev=12", "--", ".")
	if err != nil || commit == "" {
		return "of an unknown revision: git does not know its folder"
	}
	if changes, err := git("status", "--porcelain", "--", "*.go", "*.s", "*.ptx", "go.mod"); err != nil ||
		changes != "" {
		commit += ", with changes that are not committed"
	}
	return "commit " + commit
}

func (p Provenance) versions() string {
	list := []string{p.Setup.Go.Version, "GoNB " + setup.GoNB.Version}
	text, _ := os.ReadFile(filepath.Join(p.Setup.Module, "go.mod")) // cells have just been built with it
	if module, err := modfile.ParseLax("go.mod", text, nil); err == nil {
		for _, r := range module.Require {
			if name, ok := strings.CutPrefix(r.Mod.Path, "gonum.org/v1/"); ok {
				list = append(list, name+" "+r.Mod.Version)
			}
		}
	}
	var results []uint64
	for _, r := range p.Runs {
		results = append(results, uint64(r.Results))
	}
	if results != nil {
		list = append(list, "results version "+spans(results))
	}
	return strings.Join(list, ", ")
}

// data lists each content once, and returns what it is called, by digest.
func (p Provenance) data() (*viz.Table, map[string]string) {
	t := &viz.Table{Header: []string{"data", "digest"}}
	names, uses := map[string]string{}, map[string]int{}
	for _, r := range p.Runs {
		if names[r.Digest] == "" {
			name := r.Data
			uses[name]++
			if uses[name] > 1 { // such as one file, read with other settings
				name = fmt.Sprintf("%s (%d)", name, uses[name])
			}
			names[r.Digest], t.Rows = name, append(t.Rows, []string{name, r.Digest})
		}
	}
	return t, names
}

// runs has one row for those of one name or one kind of net, so that a search is not a hundred.
func (p Provenance) runs(data map[string]string) *viz.Table {
	type group struct{ label, data, device string }
	var order []group
	seeds, splits := map[group][]uint64{}, map[group][]uint64{}
	for _, r := range p.Runs {
		g := group{r.Name, data[r.Digest], r.Device}
		if run, ok := runs.Summarised(r); ok && g.label == "" {
			g.label = describe.Layers(run)
		}
		if seeds[g] == nil {
			order = append(order, g)
		}
		seeds[g], splits[g] = append(seeds[g], r.Seed), append(splits[g], r.SplitSeed)
	}
	t := &viz.Table{Header: []string{"model", "runs", "data", "seeds", "split seeds", "device"}}
	for _, g := range order {
		t.Rows = append(t.Rows, []string{
			cmp.Or(g.label, "with your own code"), describe.Count(len(seeds[g])), g.data, spans(seeds[g]),
			spans(splits[g]), g.device,
		})
	}
	return t
}

// spans writes a set of numbers as "0–4, 7".
func spans(numbers []uint64) string {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	var list []string
	for i := 0; i < len(numbers); i++ {
		first := i
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		list = append(list, strconv.FormatUint(numbers[first], 10))
		if i > first {
			list[len(list)-1] += "–" + strconv.FormatUint(numbers[i], 10)
		}
	}
	return strings.Join(list, ", ")
}
