package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute/cores"
)

// Learning is how many of a kernel's γ are learned. Its values are those of kernels.Learning.
type Learning string

// The ways.
const (
	Fixed    Learning = ""
	Shared   Learning = "shared"
	PerInput Learning = "per input"
	// FullMatrix is a whole metric, which only a kernel machine learns.
	FullMatrix Learning = "full matrix"
)

// scalable is a family that has a bandwidth γ. Its public type has the fields Gamma, Scale and Learn.
type scalable interface{ metric() metric }

// metric is what a family's γ multiplies.
type metric struct {
	// between returns it for two rows.
	between func(x, y []float64) float64
	// power is p such that multiplying the inputs by s does what multiplying γ by sᵖ does.
	power float64
	// root says that it is the square root of a sum over the inputs, and not the sum itself.
	root bool
	// fromOrigin says that its typical size is that between a row and zero, and not between two rows.
	fromOrigin bool
}

func (k Kernel) hasBandwidth() bool {
	_, ok := k.Family.(scalable)
	return ok
}

// Power is that of k's metric. It must have a γ.
func (k Kernel) Power() float64 { return k.Family.(scalable).metric().power }

// resolveBandwidth gives k its one canonical form: γ itself, or else the multiple of the data's.
func (k *Kernel) resolveBandwidth() error {
	if k.Learn == FullMatrix {
		return errors.New("a kernel cannot learn a FullMatrix by itself; " +
			"give the run the Head hybridnet.KernelRidge{Learn: kernels.FullMatrix}")
	}
	if k.Learn != Fixed && k.Learn != Shared && k.Learn != PerInput {
		return fmt.Errorf("there is no Learning %q; use kernels.Shared or kernels.PerInput", k.Learn)
	}
	if err := cmp.Or(checkPositive("Gamma", k.Gamma), checkPositive("Scale", k.Scale)); err != nil {
		return err
	}
	k.open = k.Gamma == 0 && k.Scale == 0
	k.Scale = cmp.Or(k.Scale, 1)
	if k.Gamma != 0 {
		k.Gamma *= k.Scale
		k.Scale = 0
	}
	return checkPositive("Gamma times Scale", k.Gamma)
}

// checkPositive accepts 0 and the positive numbers that a float32 can hold.
func checkPositive(field string, x float64) error {
	if x == 0 || x >= math.SmallestNonzeroFloat32 && x <= math.MaxFloat32 {
		return nil
	}
	return fmt.Errorf("%s is %v; give a positive number that fits a float32, or leave it at 0", field, x)
}

// Open reports whether k, or a kernel within it, has a γ whose size its user has said nothing of.
func (k Kernel) Open() bool {
	return slices.ContainsFunc(k.within(), func(k Kernel) bool { return k.open })
}

// WithScale returns k with each open γ at so many times the one that its inputs suggest.
func (k Kernel) WithScale(scale float64) Kernel {
	return k.rewrite(func(k Kernel) Kernel {
		if k.open {
			k.Scale, k.open = scale, false
		}
		return k
	})
}

// withGammaOf returns k with its Scale times the γ that a sample suggests.
func (k Kernel) withGammaOf(s Sample) Kernel {
	m := k.Family.(scalable).metric()
	channels := float64(max(s.Channels, 1))
	if m.root {
		channels = math.Sqrt(channels)
	}
	most := 1e30
	if s.Precise {
		most = 1e300
	}
	k.Gamma = k.Scale * channels
	k.Scale, k.open = 0, false
	typical := m.median(s.Rows)
	if typical > 0 {
		k.Gamma = min(max(k.Gamma/typical, 1/most), most)
	}
	return k
}

// Spread returns γ times the median of what it multiplies among some rows, or 0 if k has no γ.
func (k Kernel) Spread(rows *mat.Dense) float64 {
	if k.Gamma == 0 {
		return 0
	}
	return k.Gamma * k.Family.(scalable).metric().median(rows)
}

// median returns the metric's median among some rows, leaving out zeros.
func (m metric) median(rows *mat.Dense) float64 {
	n, width := rows.Dims()
	origin := make([]float64, width)
	row := func(i int) []float64 { return rows.RawRowView(i % n) }
	all := make([]float64, n*(n/2+1))
	cores.Each(n, n/2*width, func(i int) {
		if m.fromOrigin {
			all[i] = m.between(row(i), origin)
			return
		}
		// Round a circle, each row takes the next half, and one of two opposite rows takes the other.
		for step := 1; 2*step < n || 2*step == n && i < step; step++ {
			all[i*(n/2+1)+step] = m.between(row(i), row(i+step))
		}
	})
	all = slices.DeleteFunc(all, func(d float64) bool { return !(d > 0) })
	if len(all) == 0 {
		return 0
	}
	slices.Sort(all)
	return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
}

// SquaredDistance returns ‖x − y‖², by differences in float64.
func SquaredDistance[T float32 | float64](x, y []T) float64 {
	y = y[:len(x)]
	var even, odd float64 // two sums, so that neither waits for itself
	for ; len(x) > 1; x, y = x[2:], y[2:] {
		e, d := float64(x[1])-float64(y[1]), float64(x[0])-float64(y[0])
		even, odd = even+d*d, odd+e*e
	}
	sum := even + odd
	if len(x) == 1 {
		d := float64(x[0]) - float64(y[0])
		sum += d * d
	}
	return sum
}
