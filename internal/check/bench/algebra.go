package main

// This file has the races in linear algebra, on made-up numbers.

import (
	"context"
	"math"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/check/bench/madeup"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/kernels"
)

// noData is the run of work whose contestants make up their own numbers.
func noData() hybridnet.Run { return hybridnet.Run{} }

// cholesky factors the matrix exp(−|i − j|/10) in float64, in place.
func cholesky(order int) work {
	serve := func(ctx context.Context, f hybridnet.Fitter, _ hybridnet.Run, done func(lap)) error {
		d, a := cpu.New(f.Threads).Double(ctx), cpu.NewDense(order, order)
		for {
			for i := range order {
				for j := range order {
					a.Row(i)[j] = math.Exp(-math.Min(math.Abs(float64(i-j))/10, 30))
				}
			}
			began := time.Now()
			if _, err := linalg.FactorBlocked(d, a); err != nil {
				return err
			}
			done(lap{Name: "cpu", Seconds: time.Since(began).Seconds()})
		}
	}
	return work{noData, task{unit: "a factorisation", script: "peer_algebra.py", serve: serve},
		settings{"order": float64(order)}}
}

// kernelProduct multiplies an RBF kernel's matrix of side² entries by a vector, as a kernel machine's prediction does.
func kernelProduct(side, inputs int) work {
	gamma := 1 / float64(inputs)
	serve := func(ctx context.Context, f hybridnet.Fitter, _ hybridnet.Run, done func(lap)) error {
		m, err := f.Fit(ctx, hybridnet.Run{
			Data: madeup.Regression(madeup.Friedman(side*5/4, inputs, "centres")),
			Head: hybridnet.KernelRidge{Kernel: kernels.RBF{Gamma: gamma}, Alpha: 1},
		})
		if err != nil {
			return err
		}
		centres, err := m.Tensor(hybridnet.Output, "centres")
		if err != nil {
			return err
		}
		count, _ := centres.Dims() // about side, as the split fell
		rows := side * side / count
		x := madeup.Friedman(rows, inputs, "rows").Slice(0, rows, 0, inputs)
		return repeat(m.Device, 3, done, func() error {
			_, err := m.Predict(x)
			return err
		})
	}
	return work{noData, task{unit: "a product", script: "peer_algebra.py", serve: serve},
		settings{"side": float64(side), "inputs": float64(inputs), "gamma": gamma}}
}
