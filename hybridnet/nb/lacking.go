package nb

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// refuseLacking explains each run that is not finished in the store, if training is forbidden.
func refuseLacking(runs []hybridnet.Run, labels []string) error {
	var lines []string
	nearest := nearestStored()
	for i := 0; store.ForbidsTraining() && i < len(runs); i++ {
		if m, err := (hybridnet.Fitter{Store: store.Default()}).Look(runs[i]); errors.Is(err, hybridnet.ErrUnfinished) {
			label := labels[i]
			if len(runs) == 1 {
				label = describe.Title(runs[i])
			}
			lines = append(lines, lack(label, err)+nearest(m))
		}
	}
	return lacking(lines)
}

func lackingIn(r *study.Results) error {
	var lines []string
	nearest := nearestStored()
	for _, row := range r.Rows {
		if row.State == study.Unfinished && row.Err != nil {
			lines = append(lines, lack(rowLabel(r, row), row.Err)+nearest(row.Model))
		}
	}
	if r.Search {
		return fmt.Errorf("%w\nAny later trials of the search depend on these", lacking(lines))
	}
	return lacking(lines)
}

func lack(label string, err error) string {
	return "  " + label + ": " + strings.TrimPrefix(err.Error(), "hybridnet: ")
}

func lacking(lines []string) error {
	if lines == nil {
		return nil
	}
	return fmt.Errorf("%s forbids training, and the store %s lacks %s:\n%s",
		store.OnlySetting, store.Default(), describe.Plural(len(lines), "run"), strings.Join(lines, "\n"))
}
