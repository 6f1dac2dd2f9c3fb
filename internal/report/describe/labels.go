package describe

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// Labels returns a distinct label for each run: its name if it has one, and
// otherwise the settings in which it differs from the others, such as
// "Adam, rate 0.01". A run with nothing to set it apart is called by its layers.
func Labels(runs []hybridnet.Run) []string {
	all := make([][]setting, len(runs))
	for i, r := range runs {
		all[i] = settingsOf(r)
	}
	return distinct(labelsBy(all, runs))
}

// ModelLabels is [Labels] for models. It leaves out what was chosen from the data, unless only that tells them apart.
func ModelLabels(models []*hybridnet.Model) []string {
	runs, given := make([]hybridnet.Run, len(models)), make([][]setting, len(models))
	for i, m := range models {
		runs[i], given[i] = m.Run, settingsOf(m.Run)
		for stage := m; stage != nil; stage = stage.Parent {
			number := len(stage.Run.Stages())
			given[i] = slices.DeleteFunc(given[i], func(s setting) bool {
				return stage.Chosen != "" && s.stage == number && choosable.MatchString(s.path)
			})
		}
	}
	labels := labelsBy(given, runs)
	if slices.Equal(labels, distinct(slices.Clone(labels))) {
		return labels
	}
	return Labels(runs)
}

// choosable matches the paths of the settings that a run may leave to the data.
var choosable = regexp.MustCompile(`(^|/)(Trainer|Epochs)|/Scale$`)

// labelsBy calls each run by those of its settings that differ.
func labelsBy(all [][]setting, runs []hybridnet.Run) []string {
	if !slices.ContainsFunc(all, namesWatch) {
		for i := range all {
			all[i] = slices.DeleteFunc(all[i], func(s setting) bool { return s.path == "Watch" })
		}
	}
	differs := differing(all)
	labels := make([]string, len(runs))
	for i, r := range runs {
		labels[i] = Line(r.Name)
		if labels[i] == "" {
			labels[i] = Line(differences(all[i], Layers(r), differs))
		}
		if labels[i] == "" {
			labels[i] = Layers(r)
		}
	}
	return labels
}

// A place is where in a run a setting lies. Its path holds the types that lead
// to it, so SGD's rate is compared with SGD's and not with Adam's.
type place struct {
	stage int // from 1; 0 for the chain as a whole
	path  string
}

type setting struct {
	place
	owner string // the layer that it belongs to, if any
	name  string // empty where the value speaks for itself, as a type's name does
	value string // empty for an option that is off

	follows bool // it is the default that other settings imply
}

// watchFollows reports whether a stage watches what it would by default.
func watchFollows(stage hybridnet.Run) bool {
	watch := stage.Watch
	stage.Watch = ""
	resolved, err := stage.Resolve()
	return err == nil && resolved.Watch == watch
}

func namesWatch(settings []setting) bool {
	return slices.ContainsFunc(settings, func(s setting) bool { return s.path == "Watch" && !s.follows })
}

func settingsOf(r hybridnet.Run) []setting {
	if resolved, err := r.Resolve(); err == nil {
		r = resolved
	}
	stages := r.Stages()
	list := []setting{{value: Plural(len(stages), "stage")}}
	for i, stage := range stages {
		w := walker{stage: i + 1}
		for name, field := range fields(reflect.ValueOf(stage)) {
			switch {
			case name == "Name" || ignored(stage, name):
			case name == "From":
				w.add(name, "", "", retrained(stage))
			case name == "Watch":
				w.value(name, "", name, field, 0)
				w.list[len(w.list)-1].follows = watchFollows(stage)
			case name == "Members":
				w.members(stage)
			case name == "Net" && len(stage.Members) > 0:
				w.add(name, "", "", Layers(stage))
			case name == "Net":
				w.net(stage.Net, stage.Head)
			case name == "Head":
				w.head(stage.Head)
			default:
				w.value(name, "", name, field, 0)
			}
		}
		list = append(list, w.list...)
	}
	return list
}

// walker lists the settings of one stage.
type walker struct {
	stage int
	list  []setting
}

func (w *walker) add(path, owner, name, value string) {
	w.list = append(w.list, setting{place: place{w.stage, path}, owner: owner, name: name, value: value})
}

func (w *walker) value(path, owner, name string, v reflect.Value, depth int) {
	if branches, ok := v.Interface().(hybridnet.Net); ok {
		w.add(path, owner, "", strings.Join(kindsOf(branches), " + "))
		w.parts(path, owner, "branch", branches, depth)
		return
	}
	if isFormula(name, v) {
		w.add(path, owner, "", v.String())
		return
	}
	_, matrix := v.Interface().(mat.Matrix)
	selfEvident := v.Kind() == reflect.Interface && !v.IsNil() && !matrix
	v, _, isLeaf := leaf(v, depth)
	switch {
	case !isLeaf && v.Kind() == reflect.Struct:
		kind := v.Type().Name()
		if name != "Function" { // which is its layer's kind already
			w.add(path, owner, "", kind)
		}
		for name, field := range fields(v) {
			w.value(path+"/"+kind+"/"+name, owner, name, field, depth+1)
		}
	case name == "Refresh" && v.IsZero(): // of a layer that is not exact
	case off(v):
		w.add(path, owner, "", "")
	case v.Kind() == reflect.Bool:
		w.add(path, owner, "", word(name))
	case v.Type() == reflect.TypeFor[kernels.Learning]():
		w.add(path, owner, "learned γ", "("+v.String()+")")
	case selfEvident:
		w.add(path, owner, "", literal(v, depth))
	default:
		w.add(path, owner, word(name), literal(v, depth))
	}
}

