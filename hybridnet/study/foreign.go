package study

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// SaveSplits writes a CSV file in a folder for each split that the runs have, as [datasets.Data.Save] does.
// Another tool can then train on each, and [Results.Include] brings its scores in.
func (r *Results) SaveSplits(ctx context.Context, folder string) error {
	if r.Err != nil {
		return r.Err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return fmt.Errorf("study: %w", err)
	}
	written := map[string]bool{}
	for _, row := range r.Rows {
		src, name, err := row.split()
		if err != nil || written[name] {
			continue // a run whose data is not valid has failed, and says why
		}
		d, err := datasets.Load(ctx, src)
		if err == nil {
			err = d.Save(filepath.Join(folder, name))
		}
		if err != nil {
			return err
		}
		written[name] = true
	}
	return nil
}

var notInFileName = regexp.MustCompile(`[^\pL\pN]+`)

// split returns a run's data, and a name for its file that no other split has.
func (row Row) split() (src datasets.Source, name string, err error) {
	resolved, err := row.Run.Resolve()
	if err != nil {
		return nil, "", err
	}
	spec, err := sources.SpecOf(resolved.Data)
	split := fmt.Sprint(spec.Digest, spec.Ties, spec.Test, spec.Validation, spec.Seed, spec.Folds, spec.Fold,
		spec.PerClass, spec.SubsetSeed)
	stem := notInFileName.ReplaceAllString(strings.TrimSuffix(spec.Name, filepath.Ext(spec.Name)), "-")
	return resolved.Data, fmt.Sprintf("%.40s-%d-%.4x.csv", stem, spec.Seed, sha256.Sum256([]byte(split))), err
}

// Include returns the results with one more value of a setting, such as "method", whose runs are another tool's.
// The folder has that tool's predictions for each file of [Results.SaveSplits], under the same name,
// as [hybridnet.ReadPredictions] takes them.
func (r *Results) Include(ctx context.Context, setting, label, folder string) *Results {
	if none := r.unknown(setting); none != nil {
		return none
	}
	all := r.with(slices.Clone(r.Rows))
	all.Settings = slices.Clone(r.Settings)
	own := &all.Settings[slices.IndexFunc(all.Settings, named(setting))]
	if own.Choices == nil || slices.Contains(own.Choices, label) {
		return r.failed("%q must be a Choice that lacks %q, to include that", setting, label)
	}
	own.Choices = append(slices.Clone(own.Choices), label)

	trials := slices.MaxFunc(r.Rows, func(a, b Row) int { return a.Trial - b.Trial }).Trial
	models, taken := map[string]*hybridnet.Model{}, map[string]bool{}
	for _, row := range r.By(setting)[0].Rows {
		src, name, err := row.split()
		if err == nil && models[name] == nil {
			models[name], err = hybridnet.ReadPredictions(ctx, src, filepath.Join(folder, name))
		}
		if err != nil {
			return r.failed("including %s: %w", label, err)
		}
		m := models[name]
		m.Run.Name = label
		values := r.sharedValues(row, setting)
		values[setting] = Value{Label: label, Number: math.NaN()}
		other := Row{
			Trial: trials + row.Trial, Repeat: row.Repeat, Fold: row.Fold, Values: values, Run: m.Run,
			State: Done, Model: m, Score: Validation(r.Objective).Of(m),
		}
		if place := fmt.Sprint(other.labels(all.Settings), row.Repeat, row.Fold); !taken[place] {
			all.Rows, taken[place] = append(all.Rows, other), true
		}
	}
	return all
}

// sharedValues returns a row's values without those that only some of a setting's values lead to.
func (r *Results) sharedValues(row Row, setting string) map[string]Value {
	values := maps.Clone(row.Values)
	maps.DeleteFunc(values, func(name string, _ Value) bool {
		return name != setting && slices.ContainsFunc(r.Rows, func(other Row) bool { return other.Values[name].Label == "" })
	})
	return values
}
