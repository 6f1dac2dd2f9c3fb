package data

import (
	"context"
	"errors"
)

// ErrOffline is in the error of an Open that needed a download which its context forbade.
var ErrOffline = errors.New("downloads are turned off")

type offlineKey struct{}

// Offline returns a context under which Open uses only what is on this machine.
func Offline(ctx context.Context) context.Context {
	return context.WithValue(ctx, offlineKey{}, true)
}

// IsOffline reports whether ctx comes from Offline.
func IsOffline(ctx context.Context) bool { return ctx.Value(offlineKey{}) != nil }
