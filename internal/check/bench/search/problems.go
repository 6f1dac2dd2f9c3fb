package main

import (
	"fmt"
	"math"

	"github.com/hybridnet-go/lab/internal/search/tpe"
)

// A problem is a function to minimise, less its known minimum.
type problem struct {
	Name string
	Dims []dim

	regret func(x []float64) float64 // a choice is its index
}

// A dim with a Branch exists only when the first, a choice, has that label.
type dim struct {
	tpe.Dim
	Branch string
}

var problems = []problem{
	{"Branin", dims(span(-5, 10), span(0, 15)), branin},
	{"Hartmann 6", times(6, span(0, 1)), hartmann6},
	{"Rosenbrock 4", times(4, span(-5, 10)), rosenbrock},
	{"Ackley 10", times(10, span(-15, 30)), ackley},
	{"Hartmann 3, log", times(3, tpe.Dim{Low: 1e-5, High: 1, Log: true}), func(x []float64) float64 {
		return hartmann3([]float64{1 + math.Log10(x[0])/5, 1 + math.Log10(x[1])/5, 1 + math.Log10(x[2])/5})
	}},
	{"Styblinski–Tang 5, integer", times(5, tpe.Dim{Low: -10, High: 10, Whole: true}), func(x []float64) (sum float64) {
		for _, k := range x {
			v := k / 2
			sum += (v*v*v*v-16*v*v+5*v)/2 + 39 // the least on this lattice is −39, at −3
		}
		return sum
	}},
	{"Rosenbrock 5, three as choices", dims(span(-2, 2), choice(5), span(-2, 2), choice(5), choice(5)),
		func(x []float64) float64 {
			levels := []float64{2, -1, 0, 1, -2}
			return rosenbrock([]float64{x[0], levels[int(x[1])], x[2], levels[int(x[3])], levels[int(x[4])]})
		}},
	{"Branin or Hartmann 3, conditional", branches(dims(span(-5, 10), span(0, 15)), times(3, span(0, 1))),
		func(x []float64) float64 {
			if x[0] == 0 {
				return 0.5 + branin(x[1:3])/10
			}
			return hartmann3(x[3:])
		}},
}

func span(low, high float64) tpe.Dim { return tpe.Dim{Low: low, High: high} }

func choice(n int) (d tpe.Dim) {
	for i := range n {
		d.Choices = append(d.Choices, fmt.Sprint(i))
	}
	return d
}

func dims(list ...tpe.Dim) (all []dim) {
	for i, d := range list {
		d.Name = fmt.Sprint("x", i)
		all = append(all, dim{Dim: d})
	}
	return all
}

func times(n int, d tpe.Dim) []dim {
	list := make([]tpe.Dim, n)
	for i := range list {
		list[i] = d
	}
	return dims(list...)
}

// branches returns a choice, followed by the dimensions of each of its options.
func branches(options ...[]dim) []dim {
	all := dims(choice(len(options)))
	for i, own := range options {
		for _, d := range own {
			d.Name, d.Branch = fmt.Sprint("x", len(all)), fmt.Sprint(i)
			all = append(all, d)
		}
	}
	return all
}

func square(x float64) float64 { return x * x }

func branin(x []float64) float64 {
	a := x[1] - 5.1/(4*math.Pi*math.Pi)*x[0]*x[0] + 5/math.Pi*x[0] - 6
	return a*a + 10*(1-1/(8*math.Pi))*math.Cos(x[0]) + 10 - 5/(4*math.Pi)
}

func rosenbrock(x []float64) (sum float64) {
	for i := range len(x) - 1 {
		sum += 100*square(x[i+1]-x[i]*x[i]) + square(1-x[i])
	}
	return sum
}

func ackley(x []float64) float64 {
	var squares, cosines float64
	for _, v := range x {
		squares, cosines = squares+v*v/float64(len(x)), cosines+math.Cos(2*math.Pi*v)/float64(len(x))
	}
	return 20 + math.E - 20*math.Exp(-0.2*math.Sqrt(squares)) - math.Exp(cosines)
}

// hartmann is −Σᵢ αᵢ exp(−Σⱼ Aᵢⱼ (xⱼ − Pᵢⱼ)²), with P in ten-thousandths.
func hartmann(x []float64, a, p [4][]float64) (sum float64) {
	for i, alpha := range []float64{1, 1.2, 3, 3.2} {
		var inner float64
		for j, v := range x {
			inner += a[i][j] * square(v-p[i][j]/1e4)
		}
		sum -= alpha * math.Exp(-inner)
	}
	return sum
}

func hartmann3(x []float64) float64 {
	return 3.86278 + hartmann(x,
		[4][]float64{{3, 10, 30}, {0.1, 10, 35}, {3, 10, 30}, {0.1, 10, 35}},
		[4][]float64{{3689, 1170, 2673}, {4699, 4387, 7470}, {1091, 8732, 5547}, {381, 5743, 8828}})
}

func hartmann6(x []float64) float64 {
	return 3.32237 + hartmann(x,
		[4][]float64{
			{10, 3, 17, 3.5, 1.7, 8}, {0.05, 10, 17, 0.1, 8, 14}, {3, 3.5, 1.7, 10, 17, 8}, {17, 8, 0.05, 10, 0.1, 14},
		},
		[4][]float64{
			{1312, 1696, 5569, 124, 8283, 5886}, {2329, 4135, 8307, 3736, 1004, 9991},
			{2348, 1451, 3522, 2883, 3047, 6650}, {4047, 8828, 8732, 5743, 1091, 381},
		})
}
