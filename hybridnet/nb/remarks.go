package nb

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/report/describe"
)

// remarks are the notes of several runs, each text once.
type remarks []remark

// A remark is one note, and the runs that have it.
type remark struct {
	text string
	runs []string // the labels of those that have it
}

func (all *remarks) add(run, text string) {
	i := slices.IndexFunc(*all, func(r remark) bool { return r.text == text })
	if i < 0 {
		i = len(*all)
		*all = append(*all, remark{text: text})
	}
	(*all)[i].runs = append((*all)[i].runs, run)
}

// lines gives the first few, saying whose each is unless all the runs have it.
func (all remarks) lines(runs, most int) (lines []string) {
	if len(all) > most { // what is said of the device or the store must not be crowded out
		weight := func(r remark) int {
			if describe.Advice(r.text) {
				return 0
			}
			return len(r.runs)
		}
		all = slices.SortedStableFunc(slices.Values(all), func(a, b remark) int { return weight(b) - weight(a) })
	}
	for _, r := range all[:min(most, len(all))] {
		switch n := len(r.runs); {
		case n >= runs:
			lines = append(lines, r.text)
		case n == 1:
			lines = append(lines, r.runs[0]+": "+r.text)
		default:
			lines = append(lines, fmt.Sprintf("%s, and %s: %s", r.runs[0], describe.Plural(n-1, "other run"), r.text))
		}
	}
	if len(all) > most {
		lines = append(lines, fmt.Sprintf("The models' Notes have %d more.", len(all)-most))
	}
	return lines
}
