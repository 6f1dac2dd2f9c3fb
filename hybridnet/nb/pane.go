package nb

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/janpfeifer/gonb/gonbui"

	"github.com/hybridnet-go/lab/hybridnet/viz"
)

// exploring is the screen of every call in this package while Explore's function runs.
// That is how a Fit within it, which takes no context, is cancelled.
var exploring atomic.Pointer[pane]

// A pane is the screen of one turn of an exploration. It draws over the turn before.
type pane struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	onFit  func()

	outputs *[]string // their ids, from the top
	filled  int       // how many of those have this turn's results
	failure error
}

// next returns the output after the filled ones.
func (p *pane) next() *notebook {
	if p.filled == len(*p.outputs) {
		*p.outputs = append(*p.outputs, gonbui.UniqueId())
	}
	return &notebook{live: (*p.outputs)[p.filled]}
}

// outdated is true if another turn is about to follow, which should not wait for pictures of this one.
func (p *pane) outdated() bool { return errors.Is(context.Cause(p.ctx), errMoved) }

func (p *pane) progress(v view) {
	if !p.outdated() {
		p.next().progress(v)
		p.blank(p.filled + 1)
	}
}

func (p *pane) fill(draw func(*notebook)) {
	if !p.outdated() {
		draw(p.next())
		p.filled++
	}
}

func (p *pane) figure(f *viz.Figure) (err error) {
	p.fill(func(n *notebook) { err = n.figure(f) })
	return err
}

func (p *pane) table(t *viz.Table) { p.fill(func(n *notebook) { n.table(t) }) }

func (p *pane) text(s string) { p.fill(func(n *notebook) { n.text(s) }) }

func (p *pane) withdraw() {
	if !p.outdated() {
		p.blank(p.filled)
	}
}

func (p *pane) blank(from int) {
	for _, id := range (*p.outputs)[from:] {
		(&notebook{live: id}).withdraw()
	}
}

// flush leaves the waiting to the end of the exploration.
func (p *pane) flush() {}

// abandon ends the turn where the cell would have failed.
func (p *pane) abandon(message any) {
	p.showFailure(message)
	runtime.Goexit()
}

func (p *pane) showFailure(message any) {
	p.failure = fmt.Errorf("%v", message)
	p.text(p.failure.Error())
}
