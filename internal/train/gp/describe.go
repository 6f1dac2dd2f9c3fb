package gp

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// Labels tie a process to the data. Names and Units are nil unless its inputs are a table's own.
type Labels struct {
	Names   []string  // of its inputs
	Units   []float64 // how much a column changes by when its input changes by 1
	Targets []string
	Kernel  string // the name of the one that the run gave, if any
}

// Learned returns what the evidence has chosen, in natural units, with a row for each target. The amplitude and
// the noise are standard deviations. "search" has instead a row for each evaluation of the evidence: its Progress.
func (p *Process) Learned(l Labels) map[string]cpu.Dense {
	all := map[string]cpu.Dense{}
	add := func(name string, values ...float64) {
		m := all[name]
		m.Cols, m.Stride = len(values), len(values)
		appendRow(&m, values)
		all[name] = m
	}
	for _, part := range p.parts {
		for _, scale := range part.scales {
			add("amplitude", scale*math.Sqrt(part.amplitude))
			add("noise", scale*math.Sqrt(part.amplitude*part.noise))
			for name, values := range part.kernelWeights(l) {
				add(name, values...)
			}
		}
	}
	for _, step := range p.search {
		add("search", float64(step.Rows), step.Evidence)
	}
	return all
}

// kernelWeights returns a radial kernel's lengths, or another's weights by their names.
func (p *part) kernelWeights(l Labels) map[string][]float64 {
	weights := map[string][]float64{}
	switch c := p.covariance.(type) {
	case radial:
		weights["lengths"] = c.lengthsAt(p.weights)
		if l.Units != nil {
			floats.Mul(weights["lengths"], l.Units)
		}
	case general:
		rest := p.weights
		for _, weight := range c.kernel.Weights(c.inputs) {
			values, name := slices.Clone(rest[:len(weight.Start)]), weight.Name
			rest = rest[len(values):]
			if weight.Log {
				name = strings.Replace(name, "log ", "", 1)
				for i, v := range values {
					values[i] = math.Exp(v)
				}
			}
			if slices.Contains([]string{"amplitude", "noise", "search"}, name) {
				name = "kernel " + name
			}
			weights[name] = values
		}
	}
	return weights
}

var shapeNames = map[compute.Shape]string{
	compute.Gaussian: "RBF", compute.Matern12: "Matérn 1/2", compute.Matern32: "Matérn 3/2", compute.Matern52: "Matérn 5/2",
}

// Describe says how the process was solved, and what was learned.
func (p *Process) Describe(l Labels) string {
	var parts []string
	for _, part := range p.parts {
		text := part.describe(l)
		if len(p.parts) > 1 {
			text = fmt.Sprintf("for %s, %s", l.Targets[part.first], text)
		}
		parts = append(parts, text)
	}
	return fmt.Sprintf("a Gaussian process with log evidence %.5g: %s", p.LogEvidence(), strings.Join(parts, "; "))
}

func (p *part) describe(l Labels) string {
	method := [...]string{Exact: "exact on %d rows", OnLandmarks: "on %d landmarks", AmongWeights: "among %d weights"}
	name, names := l.Kernel, []string(nil)
	if r, ok := p.covariance.(radial); ok {
		name, names = shapeNames[r.shape], l.Names
	}
	if l.Kernel == "" {
		name += " (by the evidence)"
	}
	facts := []string{fmt.Sprintf(method[p.method], p.coefficients.Rows), "kernel " + name}
	weights := p.kernelWeights(l)
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		facts = append(facts, name+" "+listed(weights[name], names))
	}
	unit := floats.Sum(p.scales) / float64(len(p.scales)) * math.Sqrt(p.amplitude)
	noise := fmt.Sprintf("noise %.3g", unit*math.Sqrt(p.noise))
	if p.variation != nil {
		noise += " times a factor that varies"
	}
	if p.widened != 0 {
		noise += fmt.Sprintf(" (both widened %.3g times by held-out rows)", math.Sqrt(p.widened))
	}
	return strings.Join(append(facts, fmt.Sprintf("amplitude %.3g", unit), noise), ", ")
}

// listed writes a few values with any names, and many by their range.
func listed(values []float64, names []string) string {
	const few = 12
	least, most := floats.Min(values), floats.Max(values)
	switch {
	case least == most:
		return fmt.Sprintf("%.4g", least)
	case len(values) > few:
		return fmt.Sprintf("%.3g to %.3g", least, most)
	}
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = fmt.Sprintf("%.4g", v)
		if names != nil {
			texts[i] = names[i] + ": " + texts[i]
		}
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// HeldRows returns the most training rows, or features of them, that any of the process's matrices holds.
func (p *Process) HeldRows() (rows int) {
	for _, part := range p.parts {
		if part.method != AmongWeights {
			rows = max(rows, part.points.Rows)
		}
		if part.variation != nil {
			rows = max(rows, part.variation.points.Rows)
		}
		if part.guard != nil {
			rows = max(rows, part.guard.points.Rows)
		}
	}
	return rows
}
