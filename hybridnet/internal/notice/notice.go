// Package notice carries what a user must be told from package hybridnet, which
// never prints, to package nb, which does.
package notice

import "sync/atomic"

var listener atomic.Pointer[func(string)]

// Listen has show called with every notice from now on.
func Listen(show func(text string)) { listener.Store(&show) }

// Give passes a notice to the listener, if there is one.
func Give(text string) {
	if show := listener.Load(); show != nil {
		(*show)(text)
	}
}
