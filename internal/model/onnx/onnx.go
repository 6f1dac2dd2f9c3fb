// Package onnx writes a model as an ONNX file, which other programs can predict with.
//
// It has no code for any layer or kernel. It runs the model once on a device that writes down each
// operation as nodes of a graph, so whatever is made of the devices' operations can be exported.
// Only the command imports it.
package onnx

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// ErrOwnCode is why a model cannot be exported.
var ErrOwnCode = errors.New("it has a layer or a kernel in Go code of your own; write that as a formula")

// Write writes m's file. Its output is what the model's Predict gives.
func Write(w io.Writer, m *model.Model) error {
	output := "probabilities"
	if len(m.Schema.Targets) > 0 {
		output = "values"
	}
	g := newGraph(m.Schema)
	for g.isInput(output) {
		output += "_"
	}
	err := g.build(g.rawRows(m.Schema), output, m.Schema.Outputs(), func(rows value) (value, error) {
		return predictions(m, rows)
	})
	if err != nil {
		return err
	}
	file := g.encode(metadata(m))
	if len(file) > math.MaxInt32 {
		return fmt.Errorf("it would take %.1f GB, and an ONNX file holds at most 2", float64(len(file))/1e9)
	}
	_, err = w.Write(file)
	return err
}

// metadata says what the output's columns are.
func metadata(m *model.Model) map[string]string {
	entries := map[string]string{}
	for name, list := range map[string][]string{"classes": m.Schema.Classes, "targets": m.Schema.Targets} {
		if len(list) > 0 {
			text, _ := json.Marshal(list) // strings cannot fail
			entries[name] = string(text)
		}
	}
	if len(m.Schema.Classes) == 2 {
		entries["positive"] = m.Schema.Classes[m.Schema.PositiveClass()]
		entries["threshold"] = strconv.FormatFloat(m.Threshold(), 'g', -1, 64)
	}
	if warning := m.Warning(); warning != "" {
		entries["warning"] = warning
	}
	return entries
}

// predictions returns a model's for rows before preprocessing, in float64.
func predictions(m *model.Model, rows value) (value, error) {
	if m.HasOwnCode() {
		return value{}, ErrOwnCode
	}
	if len(m.Members) > 0 {
		return blend(m.Members, rows)
	}
	t := newTracer(rows.graph)
	stack, err := m.Stack(t)
	if err != nil {
		return value{}, err
	}
	width := m.Preprocessing().Width()
	x := t.hold(preprocess(m.Preprocessing(), rows), 1, width)
	z := t.read(stack.Inference(t, width, 0).Forward(x)).as(float64Type)

	solution, err := m.OpenSolution()
	if err != nil {
		return value{}, err
	}
	if solution != nil {
		z = t.solve(solution, z)
	}
	return answer(m.Head, m.Scales(), z), t.err
}

// blend is the weighted mean of the members' predictions, which is what every pool's comes to.
func blend(members []*model.Model, rows value) (value, error) {
	sum := rows.graph.number(0, float64Type)
	for i, member := range members {
		if member.Weight == 0 {
			continue
		}
		p, err := predictions(member, rows)
		if err != nil {
			return value{}, fmt.Errorf("member %d: %w", i+1, err)
		}
		sum = sum.add(p.times(member.Weight))
	}
	return sum, nil
}

// solve returns a solved head's logits or standardised values.
func (t *tracer) solve(s train.Solution, features value) value {
	expansions, link := s.Expansions()
	var parts []value
	for _, e := range expansions {
		parts = append(parts, t.expand(e, features))
	}
	means := concat(parts...)
	if link == nil {
		return means
	}
	return logits(*link, means)
}

// expand computes in float64 throughout, since an expansion's terms may be far larger than their sum.
func (t *tracer) expand(e kernel.Expansion, z value) value {
	dense := func(m cpu.Dense) value { return t.doubles(m.Clone().Data, m.Rows, m.Cols) }
	if e.Root {
		z = z.atLeast(0).apply("Sqrt")
	}
	if e.Scales != nil {
		z = z.mul(t.row(e.Scales))
	}
	if e.Map.Rows > 0 {
		z = z.apply("MatMul", dense(e.Map))
	}
	if e.Kernel.Present() {
		op := e.OnDevice(t, 1, func(w []float64) compute.Matrix { return t.hold(t.row(w), 1, len(w)) })
		op.SetLandmarks(t.hold(dense(e.Centres), e.Centres.Rows, e.Centres.Cols))
		z = t.read(op.Forward(t.hold(z, 1, e.Centres.Cols)))
	}
	return z.apply("MatMul", dense(e.Coefficients)).add(t.row(e.Offset))
}

// logits is [score.Link.Apply].
func logits(l score.Link, means value) value {
	power, slope, softness := math.Exp(l[0]), math.Exp(l[1]), math.Exp(l[2])
	return means.times(1 / softness).asinh().times(power).add(means.times(slope))
}

// answer is a head's Predict. A classifier has no scales.
func answer(head train.Head, scales train.Scales, z value) value {
	if len(scales) == 0 {
		return z.apply("Softmax")
	}
	g, targets := z.graph, len(scales)
	if q, ok := head.(train.Quantiles); ok {
		levels := len(q.Levels)
		sorted := z.reshape(-1, levels, targets).sorted(levels)
		z = sorted.mul(g.doubles(q.CentreWeights(), levels, 1)).sum(1).reshape(-1, targets)
	}
	var means, deviations []float64
	for _, e := range scales {
		means, deviations = append(means, e.Mean), append(deviations, e.Deviation)
	}
	return z.columns(0, targets).mul(g.row(deviations)).add(g.row(means))
}
