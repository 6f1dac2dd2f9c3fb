package hybridnet

import (
	"slices"
)

// Stages returns the runs of r's chain, from the first to r itself.
func (r Run) Stages() []Run {
	if parent, ok := runOf(r.From); ok {
		return append(parent.Stages(), r)
	}
	return []Run{r}
}

// runOf returns the run that a Start is, or was trained from.
func runOf(s Start) (Run, bool) {
	switch s := origin(s).(type) {
	case Run:
		return s, true
	case *Model:
		if s.core != nil {
			return s.asked(), true
		}
		return s.Run, true
	}
	return Run{}, false
}

// origin returns the Run or *Model behind a Start, or nil.
func origin(s Start) Start {
	if t, ok := s.(thawed); ok {
		s = t.from
	}
	return byValue(s)
}

// Layers returns the hidden layers of the net that r ends with, and the numbers of those that
// its own stage leaves unfrozen; the output layer's is len(hidden). Defaults are filled in if r resolves.
func (r Run) Layers() (hidden Net, unfrozen []int) {
	if resolved, err := r.Resolve(); err == nil {
		r = resolved
	}
	return r.hidden().clone(), r.unfrozen()
}

// hidden returns the hidden layers of r and of the stages below it.
func (r Run) hidden() (net Net) {
	if parent, ok := runOf(r.From); ok {
		net = parent.hidden()
	}
	if t, ok := r.From.(thawed); ok && t.keep > 0 {
		net = net[:min(t.keep, len(net))]
	}
	return append(net, r.Net...)
}

// keepsOutput reports whether r starts from its parent's output layer.
func (r Run) keepsOutput() bool {
	t, ok := r.From.(thawed)
	parent, _ := runOf(r.From)
	return ok && !t.cut && len(r.Net) == 0 && sameOutputs(r, parent)
}

// unfrozen lists the layers that a resolved run trains, in ascending order.
func (r Run) unfrozen() (layers []int) {
	if t, ok := r.From.(thawed); ok {
		layers = slices.Clone(t.layers)
	}
	if !r.keepsOutput() {
		top := len(r.hidden())
		for i := top - len(r.Net); i <= top; i++ {
			layers = append(layers, i)
		}
	}
	return layers
}

// learning lists those of them that its trainer changes.
func (r Run) learning() []int {
	if r.solvesOutputOnly() || r.solvesProcessOnly() || r.solvesMachine() {
		return []int{len(r.hidden())}
	}
	return r.unfrozen()
}

// learningLayers returns the unfrozen hidden layers that have weights, by their numbers.
func (r Run) learningLayers() (numbers []int) {
	hidden := r.hidden()
	for _, i := range r.unfrozen() {
		if i < len(hidden) && learns(hidden[i]) {
			numbers = append(numbers, i)
		}
	}
	return numbers
}
