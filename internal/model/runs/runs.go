// Package runs lets the tools that lie above package hybridnet, such as plans and the
// inventory, turn a hybridnet.Run into the [model.Run] that files hold, and back.
//
// Users have no need of that, so package hybridnet exports no means to do it. They are methods
// of the unexported type in which a later stage holds the stage that it starts from.
package runs

import (
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/train"
)

// start is what a Run's From is after Retrain.
type start interface {
	// Resolved checks the run that it starts from, and fills in its defaults.
	Resolved() (*model.Run, error)
	// Decoder returns what makes such runs from files.
	Decoder() model.Decoder
}

// settings is what a model.Run's Settings are.
type settings interface {
	// Spelled returns the resolved run, with a choice spelled out unless that is nil.
	Spelled(*train.Choice) hybridnet.Run
}

func startOf(r hybridnet.Run) start { return r.Retrain().From.(start) }

// Resolve returns r as files hold it.
func Resolve(r hybridnet.Run) (*model.Run, error) { return startOf(r).Resolved() }

// Decoder returns what makes runs from files.
func Decoder() model.Decoder { return startOf(hybridnet.Run{}).Decoder() }

// Public is the inverse of Resolve.
func Public(r *model.Run) hybridnet.Run { return r.Settings.(settings).Spelled(nil) }

// Summarised returns the run of a stored model, with what was chosen for it, if this program can make it.
func Summarised(s model.Summary) (_ hybridnet.Run, ok bool) {
	if s.Run == nil {
		return hybridnet.Run{}, false
	}
	return s.Run.Settings.(settings).Spelled(s.Choice), true
}
