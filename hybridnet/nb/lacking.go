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
	if !store.ForbidsTraining() {
		return nil
	}
	var lines []string
	nearest := nearestStored()
	for i, r := range runs {
		m, err := hybridnet.Fitter{Store: store.Default()}.Look(r)
		if errors.Is(err, hybridnet.ErrUnfinished) {
			label := labels[i]
			if len(runs) == 1 {
				label = describe.Title(r)
			}
			lines = append(lines, lackingLine(label, err)+nearest(m))
		}
	}
	return lacking(lines)
}

// lackingIn explains each run of a study that is not finished in the store.
func lackingIn(r *study.Results) error {
	var lines []string
	nearest := nearestStored()
	for _, row := range r.Rows {
		if row.State == study.Unfinished && row.Err != nil {
			lines = append(lines, lackingLine(rowLabel(r, row), row.Err)+nearest(row.Model))
		}
	}
	if r.Search {
		return fmt.Errorf("%w\nAny later trials of the search depend on these", lacking(lines))
	}
	return lacking(lines)
}

func lackingLine(label string, err error) string {
	return "  " + label + ": " + strings.TrimPrefix(err.Error(), "hybridnet: ")
}

func lacking(lines []string) error {
	if lines == nil {
		return nil
	}
	return fmt.Errorf("%s forbids training, and the store %s lacks %s:\n%s",
		store.OnlySetting, store.Default(), describe.Plural(len(lines), "run"), strings.Join(lines, "\n"))
}
