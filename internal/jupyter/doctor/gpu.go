package doctor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cuda"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/kernels"
)

func gpuChecks(ctx context.Context, wanted bool) (checks []func() Finding) {
	cards, err := cuda.Cards()
	if errors.Is(err, driver.ErrAbsent) && !wanted {
		return append(checks, func() Finding { return Finding{Absent, "GPU", err.Error() + "\nruns train on the CPU"} })
	} else if err != nil {
		return append(checks, func() Finding { return Finding{Problem, "GPU", err.Error()} })
	}
	for _, card := range cards {
		checks = append(checks, func() Finding { return gpu(ctx, card) })
	}
	return checks
}

func gpu(ctx context.Context, card driver.Card) Finding {
	d, err := cuda.Open(card.Ordinal, compute.Float32)
	if err != nil {
		return Finding{Problem, "GPU", err.Error()}
	}
	about := fmt.Sprintf("%s, compute capability %.1f, %.1f of %.1f GB free\n%s\n",
		d.Name(), float64(card.Capability)/10, float64(d.Capacity())/1e9, float64(card.Memory)/1e9, d.Libraries())
	d.Close()
	result, err := selfTest(ctx, fmt.Sprint("cuda:", card.Ordinal))
	if err != nil {
		failure := fmt.Sprintf("the self-test failed: %v\nHYBRIDNET_DEVICE=cpu keeps runs off the GPU", err)
		return Finding{Problem, "GPU", about + failure}
	}
	return Finding{OK, "GPU", about + result}
}

// selfTest trains the same small nets on a device and on the CPU.
func selfTest(ctx context.Context, device string) (string, error) {
	const tolerance = 1e-4 // far above rounding, and far below what a step changes
	x := mat.NewDense(120, 24, nil)
	labels := make([]int, 120)
	rng := random.New(0, "self-test")
	x.Apply(func(i, j int, _ float64) float64 {
		labels[i] = i % 3
		if j%3 == labels[i] {
			return 1 + rng.Normal()
		}
		return rng.Normal()
	}, x)
	descent := hybridnet.SGD{Rate: 0.3, Momentum: 0.5}
	trials := []hybridnet.Run{
		{Name: "RFF", Net: hybridnet.Net{hybridnet.Dropout{Rate: 0.1}, hybridnet.RFF{Features: 128}}, Trainer: descent},
		{Name: "Fastfood", Net: hybridnet.Net{hybridnet.Fastfood{Features: 70, Learn: true}}, Trainer: descent},
		{Name: "Nyström", Net: hybridnet.Net{hybridnet.Nystrom{Landmarks: 18}}, Trainer: descent},
		{
			Name: "χ²", Net: hybridnet.Net{hybridnet.Nystrom{Kernel: kernels.ChiSquared{}, Landmarks: 8}},
			Trainer: descent,
		},
		{Name: "SPSA", Trainer: hybridnet.SPSA{Plain: true, Size: 0.1, Perturbations: 2}},
	}
	var worst float64
	var notes []string
	for _, r := range trials {
		r.Data = datasets.Matrix{X: x, Labels: labels}
		r.Epochs = 3
		r.Batch = 24
		r.Net = append(hybridnet.Net{hybridnet.Dense{Units: 20, Activation: hybridnet.Sigmoid}}, r.Net...)
		got, err := hybridnet.Fitter{Device: device}.Fit(ctx, r)
		if err != nil {
			return "", fmt.Errorf("%s: %w", r.Name, err)
		}
		want, err := hybridnet.Fitter{Device: "cpu"}.Fit(ctx, r)
		if err != nil {
			return "", fmt.Errorf("%s on the CPU: %w", r.Name, err)
		}
		for i, e := range want.History {
			a, b := got.History[i].Validation.Loss, e.Validation.Loss
			worst = max(worst, math.Abs(a-b))
			if !(worst <= tolerance) {
				return "", fmt.Errorf("with %s, the loss after epoch %d is %.6g, and %.6g on the CPU",
					r.Name, i+1, a, b)
			}
		}
		for _, note := range got.Notes {
			if strings.Contains(note, "GPU") && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	passed := fmt.Sprintf("self-test: the losses of %d small nets are the CPU's to %.0e", len(trials), worst)
	return strings.Join(append([]string{passed}, notes...), "\n"), nil
}
