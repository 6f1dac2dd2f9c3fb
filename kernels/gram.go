package kernels

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// Gram returns the matrix of k(xᵢ, yⱼ), to float64's precision. A nil y stands for x,
// and a nil k for RBF{}. A γ that is to come from the data comes from y.
func Gram(k Kernel, x, y mat.Matrix) (_ *mat.Dense, err error) {
	defer wrap(&err)
	form, err := takeApart(k)
	if err != nil {
		return nil, err
	}
	left, err := checked("x", x, 0, form)
	right := left
	if err == nil && y != nil {
		right, err = checked("y", y, left.cols, form)
	}
	if err != nil {
		return nil, err
	}
	d, err := cpu.Open(0)
	if err != nil {
		return nil, err
	}
	if err := fits(d, 8*float64(left.n)*float64(right.n), fmt.Sprintf("a %d×%d result", left.n, right.n)); err != nil {
		return nil, err
	}
	form, err = right.adapted()
	if err != nil {
		return nil, err
	}
	return gramWith(d, form, right.values)(left.values), nil
}

// gramWith returns a function that gives the matrix of k(xᵢ, yⱼ) for any x.
func gramWith(d *cpu.Device, k kernel.Kernel, y *mat.Dense) func(x *mat.Dense) *mat.Dense {
	return k.OnHost(d, y.RawMatrix().Cols, nil).Against(y)
}

// Mul returns a·b. It is the float32 product that the rest of the library uses.
func Mul(a, b mat.Matrix) (_ *mat.Dense, err error) {
	defer wrap(&err)
	var p compute.Product
	left, err := shaped("a", untransposed(a, &p.TransA), 0, kernel.Kernel{})
	if err != nil {
		return nil, err
	}
	right, err := shaped("b", untransposed(b, &p.TransB), 0, kernel.Kernel{})
	if err != nil {
		return nil, err
	}
	rows, inner := a.Dims()
	other, cols := b.Dims()
	if inner != other {
		return nil, fmt.Errorf("a %d×%d matrix cannot multiply a %d×%d one", rows, inner, other, cols)
	}
	d, err := deviceFor(rows, cols)
	if err != nil {
		return nil, err
	}
	p.A, p.B = linalg.ToDevice(d, left.values), linalg.ToDevice(d, right.values)
	p.C = d.Alloc(rows, cols)
	d.Product(p)
	return linalg.ToHost(d, p.C)
}

// untransposed saves reading a matrix across its rows.
func untransposed(m mat.Matrix, transposed *bool) mat.Matrix {
	if t, ok := m.(mat.Transpose); ok {
		*transposed = true
		return t.Matrix
	}
	return m
}

func wrap(err *error) {
	if *err != nil {
		*err = fmt.Errorf("kernels: %w", *err)
	}
}

// deviceFor returns the CPU, if a result of the given shape fits in its memory.
func deviceFor(rows, cols int) (compute.Device, error) {
	d, err := cpu.Open(0)
	if err != nil {
		return nil, err
	}
	return d, fits(d, 16*float64(rows)*float64(cols), fmt.Sprintf("a %d×%d result", rows, cols))
}

func fits(d compute.Device, bytes float64, what string) error {
	if bytes > float64(d.Capacity()) {
		return fmt.Errorf("%s needs about %.3g GB, and this machine has %.3g GB", what, bytes/1e9,
			float64(d.Capacity())/1e9)
	}
	return nil
}
