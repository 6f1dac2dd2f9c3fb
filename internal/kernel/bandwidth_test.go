package kernel

import (
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestMedianSquaredDistance(t *testing.T) {
	for want, rows := range map[float64][]float64{
		0:    {1, 1, 1, 1},
		25:   {0, 0, 0, 0, 0, 0, 0, 0, 3, 4}, // zeros do not count
		4:    {0, 0, 1, 0, 3, 0},             // of 1, 4 and 9
		12.5: {0, 0, 1, 0, 3, 0, 7, 0},       // of 1, 4, 9, 16, 36 and 49
	} {
		got := RBF{}.metric().median(mat.NewDense(len(rows)/2, 2, rows))
		if got != want {
			t.Errorf("%v: got %v, want %v", rows, got, want)
		}
	}
}
