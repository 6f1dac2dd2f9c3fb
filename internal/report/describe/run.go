package describe

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// ClosedForm reports whether a resolved run's own stage is solved whole, with no epochs to speak of.
func ClosedForm(r hybridnet.Run) bool {
	_, ridge := r.Trainer.(hybridnet.Ridge)
	onePass := r.Trainer == nil && r.Epochs == 1 && r.Schedule == hybridnet.Constant{}
	return ridge || len(r.Members) > 0 || SolvedHead(r) && onePass
}

// SolvedHead reports whether r's head is fitted by a solver of its own, and has no dense output layer.
func SolvedHead(r hybridnet.Run) bool {
	switch r.Head.(type) {
	case hybridnet.GP, hybridnet.KernelRidge:
		return true
	}
	return false
}

// ignored reports whether a field of r has no bearing on its stage.
func ignored(r hybridnet.Run, field string) bool {
	switch field {
	case "Schedule", "Epochs", "Batch", "L2", "Patience":
		return ClosedForm(r)
	case "Trainer":
		return ClosedForm(r) && r.Trainer == nil
	case "Watch":
		return ClosedForm(r) && len(r.Members) == 0
	}
	return false
}

// retrained says what a stage does with the layers below it, unless it just keeps them all frozen.
func retrained(r hybridnet.Run) string {
	stages := r.Stages()
	if len(stages) == 1 {
		return ""
	}
	hidden, unfrozen := r.Layers()
	below, _ := stages[len(stages)-2].Layers()
	kept := len(hidden) - len(r.Net)
	var parts []string
	if kept < len(below) {
		parts = append(parts, "keeps "+Plural(kept, "layer"))
	}
	if len(r.Net) > 0 || kept < len(below) {
		unfrozen = slices.DeleteFunc(unfrozen, func(i int) bool { return i >= kept })
	}
	numbers := make([]string, len(unfrozen))
	for i, n := range unfrozen {
		numbers[i] = strconv.Itoa(n)
	}
	switch n := len(numbers); {
	case n == 1:
		parts = append(parts, "retrains layer "+numbers[0])
	case n > 4 && unfrozen[n-1]-unfrozen[0] == n-1:
		parts = append(parts, "retrains layers "+numbers[0]+" to "+numbers[n-1])
	case n > 1:
		parts = append(parts, "retrains layers "+strings.Join(numbers, ", "))
	}
	return strings.Join(parts, ", ")
}

// Title is what one run is called: its name or its layers, and its data.
func Title(r hybridnet.Run) string {
	name := r.Name
	if name == "" {
		name = Layers(r)
	}
	if data := Data(r); data != "" {
		name += " on " + data
	}
	return Line(name)
}

// Data names r's source, if it has one.
func Data(r hybridnet.Run) string {
	src := Source(r)
	if src == nil {
		return ""
	}
	return Value(src)
}

// Settings says how r is trained: a line for each stage, or one for all if they agree.
func Settings(r hybridnet.Run) (lines []string) {
	stages := r.Stages()
	for _, stage := range stages {
		lines = append(lines, training(stage))
	}
	switch {
	case len(stages) == 1:
		return lines
	case !slices.ContainsFunc(lines, func(l string) bool { return l != lines[0] }):
		return []string{"Every stage: " + lines[0]}
	}
	for i := range lines {
		lines[i] = fmt.Sprintf("Stage %d: %s", i+1, lines[i])
	}
	return lines
}

// training lists the settings of r's own stage but its name, data, layers and
// options not in use, as "Trainer: Adam{Rate: 0.001}, Epochs: 20, L2: 0".
func training(r hybridnet.Run) string {
	var parts []string
	for name, field := range fields(reflect.ValueOf(r)) {
		switch name {
		case "Name", "Data", "Net", "Members":
		case "From":
			if what := retrained(r); what != "" {
				parts = append(parts, what)
			}
		default:
			if !ignored(r, name) && (!field.IsZero() || name == "L2" || name == "Seed") {
				parts = append(parts, name+": "+literal(field, 0))
			}
		}
	}
	if r.Trainer == nil && !ClosedForm(r) {
		parts = append([]string{"Trainer: chosen from the data"}, parts...)
	}
	return strings.Join(parts, ", ")
}

