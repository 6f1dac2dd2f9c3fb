package model

import "github.com/hybridnet-go/lab/internal/input/data"

// withPositive returns a set that names its positive class, if it has just two: the one that its user
// named, or else the rarer. All the labelled rows count, so that every split and fold has the same one.
func withPositive(set *data.Set) *data.Set {
	if len(set.Classes) != 2 || set.Positive != "" {
		return set
	}
	var counts [2]int
	for _, label := range set.Labels {
		if label != data.Unlabelled {
			counts[label]++
		}
	}
	named := *set
	named.Positive = set.Classes[1]
	if counts[0] < counts[1] {
		named.Positive = set.Classes[0]
	}
	return &named
}
