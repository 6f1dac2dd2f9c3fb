package expr

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/chain"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

type weights = map[string]float64

func layerSpec(width int, w weights) Spec {
	return Spec{Kind: Layer, Variables: []Variable{{"x", Full}}, Weights: w, Width: width}
}

func kernelSpec(w weights) Spec {
	return Spec{
		Kind: Kernel, Weights: w, Definitions: map[string]string{"r": "sqrt(r2)"},
		Variables: []Variable{{"r2", Full}, {"dot", Full}, {"x", RowTerms}, {"y", ColumnTerms}, {"l", PerTerm}},
	}
}

func lossSpec(w weights) Spec {
	return Spec{Kind: Loss, Weights: w, Variables: []Variable{{"z", Full}, {"y", Full}, {"w", PerRow}, {"q", PerColumn}}}
}

func parse(t testing.TB, text string, spec Spec) *Formula {
	t.Helper()
	f, err := Parse(text, spec)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return f
}

func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*(1+math.Abs(want))
}

// at returns the value and slope of a formula in z.
func at(t *testing.T, text string, z float64) (value, slope float64) {
	p := parse(t, text, lossSpec(nil)).Point(0)
	p.Inputs[0][0] = z
	return p.Value(), slopesAt(p)[0][0]
}

// slopesAt returns the gradients of a point's variables, and then of its weights.
func slopesAt(p *Point) (slopes [][]float64) {
	var grads []compute.Matrix
	for i, m := range slices.Concat(p.inputs, p.weights) {
		slopes = append(slopes, make([]float64, m.Cols))
		grads = append(grads, asRow(slopes[i]))
	}
	wanted := Wanted{Weights: true}
	for _, v := range p.bound.f.variables {
		wanted.Variables = append(wanted.Variables, v.Name)
	}
	b := p.bound.f.Bind(Host(), p.bound.size, wanted)
	b.Forward(p.out, p.inputs, p.weights)
	b.Backward(asRow([]float64{1}), grads[:len(p.inputs)], grads[len(p.inputs):])
	return slopes
}

func TestValues(t *testing.T) {
	const z = 0.3
	for text, want := range map[string]float64{
		"1/2 + z": 0.8, "7/2*z": 1.05, "-z - -2*z": z, "0x10*z + 1_000": 1004.8, "pi*z // a ^ in a comment": math.Pi * z,
		"exp(z)": math.Exp(z), "log(z)": math.Log(z), "sqrt(z)": math.Sqrt(z), "abs(-z)": z, "sign(-z)": -1,
		"sin(z)": math.Sin(z), "cos(z)": math.Cos(z), "tan(z)": math.Tan(z),
		"asin(z)": math.Asin(z), "acos(z)": math.Acos(z), "atan(z)": math.Atan(z),
		"sinh(z)": math.Sinh(z), "cosh(z)": math.Cosh(z), "tanh(z)": math.Tanh(z), "erf(z)": math.Erf(z),
		"sigmoid(z)": 1 / (1 + math.Exp(-z)), "softplus(z)": math.Log(1 + math.Exp(z)),
		"silu(z)": z / (1 + math.Exp(-z)), "gelu(z)": z * math.Erfc(-z/math.Sqrt2) / 2, "relu(z) + relu(-z)": z,
		"pow(-z, 3)": -0.027, "pow(z, -2)": 1 / 0.09, "pow(z, 2.5)": math.Pow(z, 2.5), "pow(z, 0.7)": math.Pow(z, 0.7),
		"pow(2, z)": math.Pow(2, z), "z + pow(z, 0)": 1.3, "min(1, z, 2)": z, "max(z, 0.1, 0.5)": 0.5,
		"log(cosh(z))": math.Log(math.Cosh(z)), "log(cosh(z + 1000))": 1000.3 - math.Ln2, "log(sigmoid(z - 1000))": -999.7,
		"where(z > 0 && z <= 0.3, 1, 2)": 1, "where(z >= 1 || z < 0, 1, 2)": 2, "where(!(z != 0.3), z, 2)": z,
		"u, v := 2*z, z == 0\ns := u*u; where(v, u, s);": 0.36,
	} {
		if got, _ := at(t, text, z); !near(got, want, 1e-14) {
			t.Errorf("%s is %v, want %v", text, got, want)
		}
	}
}

