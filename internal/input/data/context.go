package data

import (
	"context"
	"errors"
	"slices"
)

// The switches here travel in a context, because each must pass through a public call, datasets.Load or
// Model.Evaluate, whose users have no need of it.

// ErrOffline is in the error of an Open that needed a download which its context forbade.
var ErrOffline = errors.New("downloads are turned off")

// The keys of the switches.
type (
	offlineKey struct{}
	wholeKey   struct{}
	stageKey   struct{}
)

// Offline returns a context under which Open uses only what is on this machine.
func Offline(ctx context.Context) context.Context {
	return context.WithValue(ctx, offlineKey{}, true)
}

// IsOffline reports whether ctx comes from Offline.
func IsOffline(ctx context.Context) bool { return ctx.Value(offlineKey{}) != nil }

// Whole returns a context under which a model predicts every row of a file, even of the one it was trained on.
func Whole(ctx context.Context) context.Context { return context.WithValue(ctx, wholeKey{}, true) }

// IsWhole reports whether ctx comes from Whole.
func IsWhole(ctx context.Context) bool { return ctx.Value(wholeKey{}) != nil }

// AsStage returns a context under which a source is opened as a stage had it.
// That differs from the source's own split and columns where the stage had to follow those before it.
func AsStage(ctx context.Context, stage Stage) context.Context {
	return context.WithValue(ctx, stageKey{}, stage)
}

// InContext returns a split set as the stage in ctx had it, if there is one.
func (s *Set) InContext(ctx context.Context) (*Set, error) {
	stage, given := ctx.Value(stageKey{}).(Stage)
	if !given {
		return s, nil
	}
	s, err := s.Conformed(stage.Columns, stage.Classes)
	if err != nil || slices.Equal(s.Validation, stage.Validation) && slices.Equal(s.Test, stage.Test) {
		return s, err
	}
	return s.Placed(s.origin.spec, stage.HeldOut)
}
