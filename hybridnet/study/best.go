package study

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search/tpe"
)

// Best returns the rows of the trial with the best mean Score, of those whose
// runs are all done. Of two that tie it is the one with the lower validation loss.
// Its Notes name each of its values that lies at the edge of its range.
//
// Scores on different data cannot be compared, so for such runs it has an Err.
// Take the best of each group of [Results.By] instead.
func (r *Results) Best() *Results {
	if err := r.mixedData(); err != nil {
		return r.failed("%w", err)
	}
	var best []Row
	var top [2]float64
	for rest := r.Rows; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Trial == rest[0].Trial {
			n++
		}
		merits, ok := r.merits(rest[:n])
		if ok && (best == nil || slices.Compare(merits[:], top[:]) > 0) {
			best, top = rest[:n], merits
		}
		rest = rest[n:]
	}
	if best == nil {
		return r.failed("no trial has finished with a validation %s, so none is the best", r.Objective)
	}
	found := r.with(slices.Clone(best))
	for _, s := range best[0].ranges {
		if note := r.edge(s, best[0].Values[s.Name]); note != "" {
			found.Notes = append(found.Notes, note)
		}
	}
	return found
}

// merits returns a trial's mean score and mean validation loss, signed so that higher is better.
func (r *Results) merits(trial []Row) (means [2]float64, ok bool) {
	for _, row := range trial {
		if row.State != Done || math.IsNaN(row.Score) {
			return means, false
		}
		means[0] += describe.Merit(r.Objective, row.Score) / float64(len(trial))
		means[1] -= Validation(hybridnet.Loss).Of(row.Model) / float64(len(trial))
	}
	return means, true
}

// edgeShare is how much of a search's range, on its scale, counts as each of its edges.
const edgeShare = 0.1

// edge says that a best value lies at the edge of a range, or of three or more numbers to choose from.
func (r *Results) edge(s Setting, v Value) string {
	var numbers []float64
	for _, label := range s.Choices {
		x, err := strconv.ParseFloat(label, 64)
		if err != nil || len(s.Choices) < 3 {
			return ""
		}
		numbers = append(numbers, x)
	}
	margin := 0.0
	if numbers != nil {
		s.Low, s.High = slices.Min(numbers), slices.Max(numbers)
	} else if r.Search {
		margin = edgeShare
	}
	var side string
	share := tpe.Dim(s).Share(v.Number)
	switch {
	case share <= margin:
		side = "lower"
	case share >= 1-margin:
		side = "upper"
	default: // or NaN, for a range of one value
		return ""
	}
	text := fmt.Sprintf("The best %s, %s, is at the %s edge of its range, %s to %s; a better one may lie beyond.",
		s.Name, v.Label, side, describe.Number(s.Low, 6), describe.Number(s.High, 6))
	if r.Search && numbers == nil {
		text += " Search.Widen goes on from these trials."
	}
	return text
}
