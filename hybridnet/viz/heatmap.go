package viz

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/internal/report/describe"
)

// A cell is a value at a place in the plane.
type cell struct{ x, y, value float64 }

// A heatMap colours cells where a plot's axes place them. They need not be evenly spaced.
type heatMap struct {
	across, up divisions
	values     map[[2]float64]float64 // by x and y
	scale      colorScale
}

// newHeatMap returns the map of those cells that p's axes can place, or nil if none of them has a value.
func newHeatMap(cells []cell, p *plot.Plot) *heatMap {
	h := &heatMap{values: map[[2]float64]float64{}, scale: colorScale{math.Inf(1), math.Inf(-1)}}
	var xs, ys []float64
	for _, c := range cells {
		if placeable(&p.X, c.x) && placeable(&p.Y, c.y) {
			xs, ys = append(xs, c.x), append(ys, c.y)
			h.values[[2]float64{c.x, c.y}] = c.value
		}
	}
	for _, value := range h.values {
		if finite(value) {
			h.scale = colorScale{min(h.scale.low, value), max(h.scale.high, value)}
		}
	}
	if h.scale.low > h.scale.high {
		return nil
	}
	h.across, h.up = divide(&p.X, xs), divide(&p.Y, ys)
	return h
}

func (h *heatMap) String() string {
	return fmt.Sprintf("%d × %d cells, with values from %s to %s.", len(h.across.places), len(h.up.places),
		describe.Number(h.scale.low, 3), describe.Number(h.scale.high, 3))
}

// DataRange makes a plot's axes cover the map.
func (h *heatMap) DataRange() (xmin, xmax, ymin, ymax float64) {
	return h.across.edges[0], slices.Max(h.across.edges), h.up.edges[0], slices.Max(h.up.edges)
}

func (h *heatMap) GlyphBoxes(p *plot.Plot) []plot.GlyphBox { return h.scale.GlyphBoxes(p) }

// Plot goes by the axes, which the user may have changed.
func (h *heatMap) Plot(c draw.Canvas, p *plot.Plot) {
	const side = 600 // pixels, which are enough for sharp edges however a viewer scales them
	img := image.NewRGBA(image.Rect(0, 0, side, side))
	xs, ys := h.across.byPixel(&p.X, side), h.up.byPixel(&p.Y, side)
	for row, y := range ys {
		var with color.Color
		for column, x := range xs {
			if column == 0 || x != xs[column-1] {
				with = h.colorAt(x, y)
			}
			img.Set(column, side-1-row, with)
		}
	}
	drawImage(c, c.Rectangle, img)
	h.scale.Plot(c, p)
}

func (h *heatMap) colorAt(x, y float64) color.Color {
	value, given := h.values[[2]float64{x, y}]
	if !given || !finite(value) {
		return color.White
	}
	return h.scale.of(value)
}

// divisions are a heat map's columns, or its rows. Number i lies between edges i and i + 1.
type divisions struct{ places, edges []float64 }

// divide puts an edge midway, on the axis's scale, between each of the places and the next.
func divide(a *plot.Axis, places []float64) divisions {
	slices.Sort(places)
	places = slices.Compact(places)
	to, from := func(x float64) float64 { return x }, func(x float64) float64 { return x }
	if _, log := a.Scale.(plot.LogScale); log {
		to, from = math.Log, math.Exp
	}
	n := len(places)
	if n == 1 {
		return divisions{places, []float64{from(to(places[0]) - 0.5), from(to(places[0]) + 0.5)}}
	}
	// between is the point that lies a share of the way from one place to another.
	between := func(i, j int, share float64) float64 { return from((1-share)*to(places[i]) + share*to(places[j])) }
	edges := []float64{between(0, 1, -0.5)}
	for i := range n - 1 {
		edges = append(edges, between(i, i+1, 0.5))
	}
	return divisions{places, append(edges, between(n-2, n-1, 1.5))}
}

// byPixel returns the place of the division that each of so many pixels along an axis shows, or NaN.
func (d divisions) byPixel(a *plot.Axis, pixels int) []float64 {
	shown := slices.Repeat([]float64{math.NaN()}, pixels)
	pixelOf := func(edge float64) int {
		if !placeable(a, edge) {
			return 0
		}
		return int(math.Round(min(max(a.Norm(edge), 0), 1) * float64(pixels)))
	}
	for i, place := range d.places {
		one, other := pixelOf(d.edges[i]), pixelOf(d.edges[i+1])
		for pixel := min(one, other); pixel < max(one, other); pixel++ {
			shown[pixel] = place
		}
	}
	return shown
}
