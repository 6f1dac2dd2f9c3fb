package nb

import (
	"sync"
	"time"

	"github.com/hybridnet-go/lab/hybridnet/viz"
)

const (
	// frameEvery is the least time between frames. It bounds the work of the
	// kernel, the server and the browser, which may share the fit's cores.
	frameEvery = 400 * time.Millisecond

	// restFactor is how many times its own duration a frame waits for the next.
	// While one is drawn, the fit's threads may all wait for the one that it
	// displaced, so its whole time is counted as lost: at most 1 part in 51.
	restFactor = 50

	// longestRest keeps frames that were held up from freezing the display.
	longestRest = 10 * time.Second

	// longestTrail is the most points kept within an epoch.
	longestTrail = 200
)

// A view is the state of some work at one moment.
type view interface {
	heading() string   // what stays the same for long
	state() string     // what changes, in a line
	milestone() string // changes when a log should have another line
	String() string    // all but the heading

	done() (share float64, known bool)
	curves() *viz.Figure // may be nil
}

// live draws the latest frame on a goroutine of its own, so that training
// never waits for a picture or a pipe.
type live struct {
	mu     sync.Mutex
	latest view

	news          chan struct{} // holds a token while latest is not yet drawn
	quit, stopped chan struct{}
}

func startLive(draw func(view)) *live {
	l := &live{news: make(chan struct{}, 1), quit: make(chan struct{}), stopped: make(chan struct{})}
	go func() {
		defer close(l.stopped)
		var previous time.Duration
		for {
			select {
			case <-l.news:
			case <-l.quit:
				return
			}
			l.mu.Lock()
			f := l.latest
			l.mu.Unlock()
			start := time.Now()
			draw(f)
			// One slow frame says little: the first loads the fonts, and any may lose the processor.
			cost := time.Since(start)
			pause := rest(min(cost, previous))
			previous = cost
			select {
			case <-time.After(pause):
			case <-l.quit:
				return
			}
		}
	}()
	return l
}

func rest(cost time.Duration) time.Duration {
	return min(max(restFactor*cost, frameEvery), longestRest)
}

// show makes v the next to be drawn.
func (l *live) show(v view) {
	l.mu.Lock()
	l.latest = v
	l.mu.Unlock()
	select {
	case l.news <- struct{}{}:
	default:
	}
}

// stop returns when no frame is being drawn and none will be.
func (l *live) stop() {
	close(l.quit)
	<-l.stopped
}
