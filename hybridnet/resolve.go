package hybridnet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/data"
)

// Resolve checks every stage of r and returns a copy with the defaults filled
// in, but for those that come from the data. It reads no data.
func (r Run) Resolve() (Run, error) {
	r, err := r.clone().resolve()
	if err != nil {
		return Run{}, fmt.Errorf("hybridnet: %w", err)
	}
	return r, nil
}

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
			return s.core.run, true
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

// hidden returns the hidden layers of all of r's stages.
func (r Run) hidden() (net Net) {
	for _, stage := range r.Stages() {
		net = append(net, stage.Net...)
	}
	return net
}

// keepsOutput reports whether r starts from its parent's output layer.
func (r Run) keepsOutput() bool {
	_, ok := r.From.(thawed)
	return ok && len(r.Net) == 0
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

// resolve is Resolve on a run that the caller does not share.
func (r Run) resolve() (_ Run, err error) {
	t, isThawed := r.From.(thawed)
	switch from := origin(r.From).(type) {
	case Run:
		if r.From, err = from.resolve(); err != nil {
			return r, inStage(1, len(from.Stages()) == 1, err)
		}
	case *Model:
		if r.From = from; from.core == nil || from.core.tensors == nil {
			return r, fmt.Errorf("Run.From: %w", errNoWeights)
		}
	case nil:
		if r.From != nil {
			return r, errors.New("Run.From is a nil model; look at the error that Fit or Load returned with it")
		}
		if r.Net == nil {
			r.Net = Net{Dense{}, RFF{}}
		}
	default:
		return r, fmt.Errorf("Run.From is a %T; give a Run or a *Model", from)
	}
	if isThawed {
		t.from = r.From
		r.From = t
	}
	for _, part := range []func() error{r.resolveData, r.resolveNet, r.resolveThawed, r.resolveTraining} {
		if err := part(); err != nil {
			return r, inStage(len(r.Stages()), r.From != nil, err)
		}
	}
	return r, nil
}

// inStage says which stage an error is about, if that is needed.
func inStage(number int, needed bool, err error) error {
	if !needed {
		return err
	}
	return fmt.Errorf("stage %d: %w", number, err)
}

func (r *Run) resolveData() (err error) {
	parent, chained := runOf(r.From)
	var earlier []Run
	if chained {
		earlier = parent.Stages()
	}
	if r.Data == nil && !chained {
		return errors.New("Run.Data is nil; name the data to learn from, such as datasets.Spambase")
	}
	r.Data, err = splitAfter(earlier, cmp.Or(r.Data, parent.Data))
	return err
}

// splitAfter returns src in canonical form, split as any of the earlier stages split it.
func splitAfter(earlier []Run, src datasets.Source) (datasets.Source, error) {
	spec, err := data.SpecOf(src)
	if err != nil {
		return nil, err
	}
	canonical, err := data.SourceOf(spec)
	if err != nil {
		return nil, err
	}
	_, ownSplit := canonical.(datasets.Split)
	for i, stage := range earlier {
		used, err := data.SpecOf(stage.Data)
		switch {
		case err != nil:
			return nil, err
		case used.Digest != spec.Digest:
		case used == spec || !ownSplit:
			return stage.Data, nil
		default:
			return nil, fmt.Errorf("stage %d was trained on %v, so %v would score rows that it learned from; use the same split for both", i+1, stage.Data, src)
		}
	}
	return canonical.(datasets.Source), nil
}

func (r *Run) resolveNet() error {
	first := len(r.hidden()) - len(r.Net)
	for i, l := range r.Net {
		if !codec.Knows(l) {
			return fmt.Errorf("layer %d is %#v; use one of this package's layers, such as hybridnet.Dense{}", first+i, l)
		}
		var err error
		if r.Net[i], err = l.resolve(); err != nil {
			return fmt.Errorf("layer %d (%s): %w", first+i, kindOf(l), err)
		}
	}
	return nil
}

// resolveThawed lists the thawed layers in order, the output layer by its number.
func (r *Run) resolveThawed() error {
	t, ok := r.From.(thawed)
	if !ok {
		return nil
	}
	parent, _ := runOf(t.from)
	below := parent.hidden()
	output := len(below)
	if t.same {
		t.layers = parent.unfrozen()
	}
	var layers []int
	for _, i := range t.layers {
		if i != Output && (i < 0 || i > output) {
			return fmt.Errorf("there is no layer %d to retrain; the layers are 0 to %d, and hybridnet.Output also names the last", i, output)
		}
	}
	for i := 0; i < output || i == output && r.keepsOutput(); i++ {
		if len(t.layers) == 0 || slices.Contains(t.layers, i) || i == output && slices.Contains(t.layers, Output) {
			layers = append(layers, i)
		}
	}
	if r.keepsOutput() && !slices.ContainsFunc(layers, func(i int) bool { return i == output || learns(below[i]) }) {
		return fmt.Errorf("nothing can be learned in layer %d (%s); retrain a layer that has weights, or hybridnet.Output", layers[0], kindOf(below[layers[0]]))
	}
	if r.From = t.from; len(layers) > 0 {
		r.From = thawed{from: t.from, layers: layers}
	}
	return nil
}

func (r *Run) resolveTraining() error {
	if r.Trainer == nil {
		r.Trainer = RMSprop{}
	}
	if r.Schedule == nil {
		r.Schedule = Cosine{}
	}
	r.Epochs, r.Batch, r.Watch = cmp.Or(r.Epochs, 20), cmp.Or(r.Batch, 128), cmp.Or(r.Watch, Accuracy)
	switch {
	case !codec.Knows(r.Trainer):
		return fmt.Errorf("Run.Trainer is a %T; use one of this package's trainers, such as hybridnet.Adam{}", r.Trainer)
	case !codec.Knows(r.Schedule):
		return fmt.Errorf("Run.Schedule is a %T; use hybridnet.Cosine, Constant or Decay", r.Schedule)
	case new(Score).fields()[r.Watch] == nil:
		return fmt.Errorf("Run.Watch is %q; use hybridnet.Accuracy, Loss, BalancedAccuracy, AUC or AveragePrecision", r.Watch)
	}
	trainer, err := r.Trainer.resolve()
	if err != nil {
		return fmt.Errorf("%s: %w", kindOf(r.Trainer), err)
	}
	if r.Trainer, err = trainer, r.Schedule.check(); err != nil {
		return fmt.Errorf("%s: %w", kindOf(r.Schedule), err)
	}
	return cmp.Or(checkSize("Run.Epochs", r.Epochs), checkSize("Run.Batch", r.Batch), checkSize("Run.Patience", r.Patience), checkPositive("Run.L2", r.L2))
}
