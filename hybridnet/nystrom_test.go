package hybridnet_test

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/kernels"
)

func TestExactNystromStaysExactAsItsLandmarksMove(t *testing.T) {
	exact := hn.Nystrom{Kernel: kernels.Matern{}, Landmarks: 6, Exact: true}
	redrawn, carried, above := exact, exact, hn.Dense{Units: 4}
	redrawn.Redraw, carried.Redraw, carried.Carry = 1, 1, true
	for name, r := range map[string]hn.Run{
		"above a learning layer": tiny(above, exact),
		"frozen above one":       tiny(above, exact).Retrain(0),
		"drawn again":            tiny(above, redrawn),
		"carried":                tiny(above, carried),
		"above a redrawn layer":  tiny(hn.Nystrom{Landmarks: 9, Exact: true, Redraw: 1}, exact),
		"under SPSA":             with(tiny(above, exact), func(r *hn.Run) { r.Trainer = hn.SPSA{} }),
	} {
		m := reloaded(t, fit(t, r))
		landmarks := must(m.Tensor(1, "landmarks"))(t)
		z, inputs := must(m.Features(1, landmarks))(t), must(m.Features(0, landmarks))(t)
		want := must(kernels.Gram(m.Layers[1].Layer.(hn.Nystrom).Kernel, inputs, nil))(t)
		wantValues(t, name, must(kernels.Mul(z, z.T()))(t), want.RawMatrix().Data, 5e-5)
	}
}

// Here a stale W, or one factored with the first γ, would give a landmark a length other than 1.
func TestExactNystromFollowsALearnedBandwidth(t *testing.T) {
	exact := hn.Nystrom{Kernel: kernels.RBF{Learn: kernels.PerInput}, Landmarks: 6, Exact: true}
	for _, l := range []hn.Layer{exact, hn.Parallel{Branches: hn.Net{exact}}} {
		m := fit(t, tiny(l))
		z := must(m.Features(0, must(m.Tensor(0, "landmarks"))(t)))(t)
		for i := range 6 {
			wantNear(t, "z(l)·z(l)", mat.Dot(z.RowView(i), z.RowView(i)), 1, 2e-5)
		}
	}
}

// last returns the model of r's last epoch, whichever was the best.
func last(t *testing.T, r hn.Run) *hn.Model {
	for seed := range uint64(40) {
		if m := fit(t, r.Reseed(seed)); m.Best == len(m.History)-1 {
			return m
		}
	}
	t.Fatal("the last epoch is never the best")
	return nil
}

// With still weights, only the new landmarks change the training loss.
func TestCarryChangesTheFeaturesFarLess(t *testing.T) {
	t.Run("adaptive", func(t *testing.T) { testCarry(t, false) })
	t.Run("exact", func(t *testing.T) { testCarry(t, true) })
}

func testCarry(t *testing.T, exact bool) {
	moved := map[bool]float64{}
	for _, carry := range []bool{false, true} {
		first := tiny(hn.Nystrom{Landmarks: 30, Redraw: 1, Carry: carry, Exact: exact})
		first.Data, first.Epochs = blobs(200, 3, 2), 1
		first.ClassWeights = map[string]float64{"0": 0} // a poor model, which new landmarks may well improve
		first.Trainer, first.Watch = hn.Adam{Rate: 0.5}, hn.Loss
		r := still(first.Retrain())
		r.Epochs = 2
		after, x := last(t, r), rowsOf(t, r.Data).Test.X
		before := fit(t, still(after.Run))
		if got := changed(t, before, after, 0); !strings.Contains(got, "landmarks") ||
			strings.Contains(got, "weights") != (carry || exact) {
			t.Errorf("with Carry %v, %s changed", carry, got)
		}
		z, change := must(before.Features(0, x))(t), &mat.Dense{}
		change.Sub(z, must(after.Features(0, x))(t))
		moved[carry] = mat.Norm(change, 2) / mat.Norm(z, 2)
	}
	if !(moved[true] < moved[false]/5) {
		t.Errorf("the features move by %.3g of their size when carried, and %.3g when not", moved[true], moved[false])
	}
}

