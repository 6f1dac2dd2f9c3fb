//go:build linux && (amd64 || arm64)

package cuda

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/computetest"
	"github.com/hybridnet-go/lab/internal/compute/cuda/standin"
)

func drawn(d compute.Device, rows, cols int) compute.Matrix {
	rng, values := rand.New(rand.NewPCG(uint64(rows), uint64(cols))), make([]float32, rows*cols)
	for i := range values {
		values[i] = rng.Float32()
	}
	return compute.Upload(d, rows, cols, values)
}

func read(t *testing.T, d compute.Device, all ...compute.Matrix) (values []float32) {
	t.Helper()
	for _, m := range all {
		part, err := compute.Download(d, m)
		if err != nil {
			t.Error(err)
		}
		values = append(values, part...)
	}
	return values
}

// exercise takes steps with every pair of operations that can be fused, and some that look alike and must not be.
func exercise(t *testing.T, d *Device, table compute.Matrix, record func(func()) func(), between func()) []float32 {
	const batch, n = 5, 20
	x, y, z, slope, w := d.Alloc(batch, n), d.Alloc(batch, n), d.Alloc(batch, n), drawn(d, batch, n), drawn(d, n, n)
	var weights, state []compute.Matrix
	for range 11 {
		weights, state = append(weights, drawn(d, batch, n)), append(state, d.Alloc(batch, n))
	}
	operations := []func(){
		func() { d.Gather(x, table) },
		func() { d.Copy(y, weights[0]) },
		func() { d.Copy(z, x) },
		func() { d.Copy(x.Top(1), z.Slice(4, 5)) }, // reads what the last wrote
		func() { d.Product(compute.Product{C: z, A: x, B: w, Map: compute.Tanh}) },
		func() { d.Multiply(z, z, slope) },
		func() {
			d.Product(compute.Product{C: y, A: z.Columns(0, 3), B: w.Top(3), Map: compute.Sigmoid, Slope: x})
		},
		func() { d.Multiply(y, y, x) }, // by what the product itself writes
	}
	for i := range weights {
		operations = append(operations, func() {
			grad := y
			if i == 10 {
				grad = weights[9]
			}
			d.Update(compute.Update{W: weights[i], Grad: grad, M: state[i], Beta1: 0.5})
		})
	}
	step := record(func() {
		for _, operation := range operations {
			operation()
			between()
		}
		d.Tick()
	})
	for epoch := range 2 {
		var order []int32
		var steps []compute.Step
		for i := range 6 * batch {
			order = append(order, int32((7*i+epoch)%table.Rows))
			if i%batch == 0 {
				steps = append(steps, compute.Step{First: i, Number: 1 + i, Rate: 1 / float32(9+i)})
			}
		}
		d.Schedule(order, steps)
		for range steps {
			step()
		}
	}
	return read(t, d, weights...)
}

func rows(d *Device) compute.Matrix {
	t := compute.Table{Rows: 30, Cols: 20, Bytes: make([]uint8, 600), Scale: 1.0 / 255}
	for i := range t.Bytes {
		t.Bytes[i] = uint8(i * i / 7)
	}
	return d.Table(t)
}

func direct(step func()) func() { return step }

// plainly is exercise with one launch an operation.
func plainly(t *testing.T) []float32 {
	d := open(t, compute.Float32)
	return exercise(t, d, rows(d), direct, d.flush)
}

func TestFusingAndGraphsChangeNoBit(t *testing.T) {
	want, d := plainly(t), open(t, compute.Float32)
	if !slices.Equal(exercise(t, d, rows(d), direct, func() {}), want) {
		t.Error("fused operations give other bits")
	}
	if !slices.Equal(exercise(t, d, rows(d), d.Record, func() {}), want) || len(d.captured) != 1 || len(d.notes) > 0 {
		t.Errorf("a graph gives other bits, or there is none: %q", d.notes)
	}
}

func TestGraphsCanBeTurnedOff(t *testing.T) {
	t.Setenv(GraphSetting, "off")
	d := open(t, compute.Float32)
	if !slices.Equal(exercise(t, d, rows(d), d.Record, func() {}), plainly(t)) || len(d.captured) > 0 {
		t.Errorf("other bits, or %d graphs", len(d.captured))
	}
	t.Setenv(GraphSetting, "no")
	if _, err := Open(0, compute.Float32); err == nil || !strings.Contains(err.Error(), GraphSetting) {
		t.Errorf("a wrong setting gave %v", err)
	}
}

