package hybridnet_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/kernels"
)

// stripes are noisy images of 7×6×2 pixels, whose class says which columns are bright.
func stripes(n, classes int) datasets.Matrix {
	x, labels := mat.NewDense(n, 84, nil), make([]int, n)
	x.Apply(func(i, j int, _ float64) float64 {
		pixel := (i*i*31 + j*j*17 + i*j*7) % 127
		labels[i] = i % classes
		if j/2%6%classes == labels[i] {
			pixel += 128
		}
		return float64(pixel)
	}, x)
	return datasets.Matrix{X: x, Labels: labels, Image: datasets.Shape{Height: 7, Width: 6, Channels: 2}}
}

// pictures is a run of nine steps on images.
func pictures(layers ...hn.Layer) hn.Run {
	return hn.Run{
		Data: stripes(60, 3), Net: append(hn.Net{}, layers...), Trainer: hn.SGD{Rate: 0.1}, Epochs: 3, Batch: 16, Watch: hn.Loss,
	}
}

func TestEveryHeadLearnsOnConvolutions(t *testing.T) {
	gaussians := hn.Net{
		hn.Nystrom{Kernel: kernels.RBF{Scale: 0.5}, Landmarks: 6}, hn.Nystrom{Kernel: kernels.RBF{Scale: 2}, Landmarks: 6},
	}
	for name, head := range map[string]hn.Net{
		"dense":               {hn.Dense{Units: 8}, hn.ReLU},
		"Deep Fried":          {hn.Fastfood{Features: 64}},
		"adaptive Deep Fried": {hn.Fastfood{Features: 64, Learn: true}},
		"exact Nyström":       {hn.L2Norm{}, hn.Nystrom{Landmarks: 8, Exact: true}},
		"linear":              {hn.L2Norm{}, hn.Nystrom{Kernel: kernels.Linear{}, Landmarks: 8}},
		"χ²":                  {hn.Nystrom{Kernel: kernels.ChiSquared{}, Landmarks: 8}},
		"concatenated":        {hn.Parallel{Branches: gaussians}},
		"summed":              {hn.Parallel{Branches: gaussians, Sum: true}},
		"per map":             {hn.Nystrom{Landmarks: 4, PerMap: true}},
		"per map, one W":      {hn.Nystrom{Kernel: kernels.ChiSquared{}, Landmarks: 4, PerMap: true, ShareW: true}},
	} {
		r := pictures(append(hn.Net{hn.Conv{Filters: 4, Padding: 1}, hn.BatchNorm{Activation: hn.ReLU}, hn.Pool{}}, head...)...)
		r.Trainer, r.Epochs = hn.Adam{Rate: 0.03}, 12
		m := reloaded(t, fit(t, r))
		wantNear(t, name+": the loss of the predictions", lossOn(t, m, rowsOf(t, r.Data).Test), m.Test.Loss, 1e-5)
		if m.Test.Accuracy < 1 {
			t.Errorf("%s: %+v", name, m.Test)
		}
	}
}

