package viz

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// ROC draws two plots of the classifiers' test rows: the ROC curve, and precision against
// recall. The legend has their areas, AUC and average precision (AP). Of two classes they
// are those of Model.Positive. Of more, each is taken against the rest: a lone model of up
// to ten has a curve for each, and otherwise a model has their mean. It reads no data.
func ROC(models ...*hybridnet.Model) *Figure { return rocFigure("ROC", testRows, models) }

// ValidationROC is [ROC] for the validation rows, which are the ones to choose by. For a lone model of two
// classes it marks some thresholds on both curves, and its own, which [hybridnet.Model.WithThreshold] sets.
func ValidationROC(models ...*hybridnet.Model) *Figure {
	f := rocFigure("ValidationROC", validationRows, models)
	if f.Err == nil && len(models) == 1 && len(models[0].Classes) == 2 {
		f.markThresholds(models[0])
	}
	return f
}

func rocFigure(caller string, part heldOut, models []*hybridnet.Model) *Figure {
	tests, err := part.classified(caller, models...)
	if err != nil {
		return failedFigure(err)
	}
	roc, recall := Chart{X: "False positive rate", Y: "True positive rate"}, Chart{X: "Recall", Y: "Precision"}
	var text string
	var shares []float64 // of the positive rows, which is a guess's precision
	add := func(label string, r ranking) {
		label += fmt.Sprintf(" (AUC %s, AP %s)", describe.Score(r.auc), describe.Score(r.ap))
		r.roc.label, r.precision.label = label, label
		roc.lines, recall.lines = append(roc.lines, r.roc), append(recall.lines, r.precision)
		text, shares = text+label+"\n", append(shares, r.share)
	}
	for i, label := range labelsOf(models) {
		classes, rankings := rankingsOf(tests[i], positiveOf(models[i]))
		switch {
		case rankings == nil:
			return failedFigure(fmt.Errorf("viz.%s: %s: the %s rows are all of one class, "+
				"so there is nothing to rank", caller, label, part))
		case len(models) == 1 && len(rankings) <= 10:
			for j, r := range rankings {
				add(className(models[0].Classes[classes[j]]), r)
			}
		case len(rankings) == 1:
			add(label, rankings[0])
		default:
			add(label, meanRanking(rankings))
			roc.Title, recall.Title = "Mean over the classes", "Mean over the classes"
		}
	}
	f := Lines(roc, recall)
	f.Title, f.text = part.title(models), text
	chance := guide("chance")
	f.Plots[0].Add(chance.through(0, 0, 1, 1))
	if floats.Max(shares)-floats.Min(shares) < 0.005 {
		f.Plots[1].Add(chance.through(0, shares[0], 1, shares[0]))
	}
	f.explain(chance)
	for _, p := range f.Plots {
		unitAxes(&p.X, &p.Y)
	}
	f.proportion(0.9)
	return f
}

// A ranking is how well a score sets one class's rows above the others.
type ranking struct {
	roc, precision line
	auc, ap, share float64
}

// positiveOf returns the number of a model's positive class, if it has two.
func positiveOf(m *hybridnet.Model) int {
	if len(m.Classes) == 2 && m.Positive == m.Classes[0] {
		return 0
	}
	return 1
}

// rankingsOf leaves out the classes that have none of the rows, or all.
func rankingsOf(p *hybridnet.Predictions, positive int) (classes []int, rankings []ranking) {
	rows, n := p.Values.Dims()
	for class := range n {
		if n == 2 && class != positive {
			continue
		}
		odds := make([]float64, rows)
		for i := range odds {
			// Odds still differ where the stored probabilities have rounded to 1.
			chance := p.Values.RawRowView(i)
			odds[i] = chance[class] / (floats.Sum(chance[:class]) + floats.Sum(chance[class+1:]))
		}
		if r, ok := rank(odds, p.Labels, class); ok {
			classes, rankings = append(classes, class), append(rankings, r)
		}
	}
	return classes, rankings
}

// rank lowers a threshold through the scores, which it sorts. Equal scores pass it together.
func rank(scores []float64, labels []int, class int) (r ranking, ok bool) {
	order := make([]int, len(scores))
	floats.Argsort(scores, order)
	var positives, found, wrong float64
	for _, label := range labels {
		if label == class {
			positives++
		}
	}
	negatives := float64(len(labels)) - positives
	r.roc.manner, r.precision.manner, r.share = banded, banded, positives/float64(len(labels))
	r.roc.corner(0, 0)
	var x, y float64
	for i, row := range slices.Backward(order) {
		if labels[row] == class {
			found++
		} else {
			wrong++
		}
		if i > 0 && scores[i-1] == scores[i] {
			continue
		}
		nextX, nextY, precision := wrong/negatives, found/positives, found/(found+wrong)
		r.auc, r.ap = r.auc+(nextX-x)*(y+nextY)/2, r.ap+(nextY-y)*precision
		r.roc.corner(nextX, nextY)
		if nextY > y {
			r.precision.corner(y, precision) // steps, whose area is the average precision
			r.precision.corner(nextY, precision)
		}
		x, y = nextX, nextY
	}
	return r, positives > 0 && negatives > 0
}

// corner adds a point, in place of the last if that lies on a level or upright stretch.
func (l *line) corner(x, y float64) {
	if n := len(l.x); n > 1 && (l.x[n-2] == x && l.x[n-1] == x || l.y[n-2] == y && l.y[n-1] == y) {
		l.x[n-1], l.y[n-1] = x, y
		return
	}
	l.add(x, y, math.NaN())
}

// at interpolates a line whose x rises, and reaches this one.
func (l line) at(x float64) float64 {
	i := max(1, sort.SearchFloat64s(l.x, x))
	return l.y[i-1] + (l.y[i]-l.y[i-1])*(x-l.x[i-1])/cmp.Or(l.x[i]-l.x[i-1], 1)
}

// meanRanking averages the curves' heights, so that its areas are the means of theirs.
func meanRanking(all []ranking) (mean ranking) {
	n := float64(len(all))
	mean.roc.manner, mean.precision.manner = banded, banded
	for _, x := range floats.Span(make([]float64, 501), 0, 1) {
		var found, precision float64
		for _, r := range all {
			found, precision = found+r.roc.at(min(x, 1)), precision+r.precision.at(min(x, 1))
		}
		mean.roc.corner(x, found/n)
		mean.precision.corner(x, precision/n)
	}
	for _, r := range all {
		mean.auc, mean.ap, mean.share = mean.auc+r.auc/n, mean.ap+r.ap/n, mean.share+r.share/n
	}
	return mean
}

// guide is the legend's entry for a line to compare with.
func guide(label string) *Series {
	return &Series{Label: label, LineStyle: draw.LineStyle{Color: slate, Width: 0.7, Dashes: []vg.Length{1, 2}}}
}

func (s *Series) through(x0, y0, x1, y1 float64) plot.Plotter {
	var l line
	l.corner(x0, y0)
	l.corner(x1, y1)
	return styledLines{{l, s}}
}

// unitAxes span 0 to 1, and a little more so that a line along an end is not cut.
func unitAxes(axes ...*plot.Axis) {
	for _, a := range axes {
		a.Min, a.Max, a.Tick.Marker = -0.01, 1.01, ticks{axis: a}
	}
}
