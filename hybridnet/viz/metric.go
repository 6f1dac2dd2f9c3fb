package viz

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Metric draws the matrix M that a [hybridnet.KernelRidge] has learned, divided by its trace. Its diagonal says how
// much each scaled input counts in a distance, and the other entries which inputs count together.
//
// It shows the 20 inputs that count most, as bars if M is diagonal, and printing it lists them all. Images have
// a map of the diagonal. An ensemble stands for the member of most weight that has learned a metric.
func Metric(m *hybridnet.Model) *Figure {
	if err := checkModels("Metric", m); err != nil {
		return failedFigure(err)
	}
	m, metric, err := metricOf(m)
	if err != nil {
		return failedFigure(fmt.Errorf("viz.Metric: %w", err))
	}
	rows, inputs := metric.Dims()
	shares := make([]float64, inputs)
	for j := range shares {
		shares[j] = metric.At(min(j, rows-1), j)
	}
	trace := cmp.Or(floats.Sum(shares), 1)
	floats.Scale(1/trace, shares)
	metric.Scale(1/trace, metric)

	var f *Figure
	if len(m.Layers) == 1 && m.Image.Channels > 0 {
		f = pixelShares(shares, m.Image.Height, m.Image.Width)
	} else {
		f = inputShares(metric, shares, headInputs(m, inputs))
	}
	f.Title = describe.Title(m.Run)
	return f
}

const shareOfMetric = "Share of the metric"

// metricOf returns m or one of its members, and the metric of that.
func metricOf(m *hybridnet.Model) (*hybridnet.Model, *mat.Dense, error) {
	members := slices.Clone(m.Members)
	slices.SortStableFunc(members, func(a, b *hybridnet.Model) int { return cmp.Compare(b.Weight, a.Weight) })
	for _, candidate := range append(members, m) {
		if head, ok := candidate.Run.Head.(hybridnet.KernelRidge); ok && head.Learn != "" {
			metric, err := candidate.Tensor(hybridnet.Output, "metric")
			return candidate, metric, err
		}
	}
	return nil, nil, errors.New("the model has learned no metric; give its run the Head " +
		"hybridnet.KernelRidge{Learn: kernels.FullMatrix}, or see viz.Importance, which takes any model")
}

// headInputs names the inputs of m's head.
func headInputs(m *hybridnet.Model, inputs int) (names []string) {
	if len(m.Layers) == 1 {
		return m.Inputs
	}
	for j := range inputs {
		names = append(names, "feature "+strconv.Itoa(j))
	}
	return names
}

func pixelShares(shares []float64, height, width int) *Figure {
	pixels, channels := make([]float64, height*width), len(shares)/(height*width)
	for j, share := range shares {
		pixels[j/channels] += share
	}
	p := heat{mat.NewDense(height, width, pixels), colorScale{0, floats.Max(pixels)}}.plot()
	p.Title.Text = shareOfMetric
	top := floats.MaxIdx(pixels)
	f := &Figure{Plots: []*plot.Plot{p}}
	f.text = fmt.Sprintf("%s: at most %s, in pixel %d down and %d across", shareOfMetric,
		describe.Number(pixels[top], 3), top/width+1, top%width+1)
	f.proportion(vg.Length(height) / vg.Length(width))
	return f
}

func inputShares(metric *mat.Dense, shares []float64, names []string) *Figure {
	var ranked []rise
	for j, share := range shares {
		ranked = append(ranked, rise{group: j, mean: share})
	}
	shown := largest(ranked)
	t := Table{Header: []string{"input", shareOfMetric}}
	for _, r := range ranked {
		t.Rows = append(t.Rows, []string{names[r.group], describe.Score(r.mean)})
	}
	f := &Figure{text: t.String()}
	if metric.RawMatrix().Rows == 1 {
		f.addBars(shown, func(input int) string { return names[input] }, shareOfMetric, "")
	} else {
		f.addMetricMap(metric, shown, names)
	}
	f.Plots[0].Title.Text = firstOf(len(shown), len(ranked), "input")
	return f
}

func (f *Figure) addMetricMap(metric *mat.Dense, shown []rise, names []string) {
	labels := make([]string, len(shown))
	part, places := mat.NewDense(len(shown), len(shown), nil), make([]float64, len(shown))
	for i, row := range shown {
		labels[i], places[i] = names[row.group], float64(i)
		for j, column := range shown {
			part.Set(i, j, metric.At(row.group, column.group))
		}
	}
	p := heat{part, colorScale{min(0, mat.Min(part)), mat.Max(part)}}.plot()
	p.X.Label.Text = "The metric, over its trace"
	nameBlocks(p, labels, places)
	f.Plots = []*plot.Plot{p}
	f.proportion(1)
}
