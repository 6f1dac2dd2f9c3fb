// Package train fits one stage of a run. A stage is features, a head and a solver.
//
// The hidden layers of a [Network] make the features. A [Head] says what the output layer's values mean and what
// they cost. A [Solver] sets the weights in passes over the training rows: [Descent] does so by the minibatch steps
// of a [Stepper], and [Ridge] in closed form.
//
// A [Recipe] goes in and a [Result] comes out. In between, a [Fit] holds all the state. The package knows nothing
// of runs, keys or files: it hands its checkpoints to an [Observer].
package train
