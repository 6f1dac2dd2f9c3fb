package hybridnet

import (
	"context"

	"github.com/hybridnet-go/lab/internal/train"
)

// ErrUnfinished is wrapped by the error for a run that is paused, or that
// [Fitter.Look] finds unfinished or absent.
var ErrUnfinished = train.ErrUnfinished

// Look returns what the store has of r. It trains nothing, reads no rows, starts no
// device and changes no file, so it may watch a run that another process is fitting.
//
// For a finished run it returns what Fit would. Otherwise the error wraps
// [ErrUnfinished] and says how far the run has got, and the model is that of
// the first stage that is not finished. That model has no weights or test scores.
// Its History goes as far as its checkpoint, and its Stop is [Interrupted], or empty if the
// store has nothing of the stage. An unfinished ensemble has only its Members, each as far as it has got.
func (f Fitter) Look(r Run) (*Model, error) {
	return f.follow(context.Background(), r, true)
}