// Training climbs the loss from the third epoch on, so that landmarks are drawn after the best.
func TestKeptModelHasItsOwnEpochsLandmarks(t *testing.T) {
	for _, exact := range []bool{false, true} {
		r := with(tiny(positive, hn.Nystrom{Landmarks: 6, Redraw: 2, Exact: exact}), func(r *hn.Run) {
			r.Trainer, r.Schedule, r.Epochs = hn.SGD{Rate: 0.2}, hn.Constant{}, 2
		})
		r.Data = datasets.Split{Source: r.Data, Test: 0.02} // which leaves enough validation rows to choose an epoch
		want, device, f := fit(t, r), newSpy(t), hn.Fitter{Store: t.TempDir()}
		device.beforeUpdate = func(u compute.Update) {
			if device.steps >= 4 {
				device.Add(u.Grad, -20, u.Grad, compute.Matrix{})
			}
		}
		r.Epochs = 5
		if _, err := interrupt(t, f, r, device, 7); err == nil {
			t.Fatal("the run was not interrupted")
		}
		got, err := f.Fit(t.Context(), r)
		if !errors.Is(err, hn.ErrDiverged) { // going uphill may end so
			check(t, err)
		}
		if got.Best != want.Best || !same(got.Test, want.Test) || !reflect.DeepEqual(tensors(t, got), tensors(t, want)) {
			t.Errorf("got\n%swant the tensors of\n%s", account(got), account(want))
		}
	}
}

// A copy of the store is what a killed process leaves.
func TestKilledRunRepeatsItsRedrawsAndFactorings(t *testing.T) {
	r := tiny(positive, hn.Nystrom{Landmarks: 5, Redraw: 1, Carry: true},
		hn.Nystrom{Landmarks: 4, Exact: true, Refresh: 1, Rank: 3})
	f, device, stores := hn.Fitter{Store: t.TempDir(), Checkpoint: time.Nanosecond}, newSpy(t), []string{}
	device.afterStep = func() {
		stores = append(stores, t.TempDir())
		check(t, os.CopyFS(stores[len(stores)-1], os.DirFS(f.Store)))
	}
	want := must(f.Fit(t.Context(), r))(t)
	device.afterStep = nil
	for i, store := range stores {
		t.Run(fmt.Sprint(i), func(t *testing.T) { wantSame(t, must(hn.Fitter{Store: store}.Fit(t.Context(), r))(t), want) })
	}
}

func TestGivenMatricesAreKeyedByContentAndStored(t *testing.T) {
	for name, layer := range map[string]func(mat.Matrix) hn.Layer{
		"frequencies": func(m mat.Matrix) hn.Layer { return hn.RFF{Frequencies: m} },
		"landmarks":   func(m mat.Matrix) hn.Layer { return hn.Nystrom{Given: m} },
	} {
		f, given := hn.Fitter{Store: t.TempDir()}, normals(4, 4)
		first := must(f.Fit(t.Context(), tiny(layer(given))))(t)
		again := must(f.Fit(t.Context(), tiny(layer(mat.DenseCopyOf(given.T()).T()))))(t)
		given.Set(3, 3, 7)
		other := must(f.Fit(t.Context(), tiny(layer(given))))(t)
		if !again.FromStore || other.FromStore {
			t.Errorf("%s: an equal matrix is a hit: %v; another is: %v", name, again.FromStore, other.FromStore)
		}
		loaded := reloaded(t, again)
		wantValues(t, name, must(loaded.Tensor(0, name))(t), normals(4, 4).RawMatrix().Data, 0)
		wantSame(t, fit(t, with(loaded.Run, func(r *hn.Run) { r.Data = tiny().Data })), first)
	}
}

// With no rate to speak of, a model's output weights are those that it started from.
func TestOutputStartsAtRandomOnlyAboveALearnedWInALongFit(t *testing.T) {
	for name, c := range map[string]struct {
		layer  hn.Layer
		epochs int
		random bool
	}{
		"adaptive": {hn.Nystrom{Landmarks: 8}, 10, true},
		"short":    {hn.Nystrom{Landmarks: 8}, 2, false},
		"exact":    {hn.Nystrom{Landmarks: 8, Exact: true}, 10, false},
		"RFF":      {hn.RFF{Features: 8}, 10, false},
	} {
		m, err := hn.Fit(t.Context(), hn.Run{
			Data: datasets.Titanic, Net: hn.Net{c.layer}, Trainer: hn.SGD{Rate: 1e-12}, Batch: 10, Epochs: c.epochs,
		})
		if err != nil {
			t.Fatal(err)
		}
		w, err := m.Tensor(1, "weights")
		if err != nil {
			t.Fatal(err)
		}
		if largest := mat.Max(w); largest > 0.01 != c.random {
			t.Errorf("%s: the largest output weight is %g", name, largest)
		}
	}
}
