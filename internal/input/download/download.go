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

const (
	rounds      = 3               // tries of a mirror whose failures may pass, unless they bring new bytes
	longestWait = 2 * time.Minute // that a server may ask for
)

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
// What has arrived is kept, and the next try or call asks for the rest.
func (c *Client) Get(ctx context.Context, f File, path string) error {
	if len(c.Mirrors) == 0 {
		return errors.New("no address is known")
	}
	part, err := newPartial(path, f.Size)
	if err != nil {
		return err
	}
	defer part.keep()
	web := c.httpClient()
	defer web.CloseIdleConnections()

	mirrors := c.Mirrors
	if i := slices.Index(mirrors, c.last); i > 0 {
		mirrors = slices.Concat(mirrors[i:], mirrors[:i])
	}
	failures := make([]error, len(mirrors))
	pause := cmp.Or(c.Pause, 500*time.Millisecond)
	furthest := part.size
	for fruitless := 0; ; {
		for i, mirror := range mirrors {
			if failures[i] != nil && !isDue(failures[i]) {
				continue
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
		if part.resumed && part.size > furthest {
			fruitless = 0
		} else {
			fruitless++
		}
		furthest = max(furthest, part.size)
		wait, hope := soonest(failures)
		if fruitless == rounds || !hope {
			return errors.Join(failures...)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(max(wait, pause<<max(fruitless-1, 0))):
		}
	}
}

// passing marks a failure that another try may not meet.
type passing struct {
	error
	notBefore time.Time // as the server has asked
}

func (p passing) Unwrap() error { return p.error }

func isDue(failure error) bool {
	p, ok := errors.AsType[passing](failure)
	return ok && !time.Now().Before(p.notBefore)
}

// soonest returns the time until one of the failed mirrors may be tried again, if any may.
func soonest(failures []error) (wait time.Duration, hope bool) {
	wait = longestWait
	for _, failure := range failures {
		if p, ok := errors.AsType[passing](failure); ok {
			wait, hope = min(wait, time.Until(p.notBefore)), true
		}
	}
	return wait, hope
}
