package train

import (
	"math"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/input/data"
)

// Class c weighs c + 1. The two counts of classes are kept in the two ways.
func TestClassTargetsAreSmoothedAndWeighted(t *testing.T) {
	const smoothing = 0.25
	labels, order := []int32{7, 0, 11}, []int32{2, 0, 1}
	for _, classes := range []int{data.FewLevels, data.FewLevels + 1} {
		weights := make([]float64, classes)
		for c := range weights {
			weights[c] = float64(c + 1)
		}
		d := cpu.New(1)
		table, batch := d.Table(classTargets(labels, weights, smoothing)), d.Alloc(len(order), classes)
		d.Schedule(order, []compute.Step{{Number: 1}})
		allocations := testing.AllocsPerRun(3, func() { d.Gather(batch, table) })
		if allocations != 0 {
			t.Errorf("%d classes: a batch takes %v allocations", classes, allocations)
		}
		got, _ := compute.Download(d, batch)
		for at, value := range got {
			label, want := labels[order[at/classes]], smoothing/float64(classes)
			if int(label) == at%classes {
				want += 1 - smoothing
			}
			want *= float64(label + 1)
			if !(math.Abs(float64(value)-want) <= 1e-6) {
				t.Errorf("%d classes: value %d is %v, want %v", classes, at, value, want)
			}
		}
	}
}
