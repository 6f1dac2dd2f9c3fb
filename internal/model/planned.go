package model

import "context"

type plannedKey struct{}

// Planned returns the context for fitting a plan's stages. Each is fitted as a run of its
// own, so what a run may not end with is allowed: it was checked when the plan was made.
func Planned(ctx context.Context) context.Context { return context.WithValue(ctx, plannedKey{}, true) }

// IsPlanned reports whether ctx comes from Planned.
func IsPlanned(ctx context.Context) bool { return ctx.Value(plannedKey{}) != nil }
