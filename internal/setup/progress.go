package setup

import (
	"io"
	"log"
	"time"
)

// progress tells the user what is taking time, in whole lines that suit both a
// terminal and a log.
type progress struct {
	log      *log.Logger
	silence  time.Duration // a step shorter than this is not mentioned
	reminder time.Duration
}

func newProgress(w io.Writer) *progress {
	return &progress{log: log.New(w, "", 0), silence: 2 * time.Second, reminder: 20 * time.Second}
}

// step runs work, which what describes, as in "Building goimports".
func (p *progress) step(what string, work func() error) error {
	start := time.Now()
	elapsed := func() time.Duration { return time.Since(start).Round(time.Second) }
	done := make(chan error)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-time.After(p.silence):
		p.log.Printf("%s ...", what)
	}
	for {
		select {
		case err := <-done:
			if err == nil {
				p.log.Printf("%s: done in %v", what, elapsed())
			}
			return err
		case <-time.After(p.reminder):
			p.log.Printf("%s: %v so far", what, elapsed())
		}
	}
}
