package nb

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/comms"
	"github.com/janpfeifer/gonb/gonbui/protocol"
)

// A panel is Explore's controls, as one output of the cell. GoNB's own widgets have
// no label or readout, cannot be replaced, and wait for ever if there is no browser.
type panel struct {
	id   string
	news chan struct{} // holds a token while a report is unread

	mu     sync.Mutex
	shown  []control
	asked  int // how many of those the function has asked for in this turn
	early  int // and how many it asked for before it last began to fit
	latest report
	closed bool
}

// A report is the state of the page's controls. GoNB may drop or reorder messages, so each has all of it.
type report struct {
	At     float64 // when the user last touched them, by the browser's clock
	Values values  // of those that the user has moved
	Done   bool
	Gone   bool // the page is being closed or reloaded
	Shown  bool // the controls are in view, so that the next report is due in a second
}

func openPanel() *panel {
	p := &panel{id: gonbui.UniqueId(), news: make(chan struct{}, 1)}
	// The subscription stays, since gonbui deadlocks on a message for an address that has lost it.
	comms.Subscribe(p.address(), func(_, message string) {
		var r report
		if json.Unmarshal([]byte(message), &r) != nil {
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if r.At > p.latest.At {
			p.latest = r
		}
		p.latest.Shown = r.Shown
		select {
		case p.news <- struct{}{}:
		default:
		}
	})
	p.draw()
	return p
}

func (p *panel) address() string { return "/hybridnet/" + p.id }

// connect has GoNB open its socket to the page anew if that is lost, as on a busy machine or after a reload.
func (p *panel) connect() { comms.Start() }

// reported returns v as the user has changed it, and the latest report.
func (p *panel) reported(v values) (moved values, last report) {
	p.mu.Lock()
	defer p.mu.Unlock()
	moved = maps.Clone(v)
	maps.Copy(moved, p.latest.Values)
	return moved, p.latest
}

// extend shows the settings that a function has asked for so far, and any after them that it may yet ask for again.
func (p *panel) extend(asked []control) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked = len(asked)
	if p.asked <= len(p.shown) && sameSettings(asked, p.shown[:p.asked]) {
		asked = append(asked, p.shown[p.asked:]...)
	}
	p.show(asked)
}

// prune is for when a turn begins to fit, which may take long. It removes the settings
// that the function had asked for by then the last time, and now has not.
func (p *panel) prune() {
	p.mu.Lock()
	defer p.mu.Unlock()
	end := min(p.early, len(p.shown))
	if p.asked < end {
		p.show(slices.Concat(p.shown[:p.asked], p.shown[end:]))
	}
	p.early = p.asked
}

// set shows just these settings.
func (p *panel) set(asked []control) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.show(asked)
}

// show leaves the page alone if only values differ, or a slider would be replaced under the user's finger.
func (p *panel) show(controls []control) {
	same := sameSettings(controls, p.shown)
	p.shown = controls
	if !same && !p.closed {
		p.draw()
	}
}

func sameSettings(a, b []control) bool {
	return slices.EqualFunc(a, b, func(x, y control) bool { return reflect.DeepEqual(x.Dim, y.Dim) })
}

//go:embed panel.html
var panelHTML string

// draw does without html/template, which would keep the linker from dropping any cell's unused methods.
func (p *panel) draw() {
	id := "explore-" + gonbui.UniqueId()
	var rows []string
	for i, c := range p.shown {
		rows = append(rows, c.html(fmt.Sprint(id, "-", i)))
	}
	fields := strings.NewReplacer("{{ID}}", id, "{{Address}}", p.address(), "{{Rows}}", strings.Join(rows, "\n"))
	output := &notebook{live: p.id}
	output.send(bundle{
		protocol.MIMETextHTML:  fields.Replace(panelHTML),
		protocol.MIMETextPlain: cmp.Or(listed(p.shown), "no settings"),
	}, nil)
}

// html returns a label and a menu, or a label, a slider, its readout and its range.
func (c control) html(id string) string {
	name := html.EscapeString(c.Name)
	row := fmt.Sprintf(`<label for="%s" style="grid-column:1;text-align:right">%s</label>`, id, name)
	if c.Choices != nil {
		var options strings.Builder
		for i, option := range c.Choices {
			var selected string
			if i == int(c.x) {
				selected = " selected"
			}
			fmt.Fprintf(&options, `<option value="%s"%s>%[1]s</option>`, html.EscapeString(option), selected)
		}
		const menu = `<select id="%s" name="%s" style="font:inherit;padding:2px">%s</select>`
		return row + fmt.Sprintf(menu, id, name, &options)
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(stops(c.Dim), c.x))))
	var numbers strings.Builder
	for _, x := range all {
		numbers.WriteString(exact(x) + " ")
	}
	scale := exact(c.Low) + " to " + exact(c.High)
	if c.Log {
		scale += ", log scale"
	}
	return row + fmt.Sprintf(
		`<input id="%s" name="%s" type="range" min="0" max="%d" value="%d" aria-valuetext="%s" data-stops="%s">`+
			`<output style="font-weight:bold;padding:0">%[5]s</output><span style="opacity:0.6">%[7]s</span>`,
		id, name, len(all)-1, slices.Index(all, c.x), c.text(), numbers.String(), scale)
}

// close puts text in place of the controls, so that the saved notebook has no script.
func (p *panel) close(text func([]control) string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	(&notebook{live: p.id}).text(text(p.shown))
}
