package nb

import (
	"fmt"
	"os"

	"github.com/janpfeifer/gonb/gonbui"

	"github.com/hybridnet-go/lab/hybridnet/viz"
)

// A screen is where one call's output goes. What follows progress takes its place.
type screen interface {
	progress(view)
	figure(*viz.Figure) error
	table(*viz.Table)
	text(string)

	// withdraw removes the progress when nothing is to take its place.
	withdraw()

	// flush returns when all of it has arrived.
	flush()
}

func newScreen() screen {
	if p := exploring.Load(); p != nil {
		return p
	}
	if gonbui.IsNotebook {
		return &notebook{}
	}
	return newTerminal(os.Stdout, os.Stderr)
}

// showsPictures reports whether a screen draws a figure, and does not just put it in words.
func showsPictures(s screen) bool {
	_, plain := s.(*terminal)
	return !plain
}

const (
	statusFailed      = 1
	statusInterrupted = 130 // as a shell reports SIGINT
)

// fail ends the cell as failed. A panic would bury the message in a stack trace.
func fail(s screen, status int, message any) {
	if p, ok := s.(*pane); ok {
		p.abandon(message)
	}
	s.flush()
	fmt.Fprintln(os.Stderr, message)
	os.Exit(status)
}
