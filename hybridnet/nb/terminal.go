package nb

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/hybridnet-go/lab/hybridnet/viz"
)

// A log gets a line for an epoch's end, and for progress within one, at most this often.
const (
	logEpochEvery  = 2 * time.Second
	logWithinEvery = 30 * time.Second
)

// terminal writes results to one stream and progress to another, so that
// results can be redirected alone.
type terminal struct {
	out, log io.Writer
	width    func() int // of the terminal that log is; 0 if it is none
	now      func() time.Time

	unfinished bool // the cursor is at the end of a progress line
	heading    string
	milestone  string
	lastAt     time.Time
}

func newTerminal(out io.Writer, log *os.File) *terminal {
	return &terminal{out: out, log: log, now: time.Now, width: func() int {
		width, _, err := term.GetSize(int(log.Fd()))
		if err != nil || os.Getenv("TERM") == "dumb" {
			return 0
		}
		return width
	}}
}

func (t *terminal) progress(f view) {
	heading := f.heading()
	if heading != t.heading {
		t.heading = heading
		t.lastAt = time.Time{}
		t.println(t.log, heading)
	}
	line := "  " + f.state()
	if width := t.width(); width > 0 {
		// A line that wrapped could not be overwritten.
		runes := []rune(line)
		_, _ = fmt.Fprint(t.log, "\r", string(runes[:min(len(runes), width-1)]), "\x1b[K")
		t.unfinished = true
		return
	}
	every := logWithinEvery
	if f.milestone() != t.milestone {
		every = logEpochEvery
	}
	now := t.now()
	if now.Sub(t.lastAt) >= every {
		t.milestone = f.milestone()
		t.lastAt = now
		t.println(t.log, line)
	}
}

func (t *terminal) figure(f *viz.Figure) error {
	t.text(f.String())
	return nil
}

func (t *terminal) table(table *viz.Table) { t.text(table.String() + "\n") }

func (t *terminal) text(s string) { t.println(t.out, s) }

func (t *terminal) println(w io.Writer, s string) {
	t.withdraw()
	_, _ = fmt.Fprintln(w, s) // a failure to print cannot be reported
}

func (t *terminal) flush() { t.withdraw() }

func (t *terminal) withdraw() {
	if t.unfinished {
		_, _ = fmt.Fprint(t.log, "\r\x1b[K")
		t.unfinished = false
	}
}