// Choices says, for each of m's stages that named no trainer, what was chosen.
func Choices(m *hybridnet.Model) (lines []string) {
	staged := m.Parent != nil
	for ; m != nil; m = m.Parent {
		switch {
		case m.Chosen == "":
		case staged:
			lines = append(lines, fmt.Sprintf("Chosen for stage %d: %s.", len(m.Run.Stages()), m.Chosen))
		default:
			lines = append(lines, "Chosen: "+m.Chosen+".")
		}
	}
	slices.Reverse(lines)
	return lines
}

// Kept is the epoch whose weights m has, if it has any that were scored.
// The start of a stage that no epoch beat has only a validation score.
func Kept(m *hybridnet.Model) (hybridnet.Epoch, bool) {
	if KeptStart(m) {
		return hybridnet.Epoch{Train: hybridnet.Score(score.Unmeasured()), Validation: m.Validation}, true
	}
	if m.Best < 0 || m.Best >= len(m.History) {
		return hybridnet.Epoch{}, false
	}
	return m.History[m.Best], true
}

// KeptStart reports whether m still has the weights that its stage started from.
func KeptStart(m *hybridnet.Model) bool {
	return m.Best < 0 && m.Parent != nil && !math.IsNaN(m.Validation.Loss)
}

// Outcome says in a line how m's training ended and how well it does.
func Outcome(m *hybridnet.Model) string {
	text := "no epoch finished"
	_, ok := Kept(m)
	switch {
	case KeptStart(m):
		text = "kept its start" + scores(m)
	case len(m.Members) > 0 && ok:
		text = "a blend of " + Plural(len(m.Members), "member") + scores(m)
	case len(m.Members) > 0:
		text = "its members are not blended yet"
	case ok && ClosedForm(m.Run) && SolvedHead(m.Run):
		text = "solved" + scores(m)
	case ok && ClosedForm(m.Run):
		text = "closed form" + scores(m)
	case ok:
		text = fmt.Sprintf("kept epoch %d of %d", m.Best+1, len(m.History)) + scores(m)
	}
	if Failed(m) {
		text = string(m.Stop) + "; " + text
	}
	return text
}

// scores gives one metric of the kept epoch, on the held-out rows if there are any.
func scores(m *hybridnet.Model) string {
	kept, _ := Kept(m)
	watch := Watched(m)
	if watch == hybridnet.Loss {
		watch = Headline(m) // which says more
	}
	test := Score(m.Test.Of(watch))
	switch {
	case Validated(m.Run) && test != Missing:
		return fmt.Sprintf(", validation %s %s, test %s", watch, Score(kept.Validation.Of(watch)), test)
	case Validated(m.Run):
		return fmt.Sprintf(", validation %s %s", watch, Score(kept.Validation.Of(watch)))
	case test != Missing:
		return fmt.Sprintf(", test %s %s", watch, test)
	case !math.IsNaN(kept.Train.Of(watch)):
		return fmt.Sprintf(", training %s %s", watch, Score(kept.Train.Of(watch)))
	}
	return ""
}

// Failed reports whether m's training was cut short.
func Failed(m *hybridnet.Model) bool {
	return m.Stop == hybridnet.Diverged || m.Stop == hybridnet.Interrupted
}

// Origin says what trained m, and whether it came from the store.
func Origin(m *hybridnet.Model) string {
	text := "trained on " + m.Device + " in " + Duration(Time(m))
	if m.FromStore {
		text = "from the store; " + text
	}
	return text
}

// Time is how long the epochs of m's own stage took.
func Time(m *hybridnet.Model) (total time.Duration) {
	for _, e := range m.History {
		total += e.Time
	}
	return total
}
