package kernels

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/random"
)

// Gram returns the matrix of k(xᵢ, yⱼ). A nil y stands for x, and a nil k for RBF{}.
// A γ that is to come from the data comes from y.
func Gram(k Kernel, x, y mat.Matrix) (_ *mat.Dense, err error) {
	defer wrap(&err)
	kernel, err := describe(k)
	if err != nil {
		return nil, err
	}
	left, err := rowsOf("x", x, 0, kernel)
	right := left
	if err == nil && y != nil {
		right, err = rowsOf("y", y, left.Cols, kernel)
	}
	if err != nil {
		return nil, err
	}
	d, err := deviceFor(left.Rows, right.Rows)
	if err != nil {
		return nil, err
	}
	return nn.ToHost(d, adapt(kernel, right).Gram(d, upload(d, left), upload(d, right)))
}

// Mul returns a·b. It is the float32 product that the rest of the library uses.
func Mul(a, b mat.Matrix) (_ *mat.Dense, err error) {
	defer wrap(&err)
	var p compute.Product
	left, err := narrow("a", untransposed(a, &p.TransA))
	if err != nil {
		return nil, err
	}
	right, err := narrow("b", untransposed(b, &p.TransB))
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
	p.A, p.B, p.C = upload(d, left), upload(d, right), d.Alloc(rows, cols)
	d.Product(p)
	return nn.ToHost(d, p.C)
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
		return fmt.Errorf("%s needs about %.3g GB, and this machine has %.3g GB", what, bytes/1e9, float64(d.Capacity())/1e9)
	}
	return nil
}

func narrow(name string, m mat.Matrix) (*nn.Given, error) {
	if nn.Absent(m) {
		return nil, fmt.Errorf("%s is nil", name)
	}
	g := &nn.Given{Values: nn.Narrow(m)}
	if g.Rows, g.Cols = m.Dims(); len(g.Values) == 0 {
		return nil, fmt.Errorf("%s is an empty matrix", name)
	}
	return g, nil
}

// rowsOf checks inputs of k. A width of 0 allows any.
func rowsOf(name string, m mat.Matrix, width int, k nn.Kernel) (*nn.Given, error) {
	g, err := narrow(name, m)
	if err != nil {
		return nil, err
	}
	if err := g.Check(name, false); err != nil {
		return nil, err
	}
	if width != 0 && g.Cols != width {
		return nil, fmt.Errorf("%s has rows of %d values, not %d", name, g.Cols, width)
	}
	if k.NonNegative() {
		if i := slices.IndexFunc(g.Values, func(x float32) bool { return x < 0 }); i >= 0 {
			return nil, fmt.Errorf("%s has %v in row %d, column %d, and the inputs of %s must not be negative", name, g.Values[i], i/g.Cols, i%g.Cols, k.Name)
		}
	}
	return g, nil
}

func upload(d compute.Device, g *nn.Given) compute.Matrix {
	return compute.Upload(d, g.Rows, g.Cols, g.Values)
}

// adapt gives k the γ of some rows of x, the same ones whatever the seed.
func adapt(k nn.Kernel, x *nn.Given) nn.Kernel {
	if k.Scale == 0 {
		return k
	}
	some := random.New(0, "probe").Perm(x.Rows)[:min(x.Rows, nn.ProbeRows)]
	return k.Adapt(sample{Given: x}.Raw(some), x.Cols)
}