func TestSlopesAreFiniteAtZero(t *testing.T) {
	for text, want := range map[string]float64{
		"sqrt(z)": 0, "abs(z)": 0, "pow(z, 0.7)": 0, "pow(z, 1.5)": 0, "pow(z, 1)": 1, "pow(abs(z), 1 + z)": 0,
		"exp(-sqrt(z*z))": 0, "max(z, 0)": 0.5, "relu(z)": 0, "log(cosh(z))": 0, "acos(1 - z*z)": 0,
		"where(z > 0, log(z), 2*z)": 2, "where(z == 0, 1, sin(z)/z)": 0, "where(z < 1, z, sqrt(z - 1))": 1,
		"max(log(z), z - 1)": 1,
	} {
		if _, got := at(t, text, 0); got != want {
			t.Errorf("the slope of %s is %v, want %v", text, got, want)
		}
	}
}

func TestEveryOperationHasItsRule(t *testing.T) {
	for op := chain.Add; op < chain.Ops; op++ {
		if len(slopes[op]) != op.Arguments() {
			t.Errorf("operation %d has %d arguments and %d slopes", op, op.Arguments(), len(slopes[op]))
		}
	}
}

func TestMistakes(t *testing.T) {
	a := weights{"a": 1}
	layer := layerSpec(3, nil)
	for _, c := range []struct {
		text string
		spec Spec
		want string
	}{
		{"1 + x^2", layer, "at character 6: ^ is not a power"},
		{"x**2", layer, "at character 2: ** is not a power"},
		{"é := x\né + é²", layer, "at line 2, character 6: ² is not a power"},
		{"2x", layer, "at character 2: an operator is missing"},
		{"2(x + 1)", layer, "at character 2: an operator is missing"},
		{"sin(x", layer, "a ) is missing"},
		{"sin(x))", layer, "at character 7: there is a ) too many"},
		{"x +", layer, "ends too soon"},
		{" ", layer, "empty"},
		{"x}; func(){x", layer, "no braces"},
		{"x > 0 ? x : 0", layer, "where("},
		{"if x > 0 { x }", layer, "where("},
		{"x * (x > 0)", layer, "at character 5: a comparison is not a number"},
		{"where(x, 1, 2)", layer, "must be a comparison"},
		{"math.Exp(x)", layer, "write exp"},
		{"ln(x)", layer, "use log"},
		{"gamma(x)", layer, "there are abs, acos"},
		{"max(x)", layer, "max(x, 0)"},
		{"x[0]", layer, "cannot pick columns"},
		{"x % 2", layer, "has no %"},
		{"b*x", layer, "at character 1: b is not known: the formula is in x; a weight needs a start"},
		{"x + 1/0", layer, "at character 5: this comes to +Inf"},
		{"u = x; u", layer, ":="},
		{"u := x; x", layer, "u is never used"},
		{"x := 1; x", layer, "already has a meaning"},
		{"u := x", layer, "ends with its value"},
		{"x\n+ 1", layer, "only the last statement"},
		{"3", layer, "does not depend on x"},
		{"x + sum(2)", layer, "nothing to sum"},
		{"x + linear(x, 4)", layer, "at character 3: one side has 3 columns and the other 4"},
		{"linear(x, 2.5)", layer, "whole number"},
		{"linear(mean(x))", layer, "whole rows"},
		{"positive(x)", layer, "one of the Weights"},
		{"x", layerSpec(3, a), "does not use the weight a"},
		{"positive(a)*x", layerSpec(3, weights{"a": 0}), "is to be positive"},
		{"a*x", layerSpec(3, weights{"a": math.NaN()}), "not a finite"},
		{"x", layerSpec(3, weights{"x": 1}), "cannot be called x"},
		{"bias1*linear(x)", layerSpec(3, weights{"bias1": 1}), "called bias1"},
		{"abs(x - y)", kernelSpec(nil), "must be summed"},
		{"sum(r2)", kernelSpec(nil), "nothing to sum"},
		{"linear(z)", lossSpec(nil), "only a layer"},
		{"y*y", lossSpec(nil), "does not depend on z"},
		{strings.Repeat("x+", MostBytes/2) + "x", layer, "the most is 4096"},
		{strings.Repeat("(", MostDepth) + "x" + strings.Repeat(")", MostDepth), layer, "nested more than 40"},
		{strings.Repeat("sum(x)+", MostSums+1) + "x", layer, "at most 32"},
	} {
		_, err := Parse(c.text, c.spec)
		var mistake *Error
		if !errors.As(err, &mistake) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.50q gave %v, want %q", c.text, err, c.want)
		}
	}
}

