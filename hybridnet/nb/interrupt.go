package nb

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
)

// interruptGrace is just short of the five seconds after which GoNB kills an interrupted cell.
const interruptGrace = 4500 * time.Millisecond

// interrupts turns SIGINT and SIGTERM into a cancelled context.
type interrupts struct {
	ctx  context.Context
	stop func() (interrupted bool)
}

func watchInterrupts() *interrupts {
	if p := exploring.Load(); p != nil { // Explore is watching
		p.onFit()
		return &interrupts{ctx: p.ctx, stop: func() bool { return p.ctx.Err() != nil }}
	}
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	quit, stopped := make(chan struct{}), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer close(stopped)
		select {
		case <-signals:
			cancel()
		case <-quit:
			return
		}
		// At a terminal a second Ctrl-C ends the program at once. A stock GoNB
		// kernel may send two for one press, so there the second is ignored.
		if !gonbui.IsNotebook {
			signal.Stop(signals)
		}
		select {
		case <-time.After(interruptGrace):
			fmt.Fprintln(os.Stderr, "Interrupted, and still stopping. "+
				"If killed now, the run will go on from its last checkpoint.")
		case <-quit:
		}
	}()
	return &interrupts{ctx: ctx, stop: func() bool {
		defer cancel()
		close(quit)
		<-stopped
		interrupted := ctx.Err() != nil || len(signals) > 0
		if !interrupted { // otherwise the program is about to end, and has its message to print
			signal.Stop(signals)
		}
		return interrupted
	}}
}

// interruption words a cancelled fit's error for someone who pressed a button and made no context.
func interruption(err error) string {
	text := strings.TrimSuffix(err.Error(), context.Canceled.Error())
	if !strings.Contains(text, "interrupted") {
		return text + "interrupted before the first step"
	}
	return strings.TrimSuffix(text, ": ")
}
