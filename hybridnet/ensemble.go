package hybridnet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model"
)

// Ensemble returns the run whose model is a weighted mean of its members' predictions. Each member is trained and
// stored as a run of its own, and may have any head or stages. They must all have the same validation and test rows.
// The weights are chosen on the validation rows, by the loss or by what the ensemble Watches. [Model.Members] has them.
//
// A member takes from the ensemble its Data, and any other setting that it leaves at zero. The ensemble's
// own Data is by default the first member's. A member whose Data is a Split with no Source, such as
// datasets.Split{Scaling: datasets.Quantile}, has the ensemble's data with those settings.
//
// If every member predicts a normal distribution, the ensemble predicts the one with their mixture's mean and variance.
// If all have the same [Quantiles], it averages those. Otherwise its intervals come from the validation rows' errors.
func Ensemble(members ...Run) Run { return Run{Members: append([]Run{}, members...)}.clone() }

func (r Run) isEnsemble() bool { return len(r.Members) > 0 }

// inMember says which member an error is about, given its index.
func inMember(i int, member Run, err error) error {
	if member.Name != "" {
		return fmt.Errorf("member %d (%s): %w", i+1, member.Name, err)
	}
	return fmt.Errorf("member %d: %w", i+1, err)
}

// resolveEnsemble hands r's settings down to its members, and resolves those.
func (r Run) resolveEnsemble() (_ Run, err error) {
	switch {
	case len(r.Members) == 0:
		return r, errors.New("the ensemble has no members; give Ensemble some runs")
	case r.From != nil || len(r.Net) > 0 && !slices.ContainsFunc(r.Members, r.sharesNet):
		return r, errors.New("an ensemble has no From or Net of its own; give those to its members")
	}
	whole := Run{Name: r.Name, Net: Net{}, Watch: r.Watch, Seed: r.Seed}
	if whole.Data, err = r.sharedData(); err != nil {
		return r, err
	}
	r.Data = whole.Data
	spec, _ := sources.SpecOf(r.Data) // it has been resolved
	for i, member := range r.Members {
		resolved, err := member.within(r).resolve()
		if err == nil {
			err = checkSameRows(resolved.Data, r.Data)
		}
		if err != nil {
			return r, inMember(i, member, err)
		}
		whole.Members = append(whole.Members, resolved)
	}
	return whole, whole.resolveBlendWatch(spec)
}

// sharesNet reports whether a member's Net ends with r's, as it does when Edit has given layers to both.
func (r Run) sharesNet(member Run) bool {
	return len(member.Net) >= len(r.Net) && reflect.DeepEqual(member.Net[len(member.Net)-len(r.Net):], r.Net)
}

// sharedData returns an ensemble's Data, resolved. That of a member comes without what members may vary.
func (r Run) sharedData() (datasets.Source, error) {
	if r.Data != nil {
		return model.SplitAfter(nil, r.Data)
	}
	named := r.firstData()
	if named == nil {
		return nil, errors.New("Run.Data is nil in the ensemble and in its members; " +
			"name the data to learn from, such as datasets.Spambase")
	}
	shared, err := model.SplitAfter(nil, named)
	split, isSplit := shared.(datasets.Split)
	if err != nil || !isSplit {
		return shared, err
	}
	split.Scaling, split.PerClass, split.SubsetSeed = "", 0, 0
	return model.SplitAfter(nil, split)
}

// firstData returns the source of r's last stage that names one, or else of its first member that has one.
func (r Run) firstData() datasets.Source {
	for _, stage := range slices.Backward(r.Stages()) {
		split, isSplit := stage.Data.(datasets.Split)
		if stage.Data != nil && (!isSplit || split.Source != nil) {
			return stage.Data
		}
	}
	for _, member := range r.Members {
		if named := member.firstData(); named != nil {
			return named
		}
	}
	return nil
}

