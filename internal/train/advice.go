package train

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/train/score"
)

// Divergence returns the error for a stage that diverged, which says what to do about it.
func (a *Account) Divergence(solver Traits) error {
	advice := slices.Clone(solver.IfDiverged)
	for i, l := range a.Layers {
		gamma, ok := l.Settings.Gamma()
		if ok && l.Spread[0] > 10 {
			advice = append(advice, fmt.Sprintf("layer %d's γ from %.3g, which is %.3g times what its inputs suggest",
				i, gamma, l.Spread[0]))
		}
	}
	n := len(a.History)
	sign := fmt.Sprintf("the loss stopped being finite in epoch %d", n+1)
	if n > 0 && a.History[n-1].Train.Loss > explosion {
		sign = fmt.Sprintf("the loss reached %.3g in epoch %d", a.History[n-1].Train.Loss, n)
	}
	return fmt.Errorf("%w: %s; %s", ErrDiverged, sign, strings.Join(advice, ", or "))
}

// advice warns of a model that gained nothing, or was stopped too soon. Bounded features keep
// the loss finite however wrong the rate or γ is, so this is how most such runs end.
func (f *Fit) advice(a Account) (notes []string) {
	const ranksWell = 0.65
	if !canChoose(f.Set) {
		return f.lastEpochNotes(a)
	}
	kept, baseline := a.Kept(), f.Head.Baseline(f.Set, f.Set.Validation)
	onlyRanks := kept.Accuracy <= baseline.Accuracy && kept.AUC > ranksWell && kept.Loss < baseline.Loss
	switch {
	case onlyRanks && !f.Weighted:
		notes = append(notes, fmt.Sprintf("The validation accuracy is no better than the majority baseline's, "+
			"but the AUC is %.3f. To find the rarer rows, set Run.Balanced, or go by the probabilities.", kept.AUC))
	case f.beats(kept, baseline):
		notes = f.bandwidthAdvice(kept, baseline)
	default:
		notes = append(notes, f.baselineAdvice())
	}

	remedy := f.Solver.Traits().IfStillGaining
	lengthTried := f.choice.HasLength() && f.choice.Trials > 0
	keptLate := 4*(a.Best+1) > 3*len(a.History)
	if remedy != "" && a.Stop == Completed && keptLate && !lengthTried && stillImproving(a.History, baseline) {
		notes = append(notes, "The validation loss was still improving at the end; "+remedy+" may do better.")
	}
	return notes
}

// beats reports whether a score is better than the baseline's. Intervals can cover well however wide they are.
func (f *Fit) beats(kept, baseline score.Score) bool {
	if f.Watch == score.Coverage {
		return kept.Loss < baseline.Loss
	}
	return f.Watch.Gain(kept, baseline) > 0
}

// lastEpochNotes explains why a few validation rows were not heeded.
func (f *Fit) lastEpochNotes(a Account) []string {
	if len(f.Set.Validation) == 0 || len(a.History) < 2 {
		return nil
	}
	return []string{fmt.Sprintf("The last epoch was kept, since it takes %d validation rows to choose one and there are %d.",
		fewestValidationRows, len(f.Set.Validation))}
}

// bandwidthAdvice warns of a very fine kernel among the stage's own layers, unless trials chose it.
func (f *Fit) bandwidthAdvice(kept, baseline score.Score) []string {
	if f.choice != nil && f.choice.Scale != 0 {
		return nil
	}
	for i, l := range f.Net.Layers {
		if l.Stage == f.Stage && min(l.Spread[0], l.Spread[1]) > 300 {
			return []string{fmt.Sprintf("The validation %s is %.4g, against the baseline's %.4g. "+
				"In layer %d, γ times the median distance ended at %.3g, and about 1 is usual; try a smaller γ.",
				f.Watch, kept.Of(f.Watch), baseline.Of(f.Watch), i, l.Spread[1])}
		}
	}
	return nil
}

// baselineAdvice is for a model whose watched score is no better than the baseline's.
func (f *Fit) baselineAdvice() string {
	baseline := "majority baseline's"
	if len(f.Set.Classes) == 0 {
		baseline = "training mean's"
	}
	finding := fmt.Sprintf("The validation %s is no better than the %s", f.Watch, baseline)
	if f.choice.HasLength() {
		return finding + ", at the settings that were chosen. " +
			"Look at how the data was read, and at whether its inputs can tell the target."
	}
	parts := []string{finding + ". Try " + f.Solver.Traits().IfNoBetter}
	for i, l := range f.Net.Layers {
		if spread := l.Spread[1]; spread > 30 || spread > 0 && spread < 0.01 {
			parts = append(parts,
				fmt.Sprintf("in layer %d, γ times the median distance ended at %.3g, and about 1 is usual", i, spread))
		}
	}
	return strings.Join(parts, "; ") + "."
}

// stillImproving reports whether the least validation loss came at the very end, was clearly under the
// first half's, and still leaves something of the baseline's to gain.
func stillImproving(history []Epoch, baseline score.Score) bool {
	const clearly, negligible = 0.99, 1e-3
	n := len(history)
	if n < 2 {
		return false
	}
	losses := make([]float64, n)
	for i, e := range history {
		losses[i] = e.Validation.Loss
	}
	end := slices.Min(losses[n-max(1, n/10):])
	return end == slices.Min(losses) && end < clearly*slices.Min(losses[:n/2]) && end > negligible*baseline.Loss
}