func TestImagesThatDoNotFit(t *testing.T) {
	table := func(edit func(*hn.Run)) hn.Run { return with(tiny(positive), edit) }
	base := pictures(hn.Conv{Filters: 2}, hn.Pool{})
	for words, r := range map[string]hn.Run{
		"layer 2 (Conv)|3×3|2×2×2":      pictures(hn.Conv{Filters: 2}, hn.Pool{}, hn.Conv{}),
		"layer 0 (Pool)|7×7|7×6×2":      pictures(hn.Pool{Size: 7}),
		"layer 1 (Conv)|3×3|1×1×5":      pictures(hn.Dense{Units: 5}, hn.Conv{}),
		"layer 0 (Conv)|5×5|1×1×4":      tiny(hn.LeNet()...),
		"layer 0 (Parallel)|9×9|7×6×2":  pictures(hn.Parallel{Branches: hn.Net{hn.Conv{Size: 9}}}),
		"layer 18 (Pool)|2×2|1×1×4":     pictures(hn.VGG19(1)...),
		"layer 0 (Conv)|too large":      pictures(hn.Conv{Filters: 1 << 30}),
		"layer 0 (Conv)|Padding is 3":   pictures(hn.Conv{Padding: 3}),
		"layer 0 (Conv)|Stride is -1":   pictures(hn.Conv{Stride: -1}),
		"layer 0 (Activation)|\"relu\"": pictures(hn.Activation("relu")),
		"layer 1 (Nystrom)|χ²|ReLU":     pictures(hn.Conv{}, hn.Nystrom{Kernel: kernels.ChiSquared{}, PerMap: true}),
		"PerMap|Exact":                  pictures(hn.Nystrom{PerMap: true, Exact: true}),
		"ShareW":                        pictures(hn.Nystrom{ShareW: true}),
		"Run.Crop is 6|7×6×2":           with(base, func(r *hn.Run) { r.Crop = 6 }),
		"Flip are for images":           table(func(r *hn.Run) { r.Flip = true }),
		"Keep 3|has 2":                  base.Keep(3),
		"Keep 0":                        base.Keep(0),
		"no layers below it to Thaw":    base.Thaw(),
		"no layer 2":                    base.Keep(1, positive).Thaw(2),
		"the 4 inputs|not the 84":       with(base.Keep(1), func(r *hn.Run) { r.Data = tiny().Data }),
		"Image is 7×6×1|84": {
			Data: datasets.Matrix{
				X: stripes(9, 3).X, Labels: stripes(9, 3).Labels, Image: datasets.Shape{Height: 7, Width: 6, Channels: 1},
			},
		},
		"row 0, column 0|from 0 to 255": {
			Data: datasets.Matrix{
				X: normals(9, 4), Labels: stripes(9, 3).Labels, Image: datasets.Shape{Height: 2, Width: 2, Channels: 1},
			},
		},
	} {
		_, err := hn.Fit(t.Context(), r)
		wantError(t, err, strings.Split(words, "|")...)
	}
}

func TestReadyNets(t *testing.T) {
	blank := func(side, channels int) datasets.Source {
		return datasets.Matrix{
			X: mat.NewDense(12, side*side*channels, nil), Labels: stripes(12, 2).Labels, Image: datasets.Shape{
				Height: side, Width: side, Channels: channels,
			},
		}
	}
	weights := func(m *hn.Model) (n int) {
		for _, l := range m.Layers[:len(m.Layers)-1] {
			n += l.Learned
		}
		return n
	}
	m := fit(t, hn.Run{Data: blank(28, 1), Net: hn.LeNet(), Epochs: 1})
	if got := m.Layers[3].Image; got != (datasets.Shape{Height: 4, Width: 4, Channels: 16}) || weights(m) != 6*26+16*151 {
		t.Errorf("LeNet ends at %v, with %d weights", got, weights(m))
	}
	// torchvision's vgg19_bn has 20,035,392 numbers in its features.
	var count, channels = 0, 3
	for _, l := range hn.VGG19(0) {
		if c, ok := l.(hn.Conv); ok {
			count, channels = count+(9*channels+3)*c.Filters, c.Filters
		}
	}
	if m := fit(t, hn.Run{Data: blank(32, 3), Net: hn.VGG19(1), Epochs: 1}); count != 20_035_392 ||
		len(m.Layers) != 38 || m.Layers[36].Outputs != 8 {
		t.Errorf("VGG19 has %d weights, and a narrow one %d layers", count, len(m.Layers))
	}
}

func TestKeepAndThaw(t *testing.T) {
	base := pictures(hn.Conv{Filters: 2}, hn.BatchNorm{Activation: hn.ReLU}, hn.Dense{Units: 5})
	parent, head := reloaded(t, fit(t, base)), hn.Dense{Units: 3}
	onOthers := func(r hn.Run) hn.Run { return with(r, func(r *hn.Run) { r.Data = stripes(40, 2) }) }
	for want, r := range map[string]hn.Run{
		"; ":                          parent.Keep(2, head),
		"; mean,scale,shift,variance": parent.Keep(2, head).Thaw(1),
		"bias,weights; ":              parent.Keep(2, head).Thaw(0),
		"bias,weights; mean,scale,shift,variance": parent.Keep(2).Thaw(),
	} {
		m := reloaded(t, fit(t, onOthers(r)))
		hidden, _ := m.Run.Layers()
		if got := changed(t, m, parent, 0) + "; " + changed(t, m, parent, 1); got != want || len(m.Layers) != 3+len(r.Net) ||
			len(hidden) != 2+len(r.Net) || len(m.Classes) != 2 {
			t.Errorf("%q changed, want %q; it has %d layers and the classes %q", got, want, len(m.Layers), m.Classes)
		}
	}
	key := func(r hn.Run) string { return fit(t, r).Key }
	if key(base.Keep(3, head)) != key(base.Then(head)) || key(base.Keep(3, head).Thaw()) != key(base.Then(head).Thaw(0, 1, 2)) {
		t.Error("two spellings of one run have two keys")
	}
	keys := []string{
		key(base.Keep(1)), key(base.Keep(2)), key(base.Keep(3)), key(base.Keep(3).Thaw()), key(base.Retrain()),
		key(base.Retrain(0, 1, 2)),
	}
	if len(slices.Compact(slices.Sorted(slices.Values(keys)))) != len(keys) {
		t.Errorf("some of these runs share a key: %q", keys)
	}
	if _, unfrozen := base.Keep(2, head).Thaw(0).Continue(1).Layers(); fmt.Sprint(unfrozen) != "[0 2 3]" {
		t.Errorf("Continue trains %v", unfrozen)
	}
}

