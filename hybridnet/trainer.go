package hybridnet

import "github.com/hybridnet-go/lab/internal/train"

// Trainer is one of [SGD], [RMSprop], [Adam], [SPSA] and [Ridge].
type Trainer interface {
	// resolve checks the settings and fills in the defaults.
	resolve() (Trainer, error)
	// solver returns what fits a run with this trainer.
	solver(r Run) train.Solver
}

// trainerTypes has a value of each trainer's and schedule's type. That lets the store hash it and the model file name it.
var trainerTypes = []any{SGD{}, RMSprop{}, Adam{}, SPSA{}, Ridge{}, Cosine{}, Constant{}, Decay{}}

// descent returns the solver that takes a stepper through r's batches.
func (r Run) descent(stepper train.Stepper) train.Solver {
	schedule := func(epochs int, share float64) float64 { return r.Schedule.factor(epochs, share) }
	return train.Descent{Stepper: stepper, Schedule: schedule, L2: r.L2}
}

// solvesOutputOnly reports whether r's trainer leaves the hidden layers as they are.
func (r Run) solvesOutputOnly() bool {
	return codec.Knows(r.Trainer) && r.Trainer.solver(r).Traits().OutputOnly
}