func TestWeights(t *testing.T) {
	f := parse(t, "positive(a); shared(s)*a*sin(fixed(f)*linear(b*x, 5, 0.25))",
		layerSpec(3, weights{"a": 1, "b": 2, "f": 30, "s": 4}))
	want := []Weight{
		{Name: "a", Rows: 1, Cols: 5, Positive: true}, {Name: "b", Rows: 1, Cols: 3, Start: 2},
		{Name: "s", Rows: 1, Cols: 1, Start: 4},
		{Name: "weights1", Rows: 3, Cols: 5, Limit: 0.25}, {Name: "bias1", Rows: 1, Cols: 5},
	}
	if !slices.Equal(f.Weights(), want) || f.Outputs() != 5 {
		t.Errorf("the weights are %+v, and there are %d outputs", f.Weights(), f.Outputs())
	}
}

func TestNeverNegative(t *testing.T) {
	for text, want := range map[string]bool{
		"relu(a*x)": true, "max(a*x, 0)": true, "pow(x - a, 2)/mean(exp(x))": true, "tanh(positive(a)*abs(x))": true,
		"a*abs(x)": false, "min(a*x, 1)": false, "-exp(a*x)": false, "where(x <= -1, 0, x)*abs(a)": false,
		"silu(a*x)": false, "linear(abs(a*x))": false, "pow(a*x, 3)": false,
	} {
		if got := parse(t, text, layerSpec(3, weights{"a": 1})).NeverNegative(); got != want {
			t.Errorf("%s is never negative: %v", text, got)
		}
	}
}

func TestKernelAtAPoint(t *testing.T) {
	f := parse(t, "exp(-positive(g)*mean(abs(x - y))) + r", kernelSpec(weights{"g": 2}))
	if !f.Uses("r2") || f.Uses("dot") {
		t.Error("the formula uses r2, and not dot")
	}
	p := f.Point(2)
	p.Inputs[0][0] = 9
	copy(p.Inputs[2], []float64{1, 2})
	copy(p.Inputs[3], []float64{0.5, 3})
	k := math.Exp(-1.5)
	by := slopesAt(p)
	got := slices.Concat([]float64{p.Value()}, by[0], by[2], by[3], by[len(by)-1])
	want := []float64{k + 3, 1.0 / 6, -k, k, k, -k, -1.5 * k}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return near(a, b, 1e-14) }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// trial is a formula with values for its leaves and for its result's gradient.
type trial struct {
	f      *Formula
	size   Size
	shapes [][2]int // of the variables, the weights and the result
	values [][]float64
}

func newTrial(f *Formula, size Size, rng *rand.Rand) *trial {
	c := &trial{f: f, size: size}
	shape := func(e Extent, width int) [2]int {
		down, across := e.sides()
		if e == PerRow && rng.IntN(2) == 0 {
			down, across = across, down
		}
		return [2]int{size.along(down, width), size.along(across, width)}
	}
	for _, v := range f.variables {
		c.shapes = append(c.shapes, shape(v.Extent, size.Cols))
	}
	for _, w := range f.weights {
		c.shapes = append(c.shapes, [2]int{w.Rows, w.Cols})
	}
	c.shapes = append(c.shapes, shape(f.result.extent, f.result.width.columns(size.Cols)))
	for _, s := range c.shapes {
		values := make([]float64, s[0]*s[1])
		for i := range values {
			values[i] = float64(float32(0.1 + rng.Float64()))
		}
		c.values = append(c.values, values)
	}
	return c
}

// bind returns a step that computes the gradients and then the result into the returned matrices.
func (c *trial) bind(d Engine, place func(rows, cols int, values []float64) compute.Matrix) (func(), []compute.Matrix) {
	var in, out []compute.Matrix
	for i, s := range c.shapes {
		in = append(in, place(s[0], s[1], c.values[i]))
		out = append(out, d.Alloc(s[0], s[1]))
	}
	wanted := Wanted{Weights: true}
	for _, v := range c.f.variables {
		wanted.Variables = append(wanted.Variables, v.Name)
	}
	roomy := c.size
	roomy.Rows += 2
	b := c.f.Bind(d, roomy, wanted)
	variables, last := len(c.f.variables), len(in)-1
	return func() {
		b.Forward(out[last], in[:variables], in[variables:last])
		b.Backward(in[last], out[:variables], out[variables:last])
	}, out
}

