package nb

import (
	"sync"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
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

// live draws the latest frame on a goroutine of its own, so that training
// never waits for a picture or a pipe.
type live struct {
	mu     sync.Mutex
	latest frame

	news          chan struct{} // holds a token while latest is not yet drawn
	quit, stopped chan struct{}
}

func startLive(draw func(frame), labels []string) *live {
	l := &live{latest: frame{labels: labels}, news: make(chan struct{}, 1), quit: make(chan struct{}), stopped: make(chan struct{})}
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

// update records p as the progress of the run that follows the finished ones.
func (l *live) update(finished []*hybridnet.Model, p hybridnet.Progress) {
	l.mu.Lock()
	f := &l.latest
	if len(finished) != len(f.finished) || p.Stage != f.Stage || len(p.History) != len(f.History) {
		f.trail = nil
	}
	// Points are only appended, so a frame being drawn can share them.
	previous := float64(len(p.History))
	if n := len(f.trail); n > 0 {
		previous = f.trail[n-1].epoch
	}
	if p.Status == "" && p.Epoch >= previous+1.0/longestTrail {
		f.trail = append(f.trail, step{p.Epoch, p.Train})
	}
	f.Progress, f.finished = p, finished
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
