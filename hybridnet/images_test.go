package hybridnet_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Training keeps images as bytes, and Predict takes them as numbers.
// Of six noisy pixels, the bright one is the class.
func TestImagesOfSeveralClasses(t *testing.T) {
	const rows, pixels, classes = 2201, 6, 5
	images, labels, rng := make([]uint8, rows*pixels), make([]int, rows), random.New(1, "images")
	for i := range images {
		images[i] = uint8(rng.IntN(100))
	}
	for i := range labels {
		labels[i] = rng.IntN(classes)
		images[i*pixels+labels[i]] += 156
	}
	all := mat.NewDense(rows, pixels, nil)
	all.Apply(func(i, j int, _ float64) float64 { return float64(images[i*pixels+j]) }, all)
	source := datasets.Matrix{X: all, Labels: labels, Image: datasets.Shape{Height: 2, Width: 3, Channels: 1}}
	first := with(hybrid(), func(r *hn.Run) { r.Data, r.Batch = source, 32 })
	for _, r := range []hn.Run{first, first.Then(hn.Dense{Units: 8}, hn.Nystrom{Landmarks: 16})} {
		m := reloaded(t, fit(t, r))
		_, test, err := m.Predictions()
		check(t, err)
		x := mat.NewDense(len(test.Rows), pixels, nil)
		x.Apply(func(i, j int, _ float64) float64 { return float64(images[test.Rows[i]*pixels+j]) }, x)
		if !mat.EqualApprox(must(m.Predict(x))(t), test.Values, 1e-6) {
			t.Error("Predict does not give the test predictions")
		}
		if m.Test.Accuracy < 0.99 || m.Image != (datasets.Shape{Height: 2, Width: 3, Channels: 1}) {
			t.Errorf("images of %+v scored %+v", m.Image, m.Test)
		}
	}
}