func TestAugmentationReachesFrozenLayersAndSparesScores(t *testing.T) {
	plain := with(still(pictures(hn.Conv{Filters: 2, Activation: hn.Tanh}).Retrain(hn.Output)), func(r *hn.Run) { r.Epochs = 2 })
	want := fit(t, plain).History
	m := fit(t, with(plain, func(r *hn.Run) { r.Crop = 2 }))
	wantNote(t, m, "frozen layers run at every step")
	got := m.History
	if !same(got[0].Validation, want[0].Validation) || got[0].Train.Loss < want[0].Train.Loss+0.05 ||
		got[0].Train.Loss == got[1].Train.Loss {
		t.Errorf("with a crop %+v, and without %+v", got, want)
	}
}

// A step of SPSA runs the batch many times, and must count it once.
func TestSPSALeavesRunningStatisticsAlone(t *testing.T) {
	r := with(pictures(hn.BatchNorm{}), func(r *hn.Run) { r.Epochs = 1 })
	want := tensors(t, fit(t, r))
	r.Trainer = hn.SPSA{PerExample: true}
	if got := tensors(t, fit(t, r)); !mat.Equal(got["0.mean"], want["0.mean"]) ||
		!mat.Equal(got["0.variance"], want["0.variance"]) {
		t.Errorf("the means are %v, and with SGD %v", got["0.mean"], want["0.mean"])
	}
}

func TestPerMapGammaSuitsOneMap(t *testing.T) {
	gamma := func(l hn.Nystrom) float64 {
		return fit(t, pictures(l)).Layers[0].Layer.(hn.Nystrom).Kernel.(kernels.RBF).Gamma
	}
	wantNear(t, "γ for one of two channels, over γ for both",
		gamma(hn.Nystrom{Landmarks: 2, PerMap: true})/gamma(hn.Nystrom{Landmarks: 2}), 2, 1e-9)
}

// meter counts the values that a device is asked for.
type meter struct {
	compute.Device
	held, most *int
}

func (m meter) Alloc(rows, cols int) compute.Matrix {
	*m.held += rows * cols
	*m.most = max(*m.most, *m.held)
	return m.Device.Alloc(rows, cols)
}

func (m meter) Free(x compute.Matrix) {
	*m.held -= x.Rows * x.Cols
	m.Device.Free(x)
}

func TestMemoryFollowsTheBatch(t *testing.T) {
	const filters = 500 // enough for inference to go in pieces
	var held, most int
	hn.WrapDevices(t, func(d compute.Device) compute.Device { return meter{d, &held, &most} })
	peak := func(rows int) (*hn.Model, int) {
		held, most = 0, 0
		r := pictures(hn.Conv{Filters: filters, Size: 1}, hn.Pool{Size: 6, Average: true})
		r.Data, r.Epochs, r.Batch = datasets.Split{Source: stripes(rows, 3), Test: 0.8}, 1, 8
		return fit(t, r), most
	}
	_, few := peak(60)
	m, many := peak(600)
	if float64(many) > 1.01*float64(few) || many > 528*42*filters {
		t.Errorf("%d values for 60 images, and %d for 600", few, many)
	}
	test := rowsOf(t, datasets.Split{Source: stripes(600, 3), Test: 0.8}).Test
	all, last := must(m.Predict(test.X))(t), len(test.Rows)-1
	if one := must(m.Predict(mat.DenseCopyOf(test.X).RowView(last).T()))(t); !(math.Abs(one.At(0, 0)-all.At(last, 0)) <= 0) {
		t.Errorf("the last image gives %v alone and %v among the others", one.At(0, 0), all.At(last, 0))
	}
}
