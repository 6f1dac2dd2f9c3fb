package data

import (
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

// TrainingRows returns about how many rows the spec trains on, or 0 for all those of a benchmark set.
func (s Spec) TrainingRows() int {
	subset := min(s.PerClass, 1<<20) * s.Classes
	if s.Rows == 0 {
		return subset
	}
	train, _, _, _ := s.Sizes(s.Rows, 0)
	if subset > 0 {
		return min(train, subset)
	}
	return train
}

// keepPerClass keeps the spec's number of training rows of each class. Under one seed, a smaller subset is part of a larger.
func (s *Set) keepPerClass(spec Spec) (notes []string) {
	counts, kept := make([]int, len(s.Classes)), make([]bool, len(s.Train))
	for _, i := range random.New(spec.SubsetSeed, "split/subset").Perm(len(s.Train)) {
		class := s.Labels[s.Train[i]]
		if counts[class] < spec.PerClass {
			counts[class]++
			kept[i] = true
		}
	}
	_, s.Train = partition(s.Train, func(i int) bool { return kept[i] })
	for class, count := range counts {
		if count < spec.PerClass {
			return []string{fmt.Sprintf("not every class has the %d training rows of Split.PerClass: %q has %d",
				spec.PerClass, s.Classes[class], count)}
		}
	}
	return nil
}
