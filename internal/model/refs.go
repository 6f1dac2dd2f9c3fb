package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Refs holds the values in a model's settings that its JSON only names: a user's
// matrices, which the file has as tensors, and code that cannot be stored.
type Refs struct {
	kept    map[string]any
	reasons []string           // why the model cannot be stored
	file    safetensors.Source // where to look for a matrix that is not yet kept
}

const givenPrefix = "given."

// NewRefs returns Refs that hold nothing yet. The file may be nil.
func NewRefs(file safetensors.Source) *Refs { return &Refs{kept: map[string]any{}, file: file} }

func (r *Refs) clone() *Refs {
	return &Refs{kept: maps.Clone(r.kept), reasons: slices.Clone(r.reasons)}
}

// Put implements canon.Refs.
func (r *Refs) Put(v any, reason error) (string, error) {
	name := fmt.Sprint("unstored.", len(r.kept))
	if g, ok := v.(*nn.Given); ok {
		name = givenPrefix + g.Digest
	} else {
		text := fmt.Sprintf("%T cannot be stored (%v)", v, reason)
		if errors.Is(reason, canon.ErrUnregistered) {
			text = fmt.Sprintf("%T is your own code, and has no label; call hybridnet.Register before fitting", v)
		}
		if !slices.Contains(r.reasons, text) {
			r.reasons = append(r.reasons, text)
		}
	}
	r.kept[name] = v
	return name, nil
}

// Get implements canon.Refs.
func (r *Refs) Get(name string) (any, error) {
	if v, ok := r.kept[name]; ok {
		return v, nil
	}
	if r.file == nil || !strings.HasPrefix(name, givenPrefix) {
		return nil, fmt.Errorf("it has no %s", name)
	}
	t, err := r.file(name)
	if err != nil {
		return nil, err
	}
	g := nn.NewGiven(t.Rows, t.Cols, t.Float64s())
	if name != givenPrefix+g.Digest {
		return nil, fmt.Errorf("%w: %s is not the matrix that was given", safetensors.ErrDamaged, name)
	}
	r.kept[name] = g
	return g, nil
}

// Unstorable returns why a model cannot be written, or nil.
func (r *Refs) Unstorable() error {
	if len(r.reasons) == 0 {
		return nil
	}
	return errors.New(strings.Join(r.reasons, "; "))
}

// Given returns the user's matrices, as tensors for a file.
func (r *Refs) Given() safetensors.Map {
	tensors := safetensors.Map{}
	for name, v := range r.kept {
		if g, ok := v.(*nn.Given); ok {
			tensors[name] = safetensors.Exactly(g.Rows, g.Cols, g.Values)
		}
	}
	return tensors
}
