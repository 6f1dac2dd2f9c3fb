// Package hybridnet trains hybrid neural-kernel networks: neural nets whose
// nonlinearities are kernel feature maps.
//
// An experiment is a [Run], a plain value that costs nothing to declare. [Fit]
// trains it and returns a [Model]. A [Fitter] with a store first looks the run
// up by its content: the same run comes back at once, an interrupted one goes
// on, and a later stage reuses the earlier ones.
//
// # Conventions
//
// Zero values work. Zero picks a default where it has no meaning (a rate, a
// size, γ), and is zero where it has one (momentum, L2, dropout).
// [Run.Resolve] shows the defaults, and [Model.Run] and [Model.Layers] what came from the data.
//
// A row is an example. Rows are given as the source has them, before
// preprocessing: a category is its level's index, NaN is missing, and pixels run
// from 0 to 255 with the channels last. Arithmetic is in float32.
//
// Layers are numbered from 0 through all of a run's stages, and [Output] names the last.
// Stages are numbered from 1, and [Model.Best] is an index of the History, or -1.
//
// A seed repeats every tensor and score bit for bit on one machine and device,
// at any number of threads, interrupted or not. Every use of randomness has its
// own stream, so adding a layer redraws no other.
//
// The test rows are only reported. Preprocessing, γ, landmarks, the rate and the choice of
// epoch see training and validation rows alone.
//
// Errors name the layer or field and say what to do. Nothing here prints or exits.
//
// Later versions keep every name, and read every stored model. Structs may gain
// fields whose zero changes nothing, so name the fields in a literal.
package hybridnet
