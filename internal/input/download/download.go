// Package download fetches files whose size and checksum are known beforehand.
package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const rounds = 3 // tries of a mirror whose failures may pass

// File names a file and pins its content.
type File struct {
	Name   string
	Size   int64
	SHA256 string // in hexadecimal
}

// Client downloads from mirrors of one folder. It is not safe for concurrent use,
// but any number of clients, in any number of processes, may fetch to one path.
type Client struct {
	Mirrors  []string         // base addresses, each ending in a slash
	Progress func(done int64) // optional; called by Get with the bytes so far, up to ten times a second

	Connect time.Duration // the wait for a connection; default 8 s
	Stall   time.Duration // the wait for the next byte; default 20 s
	Pause   time.Duration // before the second round of tries, doubled for the third; default 0.5 s

	last string // the mirror that last delivered
}

// Get puts f at path, creating its folder. The file appears whole and checked or
// not at all. Get goes round the mirrors, and comes back only to those that were
// reached and may yet deliver, so without a network it fails at once.
func (c *Client) Get(ctx context.Context, f File, path string) error {
	if len(c.Mirrors) == 0 {
		return errors.New("no address is known")
	}
	part, err := newPartial(path)
	if err != nil {
		return err
	}
	defer part.discard()
	web := c.httpClient()
	defer web.CloseIdleConnections()

	mirrors := c.Mirrors
	if i := slices.Index(mirrors, c.last); i > 0 {
		mirrors = slices.Concat(mirrors[i:], mirrors[:i])
	}
	failures := make([]error, len(mirrors))
	pause := cmp.Or(c.Pause, 500*time.Millisecond)
	for round := 1; ; round++ {
		for i, mirror := range mirrors {
			if round > 1 && !mayPass(failures[i]) {
				continue
			}
			if err := part.rewind(); err != nil {
				return err
			}
			err := c.transfer(ctx, web, mirror+f.Name, f, part)
			switch {
			case err == nil:
				c.last = mirror
				return part.publish(f)
			case ctx.Err() != nil:
				return ctx.Err()
			case part.err != nil:
				return part.err // no other mirror mends a full disk
			}
			failures[i] = fmt.Errorf("%s%s: %w", mirror, f.Name, err)
		}
		if round == rounds || !slices.ContainsFunc(failures, mayPass) {
			return errors.Join(failures...)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
			pause *= 2
		}
	}
}

// passing marks a failure that another try may not meet.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

func mayPass(err error) bool { return errors.As(err, new(passing)) }
