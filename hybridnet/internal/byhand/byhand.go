// Package byhand lets package nb give a study's function values of its own
// choosing, without package study exporting the means.
package byhand

import "github.com/hybridnet-go/lab/internal/search/tpe"

// NewTrial returns a *study.Trial that takes each setting's number, or its option's index,
// from draw, and a function that says what it was wrongly asked for. Package study fills it in.
var NewTrial func(draw func(tpe.Dim) float64) (trial any, mistake func() error)
