package machine

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// examples are distinct rows. Copies of a row are one example, with the sum of their
// weights and the weighted mean of their targets, which leaves the solution as it is.
type examples struct {
	rows    []int32 // where each is among the problem's rows
	y       cpu.Dense
	weights []float64
}

func (e examples) len() int { return len(e.rows) }

func (e examples) slice(lo, hi int) examples {
	return examples{e.rows[lo:hi], e.y.Slice(lo, hi), e.weights[lo:hi]}
}

// top returns the first n, or all if there are fewer.
func (e examples) top(n int) examples { return e.slice(0, min(n, e.len())) }

func (e examples) pick(at []int32) examples {
	picked := examples{make([]int32, len(at)), cpu.NewDense(len(at), e.y.Cols), make([]float64, len(at))}
	for i, j := range at {
		picked.rows[i], picked.weights[i] = e.rows[j], e.weights[j]
		copy(picked.y.Row(i), e.y.Row(int(j)))
	}
	return picked
}

// means returns the targets' weighted means.
func (e examples) means() []float64 {
	means := make([]float64, e.y.Cols)
	for i, w := range e.weights {
		floats.AddScaled(means, w, e.y.Row(i))
	}
	floats.Scale(1/floats.Sum(e.weights), means)
	return means
}

// less returns a new matrix of the targets, less an offset.
func (e examples) less(offset []float64) cpu.Dense {
	y := e.y.Clone()
	for i := range y.Rows {
		floats.Sub(y.Row(i), offset)
	}
	return y
}

// addDistinct appends the examples among rows lo to hi−1 that have any weight.
func (f *fit) addDistinct(e *examples, lo, hi int) error {
	seen := make(map[[16]byte]int32, hi-lo)
	key, y := make([]byte, 4*f.Inputs), make([]float64, f.Outputs)
	nonNegative := hi <= f.Train && f.Kernel.Traits().NeedsNonNegative // a later row may fall a little below
	add := func(row int, x []float32) error {
		w := f.weight(row)
		if w == 0 {
			return nil
		}
		for j, v := range x {
			if !(math.Abs(float64(v)) <= math.MaxFloat32) {
				return errors.New("the kernel's inputs are not all finite")
			}
			if v < 0 && nonNegative {
				return errors.New("a χ² kernel's inputs must not be negative, and these are; put ReLU or Sigmoid " +
					"below it, or give the data's Split the Scaling datasets.MinMax")
			}
			binary.LittleEndian.PutUint32(key[4*j:], math.Float32bits(v+0)) // −0 + 0 is 0
		}
		f.Target(y, row)
		digest := sha256.Sum256(key)
		i, isCopy := seen[[16]byte(digest[:])]
		if !isCopy {
			seen[[16]byte(digest[:])] = int32(e.len())
			e.rows, e.weights = append(e.rows, int32(row)), append(e.weights, w)
			e.y.Data, e.y.Rows = append(e.y.Data, y...), e.len()
			return nil
		}
		e.weights[i] += w
		means := e.y.Row(int(i))
		for j := range means {
			means[j] += (y[j] - means[j]) * (w / e.weights[i])
		}
		return nil
	}
	return f.visit(lo, hi, func(at int, x compute.Matrix) error {
		values, stride, err := compute.Borrow(f.Device, x)
		for i := 0; i < x.Rows && err == nil; i++ {
			err = add(at+i, values[i*stride:][:x.Cols])
		}
		return err
	})
}

// arrange finds the examples, and puts those to learn from before those that are held out, each in a random order.
// If no validation row counts, it holds out a fifth of the training rows.
func (f *fit) arrange() error {
	all := examples{y: cpu.Dense{Cols: f.Outputs, Stride: f.Outputs}}
	if err := f.addDistinct(&all, 0, f.Train); err != nil {
		return err
	}
	f.learning = all.len()
	if f.learning == 0 {
		return errors.New("no training row has any weight")
	}
	if err := f.addDistinct(&all, f.Train, f.Train+f.Validation); err != nil {
		return err
	}
	rng := f.Scope.Stream("order")
	order := rng.Perm(f.learning)
	for _, i := range rng.Perm(all.len() - f.learning) {
		order = append(order, int32(f.learning)+i)
	}
	f.validated = all.len() > f.learning
	if !f.validated {
		f.learning -= min((f.learning+3)/5, mostCalibrating)
		if f.Rank != nil {
			rank := func(i int32) float64 { return f.Rank(int(all.rows[i])) }
			slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(rank(a), rank(b)) })
			for _, part := range [][]int32{order[:f.learning], order[f.learning:]} {
				unshuffled := slices.Clone(part)
				for i, j := range rng.Perm(len(part)) {
					part[i] = unshuffled[j]
				}
			}
		}
	}
	f.all = all.pick(order)
	return nil
}

// heldOut returns where at most so many of the examples that judge a fit begin and end. A lone example judges itself.
func (f *fit) heldOut(most int) (lo, hi int) {
	lo = min(f.learning, f.all.len()-1)
	return lo, min(lo+most, f.all.len())
}

// gather returns the inputs of some of the problem's rows, mapped.
func (f *fit) gather(rows []int32, m Map) (points, error) {
	arena := &compute.Arena{Device: f.Device}
	defer arena.Close()
	op, z := m.on(arena, f.Inputs), newPoints(len(rows), m.width(f.Inputs))
	places := make([]int32, f.Train+f.Validation) // from 1
	for i, row := range rows {
		places[row] = int32(i + 1)
	}
	return z, f.visit(0, len(places), func(at int, x compute.Matrix) error {
		values, stride, err := compute.Borrow(f.Device, op.apply(x))
		for i := 0; i < x.Rows && err == nil; i++ {
			if place := int(places[at+i]); place > 0 {
				copy(z.row(place-1), values[i*stride:])
			}
		}
		return err
	})
}

// visit passes the problem's rows from lo to hi−1 to do, at most mapRows at a time.
func (f *fit) visit(lo, hi int, do func(at int, x compute.Matrix) error) error {
	return f.Rows(lo, hi, func(at int, x compute.Matrix) error {
		for top, bottom := range spans(x.Rows, mapRows) {
			if err := do(at+top, x.Slice(top, bottom)); err != nil {
				return err
			}
		}
		return f.poll()
	})
}
