package gp

import (
	"errors"
	"slices"
)

// Journal is the results of a fit's costly steps so far. A fit is deterministic, so one that is given
// the journal of an interrupted one reads those results in order, and then goes on to the same end.
type Journal struct {
	entries [][]float64
	next    int

	// unfinished is the state of the step under way, if that can be resumed.
	unfinished []float64
}

// Values returns the journal as numbers, each entry after its length.
func (j *Journal) Values() []float64 {
	var values []float64
	for _, entry := range append(slices.Clip(j.entries), j.unfinished) {
		values = append(append(values, float64(len(entry))), entry...)
	}
	return values
}

// ReadJournal undoes Values.
func ReadJournal(values []float64) (*Journal, error) {
	j := &Journal{}
	for len(values) > 0 {
		if !(values[0] >= 0 && values[0] < float64(len(values))) {
			return nil, errors.New("the Gaussian process's checkpoint is damaged")
		}
		end := 1 + int(values[0])
		j.entries, values = append(j.entries, values[1:end]), values[end:]
	}
	if last := len(j.entries) - 1; last >= 0 {
		j.entries, j.unfinished = j.entries[:last], j.entries[last]
	}
	return j, nil
}

// step returns the next result, which has so many values, and whether work had to compute it.
func (j *Journal) step(size int, work func(result []float64) error) (result []float64, fresh bool, err error) {
	if j.next < len(j.entries) && len(j.entries[j.next]) != size { // another processor rounded its way elsewhere
		j.entries, j.unfinished = j.entries[:j.next], nil
	}
	fresh = j.next == len(j.entries)
	if fresh {
		result = make([]float64, size)
		if err := work(result); err != nil {
			return nil, false, err
		}
		j.entries, j.unfinished = append(j.entries, result), nil
	}
	j.next++
	return j.entries[j.next-1], fresh, nil
}
