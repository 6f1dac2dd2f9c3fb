package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/hybridnet-go/lab/internal/check/bench/summary"
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cuda"
)

// gpuGoals are the ratios to reach on an H100 with fashion-rff, by PyTorch's mode.
var gpuGoals = map[string]float64{"eager": 5, "graphs": 1.5}

// lapEpochs is how many epochs a lap begins with that are not timed, and how many are.
//
// A GPU's clock is slow after a pause. This library also gives it the next
// epoch's steps before it reports the last, and those would run between two laps.
func (r race) lapEpochs() (untimed, timed int) {
	if r.device == "cpu" {
		return 0, 1
	}
	return 1, 2
}

// epochs is the length of every contestant's training. On a GPU the last lap's last epoch has another after
// it, as all others do.
func (r race) epochs() int {
	untimed, timed := r.lapEpochs()
	return (r.rounds+1)*(untimed+timed) + untimed
}

// verdict puts a race on a GPU in one line.
func (r race) verdict(all []*contestant) (string, error) {
	precision, err := r.truePrecision()
	ours := all[0]
	parts := []string{fmt.Sprintf("%.4g ms, accuracy %.4f", 1e3*summary.Median(ours.seconds), ours.last.Accuracy)}
	for _, c := range all[1:] {
		ratio := summary.Median(divide(c.seconds, ours.seconds))
		part := fmt.Sprintf("%.2f times %s (%.4f)", ratio, c.mode, c.last.Accuracy)
		if goal := gpuGoals[c.mode]; r.name == "fashion-rff" && goal > 0 {
			outcome := "met"
			if ratio < goal {
				outcome = "MISSED"
			}
			part += fmt.Sprintf(", goal %g %s", goal, outcome)
		}
		parts = append(parts, part)
	}
	return fmt.Sprintf("result: %s in %s: %s", r.name, precision, strings.Join(parts, "; ")), err
}

// truePrecision names the race's precision, and what cuBLAS really uses if that is another.
// cuBLAS is only allowed to round, and may keep more bits.
func (r race) truePrecision() (string, error) {
	if r.precision == "" {
		return "float32", nil
	}
	d, err := cuda.Open(0, compute.Precision(r.precision))
	if err != nil {
		return "", err
	}
	defer d.Close()
	bits, err := significantBits(d)
	used := map[int]string{8: "bf16", 11: "tf32", 24: "float32"}[bits]
	if used == r.precision {
		return used, err
	}
	return fmt.Sprintf("%s (but our products keep %d bits, as in %s)", r.precision, bits, used), err
}

// significantBits returns how many a factor keeps in a product of the shape of the RFF layer's.
func significantBits(d compute.Device) (int, error) {
	const most = 24
	values := make([]float32, batch*units)
	for i := range most {
		values[i*units] = float32(1 + math.Exp2(-float64(i)))
	}
	ones, product := d.Alloc(units, features), d.Alloc(batch, features)
	d.Fill(ones.Top(1), 1)
	d.Product(compute.Product{C: product, A: compute.Upload(d, batch, units, values), B: ones, LowPrecision: true})
	got, err := compute.Download(d, product.Columns(0, 1))
	bits := 0
	for bits < most && got[bits] == values[bits*units] {
		bits++
	}
	return bits, err
}
