package viz

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Means tabulates a study, with a row for each group of r.By(), in that order: each measure's mean ± its
// standard deviation, and how many runs that is of. The default measures are the validation
// objective, the same score and the loss on the test rows, and the epochs and seconds of all the stages.
func Means(r *study.Results, measures ...study.Measure) *Table {
	if err := checkResults("Means", r); err != nil {
		return &Table{Err: err}
	}
	if err := checkMeasures("Means", r, measures); err != nil {
		return &Table{Err: err}
	}
	if len(measures) == 0 {
		measures = usualMeasures(r)
	}
	settings := varying(r)
	t := &Table{Title: studyTitle(r), Header: slices.Concat(settings, measureHeadings(measures), []string{"n"})}
	var all []study.Stat
	for _, group := range r.By() {
		row := valueCells(group.Rows[0], settings)
		for _, m := range measures {
			s := group.Mean(m)
			row, all = append(row, describe.Spread(m.Name, s.Mean, s.Deviation)), append(all, s)
		}
		t.Rows = append(t.Rows, withCounts(row, all[len(all)-len(measures):]))
	}
	if slices.ContainsFunc(all, func(s study.Stat) bool { return s.N > 1 }) {
		t.Notes = []string{"Each figure is the mean ± the standard deviation of n runs."}
	}
	t.Notes = slices.Concat(t.Notes, caveats(all), failures(r))
	return t
}

// usualMeasures leaves out the scores of a part that no run has.
func usualMeasures(r *study.Results) (measures []study.Measure) {
	if validated(r) {
		measures = append(measures, objectiveOf(r))
	}
	if slices.ContainsFunc(r.Rows, func(row study.Row) bool { return describe.Tested(row.Run) }) {
		for _, metric := range withoutLoss([]hybridnet.Metric{r.Objective, hybridnet.Loss}, r.Models()) {
			measures = append(measures, study.Test(metric))
		}
	}
	measures = append(measures, study.Total(study.Epochs), study.Total(study.Seconds))
	return slices.CompactFunc(measures, func(a, b study.Measure) bool { return a.Name == b.Name })
}

func measureHeadings(measures []study.Measure) (headings []string) {
	for _, m := range measures {
		headings = append(headings, strings.Replace(m.Name, " ", "\n", 1))
	}
	return headings
}

// withCounts ends a row, whose last cells are the stats, with their n. One that has fewer runs says so itself.
func withCounts(row []string, stats []study.Stat) []string {
	most := slices.MaxFunc(stats, func(a, b study.Stat) int { return cmp.Compare(a.N, b.N) })
	for i, s := range stats {
		if s.N > 0 && s.N < most.N {
			row[len(row)-len(stats)+i] += fmt.Sprintf(" (n = %d)", s.N)
		}
	}
	return append(row, describe.Tally(most.N, most.Failed, most.Missing))
}

// caveats says what a reader must know to trust some means.
func caveats(stats []study.Stat) (notes []string) {
	if slices.ContainsFunc(stats, func(s study.Stat) bool { return s.Failed > 0 }) {
		notes = append(notes, "Runs that diverged or failed are left out, which flatters the rest.")
	}
	if slices.ContainsFunc(stats, func(s study.Stat) bool { return s.Missing > 0 }) {
		notes = append(notes, "A missing run is pruned, unfinished or without that score.")
	}
	return append(notes, mixedDevices(devicesOf(stats))...)
}

func devicesOf(stats []study.Stat) (devices []string) {
	for _, s := range stats {
		devices = append(devices, s.Devices...)
	}
	slices.Sort(devices)
	return slices.Compact(devices)
}

func mixedDevices(devices []string) []string {
	if len(devices) < 2 {
		return nil
	}
	return []string{"The times are from different devices or numbers of threads: " + strings.Join(devices, "; ") + "."}
}

// failures gives the errors of the first few trials that have one.
func failures(r *study.Results) (notes []string) {
	const most = 4
	count, settings := 0, varying(r)
	for _, t := range trialsOf(r) {
		i := slices.IndexFunc(t.Rows,
			func(row study.Row) bool { return row.State == study.Failed || row.State == study.Diverged })
		if i < 0 {
			continue
		}
		name := cmp.Or(groupLabel(t.Results, settings), "A run")
		note := name + ": " + strings.TrimPrefix(fmt.Sprint(t.Rows[i].Err), "hybridnet: ") + "."
		if slices.Contains(notes, note) { // a search may draw a trial again
			continue
		}
		count++
		if count <= most {
			notes = append(notes, note)
		}
	}
	if count > most {
		notes = append(notes,
			fmt.Sprintf("Runs failed in %s too; each row's Err says why.", describe.Plural(count-most, "other trial")))
	}
	return notes
}

// Trials tabulates a study's trials from the best to the worst, by validation
// scores alone. The pruned follow the finished, with the scores they had got to.
// Those on different data are ranked apart, one data set after another.
func Trials(r *study.Results) *Table {
	if err := checkResults("Trials", r); err != nil {
		return &Table{Err: err}
	}
	var trials []trial
	for _, group := range byProblem(r) {
		trials = append(trials, rankedTrials(group)...)
	}
	settings := varying(r)
	t := &Table{
		Title: studyTitle(r), Header: slices.Concat([]string{"trial"}, settings,
			measureHeadings([]study.Measure{objectiveOf(r)}), []string{"state", "time"}),
	}
	for _, one := range trials {
		var spent time.Duration
		for _, m := range one.Models() {
			spent += describe.Time(m)
		}
		t.Rows = append(t.Rows,
			slices.Concat([]string{strconv.Itoa(one.Rows[0].Trial)}, valueCells(one.Rows[0], settings),
				[]string{
					describe.Spread(string(r.Objective), one.score, one.deviation), string(one.state),
					describe.Duration(spent),
				}))
	}
	if !math.IsNaN(trials[0].deviation) {
		t.Notes = []string{
			fmt.Sprintf("Each score is the mean ± the standard deviation of %d runs.", len(trials[0].Rows)),
		}
	}
	t.Notes = slices.Concat(t.Notes, r.Best().Notes, mixedDevices(r.Mean(study.Seconds).Devices), failures(r))
	return t
}

// rankedTrials takes runs whose scores can be compared.
func rankedTrials(r *study.Results) []trial {
	trials := trialsOf(r)
	order := []study.State{study.Done, study.Pruned, study.Unfinished, study.Diverged, study.Failed}
	best := r.Best()
	other := func(t trial) int { // of trials that tie, Best's comes first
		if best.Err == nil && t.Rows[0].Trial == best.Rows[0].Trial {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(trials, func(a, b trial) int {
		return cmp.Or(other(a)-other(b), slices.Index(order, a.state)-slices.Index(order, b.state),
			describe.Compare(r.Objective, b.score, a.score))
	})
	return trials
}
