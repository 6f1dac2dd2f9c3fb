package study

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search"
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
	return fmt.Errorf("%s; %s", search.Incomparable(a, b), advice)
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
