package machine

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/chain"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// A Map is what becomes of a row x before the kernel sees it: z = x·R, for a matrix R that may be diagonal.
// The zero Map leaves rows as they are.
type Map struct {
	root   bool      // each input is first replaced by its square root, and a negative one by 0
	scales cpu.Dense // R's diagonal, in one row; or
	matrix cpu.Dense // R, with a row for each input
}

// width returns that of z, for so many inputs.
func (m Map) width(inputs int) int {
	if m.matrix.Rows > 0 {
		return m.matrix.Cols
	}
	return inputs
}

// tensor returns R as it is kept, with its name, or no name for the identity.
func (m Map) tensor() (name string, r cpu.Dense) {
	switch {
	case m.matrix.Rows > 0:
		return mapName, m.matrix
	case m.scales.Rows > 0:
		return scalesName, m.scales
	}
	return "", r
}

// rootProgram is √max(x, 0).
var rootProgram = &chain.Program{Registers: 3, Setup: 1, Code: []chain.Instruction{
	{Op: chain.Constant, Dst: 0},
	{Op: chain.Load, Dst: 1},
	{Op: chain.Max, Dst: 2, A: 1, B: 0},
	{Op: chain.Sqrt, Dst: 1, A: 2},
	{Op: chain.Store, A: 1},
}}

// mapRows is the most rows that a mapOp takes at a time.
const mapRows = 528

// mapOp is a Map on a device. The parts that it lacks are absent.
type mapOp struct {
	d                        compute.Device
	scales, matrix, roots, z compute.Matrix
}

func (m Map) on(d compute.Device, inputs int) *mapOp {
	o := &mapOp{d: d}
	if m.root {
		o.roots = d.Alloc(mapRows, inputs)
	}
	if m.scales.Rows > 0 {
		o.scales, o.z = narrow(m.scales).upload(d), d.Alloc(mapRows, inputs)
	}
	if m.matrix.Rows > 0 {
		o.matrix, o.z = narrow(m.matrix).upload(d), d.Alloc(mapRows, m.matrix.Cols)
	}
	return o
}

// apply returns z, which is valid until the next call.
func (o *mapOp) apply(x compute.Matrix) compute.Matrix {
	if o.roots.Present() {
		whole := func(m compute.Matrix) []compute.Operand {
			return []compute.Operand{{Matrix: m, Down: compute.RowAxis, Across: compute.ColumnAxis}}
		}
		roots := o.roots.Top(x.Rows)
		o.d.Chain(compute.Chain{
			Program: rootProgram, Rows: x.Rows, Cols: x.Cols, Passes: 1, Inputs: whole(x), Results: whole(roots),
		})
		x = roots
	}
	z := o.z.Top(x.Rows)
	switch {
	case o.scales.Present():
		o.d.Multiply(z, x, o.scales)
	case o.matrix.Present():
		o.d.Product(compute.Product{C: z, A: x, B: o.matrix, Reused: true})
	default:
		return x
	}
	return z
}

// of returns z for rows on the host.
func (m Map) of(d compute.Device, x points) (points, error) {
	arena := &compute.Arena{Device: d}
	defer arena.Close()
	op, room, z := m.on(arena, x.cols), arena.Alloc(mapRows, x.cols), newPoints(x.rows, m.width(x.cols))
	for lo, hi := range spans(x.rows, mapRows) {
		d.Write(room.Top(hi-lo), x.slice(lo, hi).values)
		if err := d.Read(z.slice(lo, hi).values, op.apply(room.Top(hi-lo))); err != nil {
			return z, err
		}
	}
	return z, nil
}