// within returns a member with what it takes from its ensemble.
func (r Run) within(ensemble Run) Run {
	take := func(stage *Run) {
		split, isSplit := stage.Data.(datasets.Split)
		_, later := runOf(stage.From)
		if isSplit && split.Source == nil {
			split.Source = ensemble.Data
			stage.Data = split
		} else if stage.Data == nil && !later {
			stage.Data = ensemble.Data
		}
		stage.inherit(ensemble)
	}
	if r.isEnsemble() {
		take(&r) // and it hands them on
		return r
	}
	return r.Edit(take)
}

// inherit gives r another run's settings where it has none, but not the data, the layers or the Watch.
// A head that is solved on the inputs alone takes nothing that concerns steps.
func (r *Run) inherit(from Run) {
	from = from.clone()
	if r.Head == nil {
		r.Head = from.Head
	}
	if len(r.ClassWeights) == 0 {
		r.ClassWeights = from.ClassWeights
	}
	r.Balanced = r.Balanced || from.Balanced
	r.Precision, r.Seed = cmp.Or(r.Precision, from.Precision), cmp.Or(r.Seed, from.Seed)
	if r.solvesHead() && len(r.Net) == 0 && !r.isEnsemble() {
		return
	}
	r.Trainer, r.Schedule = cmp.Or(r.Trainer, from.Trainer), cmp.Or(r.Schedule, from.Schedule)
	r.Epochs, r.Batch = cmp.Or(r.Epochs, from.Epochs), cmp.Or(r.Batch, from.Batch)
	r.L2, r.Smoothing = cmp.Or(r.L2, from.L2), cmp.Or(r.Smoothing, from.Smoothing)
	r.Crop, r.Flip, r.Patience = cmp.Or(r.Crop, from.Crop), r.Flip || from.Flip, cmp.Or(r.Patience, from.Patience)
}

// checkSameRows refuses a member's resolved data unless it has the ensemble's validation and test rows.
func checkSameRows(member, ensemble datasets.Source) error {
	own, _ := sources.SpecOf(member)
	shared, _ := sources.SpecOf(ensemble)
	const advice = "members must have the same validation and test rows, and may differ in their Scaling; " +
		"leave a member's Data nil to give it the ensemble's, or change them all with Edit"
	switch {
	case own.Source() != shared.Source():
		return fmt.Errorf("it has the rows of %v, and the ensemble has other rows, columns or targets, of %v: %s",
			member, ensemble, advice)
	case !own.SameSplit(shared):
		return fmt.Errorf("its split is %v, and the ensemble's %v: %s", member, ensemble, advice)
	}
	return nil
}

// resolveBlendWatch settles the score that an ensemble's weights are chosen by.
func (r *Run) resolveBlendWatch(spec data.Spec) error {
	blend := r.blended()
	if r.Watch == "" && spec.Regression {
		r.Watch = blend.defaultWatch(spec)
	}
	r.Watch = cmp.Or(r.Watch, Loss)
	blend.Watch = r.Watch
	return blend.resolveLoss()
}

// blended returns a resolved run with the head and the classes' weights that its predictions
// are scored by. An ensemble has those that all its members agree on.
func (r Run) blended() Run {
	if !r.isEnsemble() {
		return r
	}
	spec, _ := sources.SpecOf(r.Data) // it has been resolved
	first := r.Members[0].blended()
	sameHead, sameWeights, allNormal := !first.solvesHead(), true, spec.Regression
	for _, member := range r.Members {
		member = member.blended()
		traits := member.headTraits()
		sameHead = sameHead && reflect.DeepEqual(member.Head, first.Head)
		sameWeights = sameWeights && member.Balanced == first.Balanced && maps.Equal(member.ClassWeights, first.ClassWeights)
		allNormal = allNormal && traits.covers && !traits.noDensity
	}
	if sameWeights {
		r.Balanced, r.ClassWeights = first.Balanced, first.ClassWeights
	}
	if allNormal {
		r.Head = MeanVariance{}
	} else if sameHead {
		r.Head = first.Head
	}
	return r
}