func TestFailedCaptureLosesNoStep(t *testing.T) {
	standin.Set(t, "spoil captures", 1)
	d := open(t, compute.Float32)
	if !slices.Equal(exercise(t, d, rows(d), d.Record, func() {}), plainly(t)) ||
		!strings.Contains(strings.Join(d.notes, ""), "graph") {
		t.Errorf("other bits, or the notes %q", d.notes)
	}
}

func TestDevicesShareACard(t *testing.T) {
	want := plainly(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 3 {
				d, err := Open(0, compute.Float32)
				if err != nil {
					t.Error(err)
					return
				}
				if !slices.Equal(exercise(t, d, rows(d), d.Record, func() {}), want) || len(d.notes) > 0 {
					t.Errorf("other bits, or the notes %q", d.notes)
				}
				d.Close()
			}
		})
	}
	all.Wait()
}

func TestStreamedTables(t *testing.T) {
	defer func(was int) { windowBytes = was }(windowBytes)
	windowBytes = 12 * 20 // two batches and part of a third
	cramped := func() *Device {
		d := open(t, compute.Float32)
		d.capacity = 1
		return d
	}
	d := cramped()
	if !slices.Equal(exercise(t, d, rows(d), d.Record, func() {}), plainly(t)) || len(d.captured) != 1 || len(d.notes) != 1 {
		t.Errorf("other bits, or %d graphs and the notes %q", len(d.captured), d.notes)
	}
	computetest.Run(t, func() compute.Device { return cramped() }, "Copy", "Gather", "Copy, runs", "Gather, runs")
}

func TestConvolutionsInShares(t *testing.T) {
	defer func(was int64) { patchBytes = was }(patchBytes)
	patchBytes = 20 << 10
	computetest.Run(t, func() compute.Device { return open(t, compute.Float32) }, "Convolve", "ConvolveGrad")
}

func TestTransfersLargerThanTheStagingMemory(t *testing.T) {
	d, values := open(t, compute.Float32), make([]float32, 3*(stagingBytes/8+1))
	for i := range values {
		values[i] = float32(i)
	}
	if !slices.Equal(read(t, d, compute.Upload(d, 3, len(values)/3, values)), values) {
		t.Error("they came back changed")
	}
}

func TestProductsLosePrecisionOnlyWhereAllowed(t *testing.T) {
	const n = 128
	product := func(p compute.Precision, low bool) []float32 {
		d := open(t, p)
		if d.precision != p {
			t.Skip(d.Name(), "has only float32")
		}
		c := d.Alloc(n, n)
		d.Product(compute.Product{C: c, A: drawn(d, n, n+32), B: drawn(d, n+32, n), LowPrecision: low})
		return read(t, d, c)
	}
	want := product(compute.Float32, true)
	for p, bits := range map[compute.Precision]float64{compute.TF32: 11, compute.BF16: 8} {
		var worst float64
		for i, got := range product(p, true) {
			worst = max(worst, math.Abs(float64(got/want[i]-1)))
		}
		t.Logf("at %s the worst relative error is %.2g", p, worst)
		// Each of a term's two positive factors is off by under a unit in its last place.
		// cuBLAS need not round at all, but the stand-in does, and so shows that it was asked to.
		unasked := !standin.Use(t) && worst < 1e-5
		if unasked || !(worst <= 2*math.Exp2(1-bits)) || !slices.Equal(product(p, false), want) {
			t.Errorf("at %s a low-precision product is off by %.2g, or another is off at all", p, worst)
		}
	}
}

func TestRunningOutOfMemory(t *testing.T) {
	d := open(t, compute.Float32)
	small := d.Alloc(2, 2)
	d.Fill(d.Alloc(1<<20, 1<<20), 1)
	for range 2 {
		if _, err := compute.Download(d, small); !errors.Is(err, compute.ErrMemory) ||
			!strings.Contains(err.Error(), "4398.0 GB for a 1048576×1048576") {
			t.Errorf("got %v", err)
		}
	}
	if other := open(t, compute.Float32); len(read(t, other, other.Alloc(1, 1))) != 1 {
		t.Error("the card is spoilt")
	}
}

func TestSpareMemoryIsGivenUpWhenItIsNeeded(t *testing.T) {
	d := open(t, compute.Float32)
	standin.Set(t, "taken", *standin.Value(t, "memory")-*standin.Value(t, "allocated")-(6<<20))
	for _, cols := range []int{1000, 1004, 1008} {
		m := d.Alloc(1024, cols)
		d.Fill(m.Top(1), 1)
		d.Free(m)
	}
	read(t, d, d.Alloc(1, 1))
}
