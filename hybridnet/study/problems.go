package study

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// mixedData returns an error if r's runs are on data whose scores cannot be compared.
func (r *Results) mixedData() error {
	a, b, mixed := twoProblems(r.Rows)
	if !mixed {
		return nil
	}
	advice := "choose among the runs on one, with Where or By"
	for _, s := range r.Settings {
		if !slices.ContainsFunc(r.By(s.Name), (*Results).isMixed) {
			advice = fmt.Sprintf("choose within each of By(%q)", s.Name)
			break
		}
	}
	return fmt.Errorf("%s; %s", incomparable(a, b), advice)
}

func (r *Results) isMixed() bool {
	_, _, mixed := twoProblems(r.Rows)
	return mixed
}

// twoProblems returns two runs whose scores cannot be compared, if there are such. A run that failed has none.
func twoProblems(rows []Row) (first, other hybridnet.Run, found bool) {
	for _, row := range rows {
		switch {
		case row.State == Failed:
		case first.Data == nil:
			first = row.Run
		case !describe.SameProblem(first, row.Run):
			return first, row.Run, true
		}
	}
	return first, other, false
}

func incomparable(a, b hybridnet.Run) string {
	if a.Data.String() == b.Data.String() {
		return fmt.Sprintf("the runs have different rows or targets of %v, so their scores cannot be compared", a.Data)
	}
	return fmt.Sprintf("scores on %v and on %v cannot be compared", a.Data, b.Data)
}

// problemOf numbers the data of a valid run from 1, so that runs whose scores can be compared have one number.
func (c *course) problemOf(r hybridnet.Run) (int, error) {
	i := slices.IndexFunc(c.problems, func(known hybridnet.Run) bool { return describe.SameProblem(known, r) })
	if i >= 0 {
		return i + 1, nil
	}
	if c.learns && len(c.problems) > 0 {
		return 0, fmt.Errorf("%s, and a search learns from its best trials; make a Search for each, or set Random",
			incomparable(c.problems[0], r))
	}
	c.problems = append(c.problems, r)
	return len(c.problems), nil
}
