package machine

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// A Machine is a fitted function. It never changes, so goroutines may share it.
type Machine struct {
	Facts
	expansion
	inputs Map
}

// Facts are all of a machine but its kernel and its tensors.
type Facts struct {
	Alpha   float64     `json:"alpha"`
	Offset  []float64   `json:"offset"`         // b
	Link    *score.Link `json:"link,omitempty"` // of a classifier
	Root    bool        `json:"root,omitempty"` // as in Map
	Map     string      `json:"map,omitempty"`  // the name of the tensor that holds R, if there is one
	Precise bool        `json:"precise,omitempty"`

	// These tell how it was fitted.
	Learn  kernel.Learning `json:"learn,omitempty"`
	Method Method          `json:"method"`
	Rows   int             `json:"rows"`   // distinct ones
	Trials int             `json:"trials"` // of settings
	Rounds int             `json:"rounds"` // of learning that the metric has had

	Validated bool `json:"validated,omitempty"` // the rows that were held out are the validation rows
}

// Method is how a machine's equations were solved.
type Method string

// The methods.
const (
	Factored    Method = "factored"
	Swept       Method = "swept"
	OnLandmarks Method = "landmarks"
)

// Kernel returns m's, with all its settings.
func (m *Machine) Kernel() kernel.Kernel { return m.kernel }

// Centres returns how many rows m keeps.
func (m *Machine) Centres() int { return m.centres.rows }

// Expansion returns m's function, before any link.
func (m *Machine) Expansion() kernel.Expansion {
	e := kernel.Expansion{
		Root: m.inputs.root, Map: m.inputs.matrix, Kernel: m.kernel,
		Centres: cpu.DenseOf(m.centres.wide()), Coefficients: m.coefficients, Offset: m.Offset,
	}
	if m.inputs.scales.Rows > 0 {
		e.Scales = m.inputs.scales.Row(0)
	}
	return e
}

// The names of a machine's tensors. It has a metric if it has learned one, and a map if that mixes the inputs.
const (
	centresName      = "centres"
	coefficientsName = "coefficients"
	scalesName       = "scales"
	mapName          = "map"
	metricName       = "metric"
)

// mostMetric is the most inputs whose whole metric is a tensor. More have its diagonal.
const mostMetric = 2048

// tensorOf returns a view of a matrix that has no gaps between its rows.
func tensorOf(m cpu.Dense) safetensors.Tensor {
	return safetensors.Tensor{Rows: m.Rows, Cols: m.Cols, Doubles: m.Data[:m.Rows*m.Cols]}
}

// denseOf is the inverse of tensorOf.
func denseOf(t safetensors.Tensor) cpu.Dense {
	return cpu.Dense{Rows: t.Rows, Cols: t.Cols, Stride: t.Cols, Data: t.Float64s()}
}

// Tensors returns those that a file holds of m. They must not be changed.
func (m *Machine) Tensors(d cpu.Double) safetensors.Map {
	tensors := safetensors.Map{
		centresName:      {Rows: m.centres.rows, Cols: m.centres.cols, Floats: m.centres.values},
		coefficientsName: tensorOf(m.coefficients),
	}
	if name, r := m.inputs.tensor(); name != "" {
		tensors[name] = tensorOf(r)
	}
	if m.learnsMetric() {
		tensors[metricName] = tensorOf(m.metric(d))
	}
	return tensors
}

func (f Facts) learnsMetric() bool { return f.Learn != kernel.Fixed }

// metric returns M = R·Rᵀ, or its diagonal in one row.
func (m *Machine) metric(d cpu.Double) cpu.Dense {
	r := m.inputs.matrix
	diagonal := slices.Clone(m.inputs.scales.Data)
	floats.Mul(diagonal, diagonal)
	for i := range r.Rows {
		diagonal = append(diagonal, floats.Dot(r.Row(i), r.Row(i)))
	}
	if m.Learn == kernel.PerInput || len(diagonal) > mostMetric {
		return rowOf(diagonal...)
	}
	whole := cpu.NewDense(len(diagonal), len(diagonal))
	if r.Rows > 0 {
		d.Product(cpu.DoubleProduct{C: whole, A: r, B: r, TransB: true})
	}
	for i, x := range diagonal {
		whole.Row(i)[i] = x
	}
	return whole
}

// Open makes a machine again. It checks that its parts fit each other, and so many inputs and outputs.
func Open(facts Facts, k kernel.Kernel, inputs, outputs int, from safetensors.Source) (_ *Machine, err error) {
	tensors := safetensors.Map{}
	for _, name := range []string{centresName, coefficientsName, facts.Map} {
		if name == "" {
			continue
		}
		if tensors[name], err = from(name); err != nil {
			return nil, err
		}
	}
	c := tensors[centresName]
	m := &Machine{
		Facts:     facts,
		expansion: expansion{k, facts.Precise, points{c.Rows, c.Cols, c.Floats}, denseOf(tensors[coefficientsName])},
		inputs:    Map{facts.Root, denseOf(tensors[scalesName]), denseOf(tensors[mapName])},
	}
	is := func(t cpu.Dense, rows, cols int) bool {
		return t.Rows == rows && t.Cols == cols && len(t.Data) == rows*cols
	}
	scales, matrix := m.inputs.scales, m.inputs.matrix
	fits := c.Rows > 0 && c.Cols > 0 && c.Cols == m.inputs.width(inputs) && len(c.Floats) == c.Rows*c.Cols &&
		is(m.coefficients, c.Rows, outputs) && len(facts.Offset) == outputs &&
		(scales.Rows == 0 || is(scales, 1, inputs)) &&
		(matrix.Rows == 0 || is(matrix, inputs, c.Cols)) && k.Present() && k.Fits(c.Cols) == nil
	if !fits {
		return nil, fmt.Errorf("%w: the kernel machine's tensors do not fit the model", safetensors.ErrDamaged)
	}
	return m, nil
}

// A Predictor is a machine with memory on a device. It serves one goroutine at a time.
type Predictor struct {
	*Machine
	mapped   *mapOp
	evaluate evaluator
	values   cpu.Dense
}

// On puts m on a device, for rows of so many inputs. What it allocates there is the caller's to free.
func (m *Machine) On(d compute.Device, host *cpu.Device, inputs int) *Predictor {
	return &Predictor{m, m.inputs.on(d, inputs), m.on(d, host, mapRows), cpu.NewDense(mapRows, len(m.Offset))}
}

// Outputs sets dst to a regression's values or a classifier's logits, for each of x's rows.
func (p *Predictor) Outputs(ctx context.Context, dst []float32, x compute.Matrix) error {
	for lo, hi := range spans(x.Rows, mapRows) {
		values := p.values.Slice(0, hi-lo)
		if err := p.evaluate(values, p.mapped.apply(x.Slice(lo, hi)), ctx.Err); err != nil {
			return err
		}
		for i := range values.Rows {
			floats.Add(values.Row(i), p.Offset)
		}
		if p.Link != nil {
			p.Link.Apply(values.Data)
		}
		linalg.Convert(dst[lo*values.Cols:], values.Data)
	}
	return nil
}
