package hybridnet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

func memberNames(r hn.Run) (names []string) {
	for _, member := range r.Members {
		names = append(names, member.Name)
	}
	return names
}

func TestAutoComesNearTheNoise(t *testing.T) {
	const noise = 0.1
	truth := func(x float64) float64 { return math.Sin(5 * x) }
	rows := drawn(50, func(x float64, rng *rand.Rand) float64 { return truth(x) + noise*rng.NormFloat64() })
	m := reloaded(t, fit(t, hn.Auto(rows)))
	for _, x := range []float64{-0.7, -0.3, 0, 0.3, 0.7} {
		wantNear(t, "a prediction", must(m.Predict(column(x)))(t).At(0, 0), truth(x), 2*noise)
	}
}

func TestAutosMembersAreRunsLikeAnyOthers(t *testing.T) {
	r := hn.Auto(blobs(300, 4, 2))
	r.Epochs, r.Seed = 2, 5
	f := hn.Fitter{Store: t.TempDir()}
	m := fitWith(t, f, r)
	if len(m.Run.Members) != 6 || m.Run.Head != nil {
		t.Fatalf("the members are %q, and the head is %v", memberNames(m.Run), m.Run.Head)
	}
	for i, member := range m.Run.Members {
		alone := fitWith(t, f, member)
		if !alone.FromStore || alone.Key != m.Members[i].Key || member.Seed != 5 || member.Stages()[0].Epochs > 2 {
			t.Errorf("the member %q is not the stored one, or lacks the run's settings: %+v", member.Name, member)
		}
	}
	if again := fitWith(t, f, m.Run); !again.FromStore || again.Key != m.Key {
		t.Error("the run that the model shows is another than Auto's")
	}
}

func TestAutoFitsItsMembersToTheData(t *testing.T) {
	table := func(rows, columns int) datasets.Source {
		return datasets.Matrix{X: normals(rows, columns), Y: mat.NewDense(rows, 1, normals(1, rows).RawRowView(0))}
	}
	shops := func(rows, levels int) datasets.Source {
		text := []byte("shop,y\n")
		for i := range rows {
			text = fmt.Appendf(text, "s%d,%d.5\n", i%levels, i)
		}
		file := fileOf(t, string(text))
		file.Categories = []string{"shop"}
		return file
	}
	for _, c := range []struct {
		data datasets.Source
		want []string
	}{
		{table(50, 1), []string{"whole metric", "column weights", "ranks", "process", "net"}},
		{table(300, 600), []string{"whole metric", "column weights", "net", "on the net"}},
		{table(30_000, 2), []string{"whole metric", "column weights", "net"}},
		{shops(40_000, 4000), []string{"net", "on the net"}},
		{datasets.CIFAR10, []string{"net", "on the net"}}, // which is not read
	} {
		got := memberNames(must(hn.Auto(c.data).Resolve())(t))
		if !slices.Equal(got, c.want) {
			t.Errorf("%v has the members %q, want %q", c.data, got, c.want)
		}
	}
}

func TestAutoLearnsImages(t *testing.T) {
	r := hn.Auto(stripes(150, 3))
	r.Epochs = 15
	m := fit(t, r)
	_, convolves := m.Members[1].Layers[0].Layer.(hn.Conv)
	_, machine := m.Members[1].Run.Head.(hn.KernelRidge)
	if !convolves || !machine || m.Test.Accuracy < 0.9 {
		t.Errorf("the accuracy is %v, with %+v", m.Test.Accuracy, m.Run.Members[1])
	}
}

func TestAutoRefusesWhatItChoosesItself(t *testing.T) {
	r := hn.Auto(datasets.Spambase)
	for words, wrong := range map[string]hn.Run{
		"its own Net": with(r, func(r *hn.Run) { r.Net = hn.Net{hn.RFF{}} }),
		"no layers":   r.Then(hn.RFF{}),
		"no data":     hn.Auto(nil),
	} {
		_, err := wrong.Resolve()
		wantError(t, err, words)
	}
}
