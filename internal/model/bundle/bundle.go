// Package bundle is runs in the form in which they go to another process.
package bundle

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// A Bundle holds each distinct stage of some runs once, after the stage that it
// builds on. The zero Bundle is empty.
type Bundle struct {
	Results int     `json:"results"` // the library's results version
	Stages  []Stage `json:"stages"`

	// Parts holds, by name, what JSON does not: rows, given matrices and models.
	Parts map[string][]byte `json:"-"`

	// Of a bundle from a file: when that was written, and where its writer's working folder is now.
	Written time.Time `json:"-"`
	Folder  string    `json:"-"`

	// Earlier is set by Runs if the results version is an earlier one than this program's.
	Earlier bool `json:"-"`
}

// A Stage is a resolved run without the stages below it.
type Stage struct {
	// ID hashes all that the stage's key will, but for the weights of a parent
	// that is yet to be trained. With no such parent it is the key.
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	Depth int    `json:"depth"`         // one more than the greatest of the stages that it needs
	Own   bool   `json:"own,omitempty"` // it needs a user's registered code

	Parent   string          `json:"parent,omitempty"`  // an earlier stage's ID, or
	Model    string          `json:"model,omitempty"`   // the part that holds a trained parent
	Members  []string        `json:"members,omitempty"` // the IDs of an ensemble's, which are earlier stages
	Retrain  []int           `json:"retrain,omitempty"`
	Keep     int             `json:"keep,omitempty"`
	Data     data.Spec       `json:"data"`
	Settings json.RawMessage `json:"settings"`

	// Err is set by Runs if the stage's file, or that of one below it, has changed or cannot
	// be read. The stage is then not to be trained, nor a stored model taken for its result.
	Err error `json:"-"`
}

// Needs returns the IDs of the stages that must be trained first.
func (s Stage) Needs() []string {
	if s.Parent != "" {
		return []string{s.Parent}
	}
	return s.Members
}

// ErrOwnCode is wrapped by the error for a run whose code another process would lack.
var ErrOwnCode = errors.New("it uses code of your own")

// The names of a bundle's parts begin with these, or are those of given matrices.
const (
	rowsPrefix  = "rows."
	modelPrefix = "model."
)

func inMemory(spec data.Spec) bool { return spec.Rows > 0 && spec.File == nil }
