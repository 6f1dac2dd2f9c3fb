package setup

import (
	"io"
	"log"
	"time"
)

const (
	silence  = 2 * time.Second // a step shorter than this is not mentioned
	reminder = 20 * time.Second
)

// progress tells the user what is taking time, in whole lines that suit both a
// terminal and a log.
type progress struct{ log *log.Logger }

func newProgress(w io.Writer) *progress { return &progress{log.New(w, "", 0)} }

// step runs work, which what describes, as in "Building goimports".
func (p *progress) step(what string, work func() error) error {
	start := time.Now()
	elapsed := func() time.Duration { return time.Since(start).Round(time.Second) }
	done := make(chan error)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-time.After(silence):
		p.log.Printf("%s ...", what)
	}
	for {
		select {
		case err := <-done:
			if err == nil {
				p.log.Printf("%s: done in %v", what, elapsed())
			}
			return err
		case <-time.After(reminder):
			p.log.Printf("%s: %v so far", what, elapsed())
		}
	}
}