func (c *trial) onHost() (step func(), results [][]float64) {
	step, out := c.bind(Host(), func(rows, cols int, v []float64) compute.Matrix { return Wrap(rows, cols, cols, v) })
	for _, m := range out {
		results = append(results, valuesOf(m))
	}
	return step, results
}

func (c *trial) onDevice(d compute.Device) (step func(), results []compute.Matrix) {
	return c.bind(d, func(rows, cols int, values []float64) compute.Matrix {
		var narrow []float32
		for _, v := range values {
			narrow = append(narrow, float32(v))
		}
		return compute.Upload(d, rows, cols, narrow)
	})
}

// checkGradients compares every one with central differences.
func (c *trial) checkGradients(t *testing.T, text string) {
	step, results := c.onHost()
	last := len(results) - 1
	objective := func() (sum float64) {
		step()
		for i, y := range results[last] {
			sum += y * c.values[last][i]
		}
		return sum
	}
	for leaf, values := range c.values[:last] {
		for i, v := range values {
			const h = 1e-6
			values[i] = v + h
			above := objective()
			values[i] = v - h
			want := (above - objective()) / (2 * h)
			values[i] = v
			step()
			if !near(results[leaf][i], want, 1e-5) {
				t.Fatalf("%s: gradient %d of leaf %d is %v, want %v", text, i, leaf, results[leaf][i], want)
			}
		}
	}
}

// checkDevice compares a device's results with the host's.
func (c *trial) checkDevice(t *testing.T, text string, d compute.Device) {
	onHost, want := c.onHost()
	onHost()
	step, results := c.onDevice(d)
	step = d.Record(step)
	for range 3 {
		step()
	}
	for i, m := range results {
		got, err := compute.Download(d, m)
		if err != nil {
			t.Fatal(err)
		}
		for j := range got {
			if !near(float64(got[j]), want[i][j], 1e-3) {
				t.Fatalf("%s: element %d of matrix %d is %v on %s, want %v", text, j, i, got[j], d.Name(), want[i][j])
			}
		}
	}
}

// randomFormula returns one in the given names whose values stay moderate. A sum, if it has any, is of sumOf's making.
func randomFormula(rng *rand.Rand, depth int, names []string, sumOf func(depth int) string) string {
	if depth == 0 {
		return names[rng.IntN(len(names))]
	}
	forms := []string{
		"(U + U)", "(U - U)", "U*U", "U/(1 + pow(U, 2))", "-(U)", "exp(-abs(U))", "log(2 + sin(U))", "sqrt(1 + abs(U))",
		"cos(U)", "tanh(U)", "sigmoid(U)", "softplus(U)", "erf(U)", "atan(U)", "gelu(U)", "silu(U)", "log(cosh(U))",
		"pow(1.5 + cos(U), tanh(U))", "pow(sin(U), 3)", "min(U, 0.1 + U)", "max(U, 0.7)", "where(U < 0.61, U, U)",
		"asin(0.9*sin(U))", "sinh(tanh(U))", "S", "S", "S", "S*U",
	}
	var text strings.Builder
	for _, r := range forms[rng.IntN(len(forms))] {
		switch r {
		case 'U':
			text.WriteString(randomFormula(rng, rng.IntN(depth), names, sumOf))
		case 'S':
			text.WriteString(sumOf(depth - 1))
		default:
			text.WriteRune(r)
		}
	}
	return text.String()
}

// eachRandomFormula tries layers, kernels and losses in turn.
func eachRandomFormula(t *testing.T, n int, size Size, test func(text string, c *trial)) {
	for seed := range n {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		w := weights{"a": 1, "b": 1}
		spec, names, sums := layerSpec(size.Cols, w), []string{"x", "x", "a", "b", "0.5"},
			[]string{"mean(x*%s)", "tanh(sum(x + %s))", "tanh(linear(x*%s))", "mean(a*a)*%s", "mean(sin(linear(x*%s, 2)))"}
		inner := names
		switch Kind(seed % 3) {
		case Kernel:
			spec, names = kernelSpec(w), []string{"r", "r2", "dot", "a", "b"}
			inner, sums = []string{"x", "y", "x", "y", "l", "a", "dot"}, []string{"mean(x*%s)", "tanh(sum(y - %s))"}
		case Loss:
			spec, names = lossSpec(w), []string{"z", "y", "w", "q", "a", "b"}
			inner, sums = names, []string{"mean(z*%s)", "tanh(sum(q + %s))"}
		}
		var sumOf func(depth int) string
		sumOf = func(depth int) string {
			return fmt.Sprintf(sums[rng.IntN(len(sums))], randomFormula(rng, depth, inner, sumOf))
		}
		text := fmt.Sprintf("positive(a); u := %s; a*%s + b*sin(u)*%s + u", randomFormula(rng, 4, names, sumOf),
			spec.Variables[0].Name, randomFormula(rng, 3, names, sumOf))
		if seed%2 == 0 {
			text = "shared(b); " + text
		}
		test(text, newTrial(parse(t, text, spec), size, rng))
	}
}

