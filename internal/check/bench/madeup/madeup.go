// Package madeup draws tables and images for the tests and races of a machine that has no data sets.
package madeup

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/compute/cores"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

const (
	images, side, classes = 70_000, 28, 10
	// strokes is how many spots make up a class's figure.
	strokes = 5
	// wander is the deviation of a spot from its place in the figure, in pixels.
	wander = 3
)

// pixels is a matrix of bytes, with a row an image.
type pixels []uint8

func (p pixels) Dims() (rows, cols int) { return images, side * side }
func (p pixels) At(i, j int) float64    { return float64(p[i*side*side+j]) }
func (p pixels) T() mat.Matrix          { return mat.Transpose{Matrix: p} }

// spot is the centre of a bright patch.
type spot struct{ x, y float64 }

// Fashion returns images of Fashion-MNIST's shape, in parts of its sizes. A class is a
// figure of a few spots, which wander from image to image, so that the classes overlap.
var Fashion = sync.OnceValue(func() datasets.Source {
	rng := random.New(0, "made-up images")
	var figures [classes][strokes]spot
	for c := range figures {
		for s := range strokes {
			figures[c][s] = spot{side * (0.2 + 0.6*rng.Float64()), side * (0.2 + 0.6*rng.Float64())}
		}
	}
	labels, drawn := make([]int, images), make([][strokes]spot, images)
	for i := range drawn {
		labels[i] = i % classes
		for s, centre := range figures[labels[i]] {
			drawn[i][s] = spot{centre.x + wander*rng.Normal(), centre.y + wander*rng.Normal()}
		}
	}
	x := make(pixels, images*side*side)
	cores.Each(images, strokes*side*side, func(i int) { paint(x[i*side*side:][:side*side], drawn[i]) })
	shape := datasets.Shape{Height: side, Width: side, Channels: 1}
	return datasets.Split{
		Source: datasets.Matrix{Name: "made-up images", X: x, Labels: labels, Image: shape}, Test: 1.0 / 7,
	}
})

func paint(image []uint8, spots [strokes]spot) {
	const radius = 5
	for at := range image {
		var light float64
		for _, s := range spots {
			dx, dy := float64(at%side)-s.x, float64(at/side)-s.y
			light += max(0, 1-(dx*dx+dy*dy)/(radius*radius))
		}
		image[at] = uint8(math.Min(255, 200*light))
	}
}
