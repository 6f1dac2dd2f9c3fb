// Package hybridnet trains hybrid neural-kernel networks: neural nets whose
// nonlinearities are kernel feature maps.
//
// Most work needs these ten names:
//
//   - [Run] describes an experiment. It is a plain value, and needs only its data.
//   - [Fit] trains it. In a notebook, nb.Fit does that with live curves and a store.
//   - [Model] is the result, which has the scores and predicts.
//   - [Load] reads a model that was saved.
//   - [Auto] is the run for a table that you do not want to tune.
//   - [GP] is the head that gives error bars.
//   - [Dense], [RFF] and [Nystrom] are the layers of a hybrid net.
//   - [Formula] is a layer of your own, in a line of text.
//
// For example:
//
//	m, err := hybridnet.Fit(ctx, hybridnet.Run{
//		Data: datasets.File{Path: "houses.csv", Target: "price"},
//		Net:  hybridnet.Net{hybridnet.Dense{Units: 256}, hybridnet.RFF{}},
//	})
//
// A [Fitter] with a store first looks a run up by its content. The same run then comes back
// at once, an interrupted one goes on, and a later stage reuses the earlier ones.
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
