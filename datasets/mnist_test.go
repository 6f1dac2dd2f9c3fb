package datasets_test

import (
	"math"
	"slices"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data/datatest"
)

func TestImagesHaveTheirPublishedFigures(t *testing.T) {
	for _, c := range []struct {
		source      datasets.Source
		mean        float64 // of the official training pixels over 255, as commonly used to normalise them
		firstLabels []int   // of the test set
		testCounts  []int
	}{
		{datasets.MNIST, 0.1307, []int{7, 2, 1, 0, 4}, []int{980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009}},
		{datasets.FashionMNIST, 0.2860, []int{9, 2, 1, 1, 6}, slices.Repeat([]int{1000}, 10)},
	} {
		t.Run(c.source.String(), func(t *testing.T) {
			set, d := datatest.Need(t, c.source), load(t, c.source)
			if d.Image != (datasets.Shape{28, 28, 1}) || len(d.Train.Rows) != 48000 || len(d.Validation.Rows) != 12000 ||
				d.Test.Rows[0] != 60000 {
				t.Errorf("%v images: %d, %d and %d", d.Image, len(d.Train.Rows), len(d.Validation.Rows), len(d.Test.Rows))
			}
			var sum int64
			for _, x := range set.Pixels[:60000*784] {
				sum += int64(x)
			}
			if mean := float64(sum) / (60000 * 784 * 255); !(math.Abs(mean-c.mean) <= 5e-5) {
				t.Errorf("the mean pixel is %v", mean)
			}
			counts := make([]int, 10)
			for _, label := range d.Test.Labels {
				counts[label]++
			}
			if !slices.Equal(counts, c.testCounts) || !slices.Equal(d.Test.Labels[:5], c.firstLabels) {
				t.Errorf("the test labels start %v and number %v", d.Test.Labels[:5], counts)
			}
			if got, want := d.Test.X.At(1, 400), set.Pixels[60001*784+400]; got != float64(want) {
				t.Errorf("the view has the pixel %v for %v", got, want)
			}
		})
	}
}