func TestRandomFormulasAgainstFiniteDifferences(t *testing.T) {
	eachRandomFormula(t, 300, Size{Rows: 2, Cols: 3, Depth: 4}, func(text string, c *trial) { c.checkGradients(t, text) })
}

func TestRandomFormulasOnTheCPU(t *testing.T) {
	d := cpu.New(2)
	for _, size := range []Size{{Rows: 1, Cols: 1, Depth: 1}, {Rows: 19, Cols: 35, Depth: 3}} {
		eachRandomFormula(t, 90, size, func(text string, c *trial) { c.checkDevice(t, text, d) })
	}
}

func TestAwkwardShapes(t *testing.T) {
	many, sum := weights{}, "0"
	for i := range MostWeights {
		many[fmt.Sprint("w", i)] = 1
		sum += fmt.Sprintf(" + sin(w%d*x)", i)
	}
	for i := range MostSums {
		sum += fmt.Sprintf(" + x*mean(cos(%d*x))", i)
	}
	for text, w := range map[string]weights{
		"x": nil, "sum(x)": nil, "linear(x, 2)": nil, "sign(linear(x))": nil, "x + a + b": {"a": 1, "b": 1},
		"linear(x, 4)*sigmoid(linear(x, 4))": nil, "u := linear(x); u + linear(u)": nil,
		"u := a*x; linear(u, 2) + linear(u, 2)*mean(u)": {"a": 1}, "x + pow(a, 0)": {"a": 1}, sum: many,
	} {
		c := newTrial(parse(t, text, layerSpec(3, w)), Size{Rows: 2, Cols: 3}, rand.New(rand.NewPCG(1, 2)))
		c.checkGradients(t, text)
		c.checkDevice(t, text, cpu.New(1))
	}
}

func TestAChainIsOneOperationEachWay(t *testing.T) {
	f := parse(t, "x + pow(sin(positive(a)*x), 2)/a", layerSpec(8, weights{"a": 1}))
	b := f.Bind(Host(), Size{Rows: 4, Cols: 8}, Wanted{Variables: []string{"x"}, Weights: true})
	if len(b.forward) != 1 || len(b.backward) != 1 || len(b.own) != 0 {
		t.Errorf("there are %d and %d operations, and %d matrices", len(b.forward), len(b.backward), len(b.own))
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	eachRandomFormula(t, 12, Size{Rows: 9, Cols: 20, Depth: 3}, func(text string, c *trial) {
		step, _ := c.onDevice(cpu.New(1))
		if n := testing.AllocsPerRun(3, step); n != 0 {
			t.Errorf("%s allocates %v times", text, n)
		}
	})
}

// FuzzParse wants an error or a formula that runs, whatever the text.
func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"a*x + pow(sin(a*x), 2)/a", "m := mean(x); a*(x - m)/sqrt(mean(pow(x - m, 2)) + 1e-5)",
		"linear(x, 2)*sigmoid(a*linear(x, 2, 0.1))", "positive(a); exp(-a*sum(abs(x - y)))*r", "x^2", "/* x",
		"where(z > y && !(w == 0), log(cosh(z - y)), fixed(a))", "shared(a)*max(x, 0, sum(x))",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, spec := range []Spec{layerSpec(3, weights{"a": 1}), kernelSpec(weights{"a": 1}), lossSpec(weights{"a": 1})} {
			formula, err := Parse(text, spec)
			if err != nil || slices.ContainsFunc(formula.weights, func(w Weight) bool { return w.Cols > 100 }) {
				continue
			}
			step, _ := newTrial(formula, Size{Rows: 2, Cols: 3, Depth: 4}, rand.New(rand.NewPCG(1, 2))).onHost()
			step()
		}
	})
}
