package nb

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
)

// Explore shows a slider for each number that f asks its trial for, a menu for each choice,
// and below them what f returns: a [hybridnet.Run] as [Fit] leaves it, but for the test scores,
// and a figure or anything else as [Show] does. So the function of a grid or a search can be explored
// as it is. The controls start at the given values, as [At] takes them, or else at its defaults.
//
// Moving a control cancels the fit under way, also one that f began with [Fit], and calls f again.
// A run that was fitted before comes from the store. An error or a panic is shown in place of the result.
// The Done button ends it, and leaves a cell to paste, which shows the result for the chosen values.
//
// Only JupyterLab can show the controls. In VS Code, in a report or at a terminal, Explore says so,
// shows the starting values' result and returns.
func Explore[T any](f func(*study.Trial) T, start ...any) {
	s, cell := newScreen(), pasteFor[T](f)
	defer choosing.Store(choosing.Swap(true))
	// The kernel has an id only if a Jupyter server started it.
	served := gonbui.IsNotebook && os.Getenv(protocol.GONB_JUPYTER_KERNEL_ID_ENV) != ""
	_, nested := s.(*pane)
	if nested || !served {
		result, asked := at("Explore", f, start)
		s.text(cell.with(asked) + "\n// There are no controls here: they need JupyterLab, as `hybridnet lab` starts it.")
		present(result)
		return
	}
	given, err := valuesOf(start)
	if f == nil {
		err = errNoFunction
	}
	if err != nil {
		fail(s, statusFailed, fmt.Errorf("nb.Explore: %w", err))
	}
	watch := watchInterrupts()
	e := &exploration{interrupt: watch.ctx, panel: openPanel(), values: given}
	e.work = func(v values, first bool) error {
		result, asked, err := call(f, v, first, e.panel.extend)
		if err != nil {
			return fmt.Errorf("nb.Explore: %w", err)
		}
		e.panel.set(asked)
		present(result)
		return nil
	}
	remark, err := e.run()
	e.panel.close(func(asked []control) string { return cell.with(asked) + remark })
	s.flush()
	if watch.stop() {
		fail(s, statusInterrupted, "Interrupted. Any fit that was under way will go on from where it stopped.")
	}
	if err != nil {
		fail(s, statusFailed, err)
	}
}

// choosing is true while Explore runs. The user is choosing settings, so nothing shows a test score unasked.
var choosing atomic.Bool

// present fits a run, and shows anything else.
func present(result any) {
	if r, ok := result.(hybridnet.Run); ok {
		fitOne(r, false)
	} else {
		Show(result)
	}
}

// The page reports its controls every second, or every minute if its tab is hidden.
// A browser may lose its last words at a reload, so a short silence of controls in view ends them too.
const (
	checkEvery        = 4 * time.Second
	firstAnswerWithin = 5 * checkEvery
	silenceInView     = 2 * checkEvery
	longestSilence    = 3 * time.Minute
)

// An exploration runs one turn at a time: a call of the user's function, and the display of its result.
type exploration struct {
	interrupt context.Context
	panel     *panel
	work      func(v values, first bool) error // its error ends the exploration
	values    values                           // of every setting so far, asked for at present or not

	outputs []string // the ids of those that the turns share
	turn    *pane
	ended   chan error // of the turn; nil once that is over
}

// run returns when the last turn is over. If the user did not end it, the remark says what did.
func (e *exploration) run() (remark string, err error) {
	e.begin(true)
	check := time.NewTicker(checkEvery)
	defer check.Stop()
	heard, patience := time.Now(), firstAnswerWithin
	for {
		select {
		case err := <-e.ended:
			e.ended = nil
			if err != nil {
				return "", err
			}
		case <-e.interrupt.Done():
			return "", e.cancel(nil)
		case <-e.panel.news:
			heard, patience = time.Now(), longestSilence
			moved, last := e.panel.reported(e.values)
			if last.Shown {
				patience = silenceInView
			}
			if last.Gone {
				return "\n// The page was closed or reloaded, so the controls are gone.", e.cancel(errMoved)
			}
			if !maps.Equal(moved, e.values) {
				if err := e.cancel(errMoved); err != nil {
					return "", err
				}
				e.values = moved
				e.begin(false)
			} else if last.Done {
				return "", e.cancel(nil)
			}
		case <-check.C:
			silence := time.Since(heard)
			switch {
			case silence > patience && e.ended == nil:
				return "\n// No browser answers, so the controls are gone.", e.turn.failure
			case silence > checkEvery && silence < firstAnswerWithin:
				e.panel.connect()
			}
		}
	}
}

var errMoved = errors.New("a control moved")

// begin starts a turn with the current values.
func (e *exploration) begin(first bool) {
	ctx, cancel := context.WithCancelCause(e.interrupt)
	p := &pane{ctx: ctx, cancel: cancel, onFit: sync.OnceFunc(e.panel.prune), outputs: &e.outputs}
	v := e.values
	ended := make(chan error, 1)
	e.turn, e.ended = p, ended
	go func() {
		var err error
		exploring.Store(p)
		defer func() { // also after pane.abandon
			if cause := recover(); cause != nil {
				p.showFailure(fmt.Sprintf("panic: %v%s", cause, placeOfPanic()))
			}
			exploring.Store(nil)
			p.withdraw()
			ended <- err
		}()
		err = e.work(v, first)
	}()
}

// placeOfPanic names the innermost of the user's functions on a panicking stack.
func placeOfPanic() string {
	stack := make([]uintptr, 64)
	frames := runtime.CallersFrames(stack[:runtime.Callers(0, stack)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if name, ok := strings.CutPrefix(frame.Function, "main."); ok && !strings.HasPrefix(name, "main.") {
			return ", in " + name
		}
	}
	return ""
}

// cancel waits for the turn to end. Code of the user's own cannot be cancelled, so after an interrupt it
// waits only briefly.
func (e *exploration) cancel(cause error) error {
	e.turn.cancel(cause)
	if e.ended == nil {
		return nil
	}
	select {
	case err := <-e.ended:
		return err
	case <-e.interrupt.Done():
	}
	select {
	case err := <-e.ended:
		return err
	case <-time.After(interruptGrace - time.Second):
		return nil
	}
}