// off reports whether v is an option that is not in use, and so goes unsaid. The number 0 is said.
func off(v reflect.Value) bool {
	return !v.IsValid() || v.IsZero() && !v.CanInt() && !v.CanUint() && !v.CanFloat()
}

// parts matches a parallel layer's branches, or a block's layers, by their numbers.
func (w *walker) parts(path, owner, noun string, net hybridnet.Net, depth int) {
	for i, l := range net {
		branch := walker{stage: w.stage}
		branch.layer(fmt.Sprintf("%s/%d%s", path, i, kindOf(l)), owner, l, depth+1)
		for _, s := range branch.list {
			s.name = strings.TrimSpace(fmt.Sprintf("%s %d %s", noun, i, s.name))
			w.list = append(w.list, s)
		}
	}
}

func (w *walker) layer(path, owner string, l hybridnet.Layer, depth int) {
	layers, isBlock := blockOf(l)
	if isBlock && depth <= maxDepth {
		if _, residual := l.(hybridnet.Residual); residual { // whose kind does not say what it holds
			w.add(path, owner, "", "x + "+kindOf(layers))
		}
		w.parts(path, owner, "layer", layers, depth)
		return
	}
	if v, _, isLeaf := leaf(reflect.ValueOf(l), depth); !isLeaf && v.Kind() == reflect.Struct {
		for name, field := range fields(v) {
			w.value(path+"/"+name, owner, name, field, depth+1)
		}
	}
}

// net matches layers by kind and ordinal, so that a layer put between two
// others does not make all that follow it differ.
func (w *walker) net(net hybridnet.Net, head hybridnet.Head) {
	kinds := kindsOf(net)
	w.add("Net", "", "", chain(withHead(kindsOf(net), head)))
	ordinal := map[string]int{}
	for i, l := range net {
		owner := kinds[i]
		ordinal[owner]++
		if ordinal[owner] > 1 || slices.Contains(kinds[i+1:], owner) {
			owner += fmt.Sprintf(" %d", ordinal[owner])
		}
		w.layer(fmt.Sprintf("Net/%s%d", kinds[i], ordinal[kinds[i]]), owner, l, 0)
	}
}

// members matches an ensemble's members by their numbers, from 1. What they take from the ensemble is said of that.
func (w *walker) members(ensemble hybridnet.Run) {
	for i, member := range ensemble.Members {
		for _, s := range settingsOf(member) {
			if s.path == "Seed" || s.path == "Watch" || s.path == "Data" && s.value == Data(ensemble) {
				continue
			}
			s.place = place{w.stage, fmt.Sprintf("Members/%d/%d/%s", i, s.stage, s.path)}
			s.name = strings.TrimSpace(fmt.Sprintf("member %d %s", i+1, s.name))
			w.list = append(w.list, s)
		}
	}
}

// head lists a head's settings. Its kind goes with those of the layers.
func (w *walker) head(head hybridnet.Head) {
	v := reflect.Indirect(reflect.ValueOf(head))
	switch {
	case !v.IsValid():
	case v.Kind() == reflect.Struct:
		kind := v.Type().Name()
		for name, field := range fields(v) {
			w.value("Head/"+kind+"/"+name, kind, name, field, 1)
		}
	default:
		w.add("Head/"+v.Type().Name(), "", "", literal(v, 0))
	}
}

// differences joins the settings that differ. Later stages inherit most
// settings, so one that is the same in every stage is given once. So
// are the layers, of all stages together.
func differences(all []setting, layers string, differs func(place) bool) string {
	var parts []string
	for _, s := range all {
		if !differs(s.place) || s.value == "" {
			continue
		}
		text := strings.TrimSpace(s.name + " " + s.value)
		ambiguous := slices.ContainsFunc(all, func(o setting) bool {
			return o.stage == s.stage && o.name == s.name && o.owner != s.owner
		})
		if s.owner != "" && s.name != "" && ambiguous {
			text = s.owner + " " + text
		}
		staged := slices.ContainsFunc(all, func(o setting) bool { return o.path == s.path && o.value != s.value })
		if s.path == "Net" {
			text = layers
		} else if staged {
			text = fmt.Sprintf("stage %d %s", s.stage, text)
		}
		if !slices.Contains(parts, text) {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, ", ")
}

// word is a field's name as it reads in a legend.
func word(field string) string {
	if w, ok := words[field]; ok {
		return w
	}
	if field == strings.ToUpper(field) {
		return field
	}
	return strings.ToLower(wordStart.ReplaceAllString(field, "$1 $2"))
}

var words = map[string]string{
	"Alpha": "α", "Delta": "δ", "Gamma": "γ", "Nu": "ν", "Rho": "ρ", "Learn": "learned",
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
