package hybridnet

import (
	"fmt"
	"strings"
)

// rateAdvice names the setting of a trainer's that is likeliest to be wrong, and its value.
func rateAdvice(t Trainer) (name string, value float64) {
	switch t := t.(type) {
	case Ridge:
		return "Alpha", t.Alpha
	case SPSA:
		return "Rate", t.Rate
	}
	rate, _ := t.gains(1)
	return "Rate", rate
}

// divergence says what to do about a diverged model.
func divergence(m *Model) error {
	name, rate := rateAdvice(m.Run.Trainer)
	advice := []string{fmt.Sprintf("lower %s's %s from %g", kindOf(m.Run.Trainer), name, rate)}
	if closedForm(m.Run.Trainer) {
		advice[0] = "check the hidden layers' settings"
	}
	for i, l := range m.Layers {
		if gamma, ok := gammaOf(l.Layer); ok && l.Spread[0] > 10 {
			advice = append(advice, fmt.Sprintf("layer %d's γ from %.3g, which is %.3g times what its inputs suggest",
				i, gamma, l.Spread[0]))
		}
	}
	if m.Run.L2*rate > 0.5 {
		advice = append(advice, fmt.Sprintf("L2 from %g", m.Run.L2))
	}
	sign := fmt.Sprintf("the loss stopped being finite in epoch %d", len(m.History)+1)
	if n := len(m.History); n > 0 && m.History[n-1].Train.Loss > explosion {
		sign = fmt.Sprintf("the loss reached %.3g in epoch %d", m.History[n-1].Train.Loss, n)
	}
	return fmt.Errorf("%w: %s; %s", ErrDiverged, sign, strings.Join(advice, ", or "))
}

// advice warns of a model that gained nothing, or was stopped too soon. Bounded features keep
// the loss finite however wrong the rate or γ is, so this is how most such runs end.
func (s *stage) advice(last *stageRecord, history []Epoch) []string {
	kept, trivial := last.validation(), last.ValidationBaseline.score()
	var notes []string
	const ranksWell = 0.65
	switch weighted := s.run.Balanced || s.run.ClassWeights != nil; {
	case !weighted && kept.Accuracy <= trivial.Accuracy && kept.AUC > ranksWell && kept.Loss < trivial.Loss:
		notes = append(notes,
			fmt.Sprintf("The validation accuracy is no better than the majority baseline's, but the AUC is %.3f. "+
				"To find the rarer rows, set Run.Balanced, or go by the probabilities.", kept.AUC))
	case s.run.Watch.gain(kept, trivial) > 0:
		notes = s.bandwidthAdvice(kept, trivial)
	default:
		notes = s.baselineAdvice(kept, trivial)
	}
	lengthTried := s.choice.hasLength() && s.choice.Trials > 0
	keptLate := 4*(last.Best+1) > 3*len(history)
	if last.Stop == Completed && keptLate && !lengthTried && stillImproving(history, trivial) {
		notes = append(notes, "The validation loss was still improving at the end; "+
			"more Epochs or a higher Rate may do better.")
	}
	return notes
}

// bandwidthAdvice warns of a very fine kernel among the stage's own layers, unless trials chose it.
func (s *stage) bandwidthAdvice(kept, trivial Score) []string {
	if s.choice != nil && s.choice.Scale != 0 {
		return nil
	}
	for i, l := range s.net.layers {
		if l.Stage == s.number && min(l.Spread[0], l.Spread[1]) > 300 {
			return []string{fmt.Sprintf("The validation %s is %.4g, against the baseline's %.4g. "+
				"In layer %d, γ times the median distance ended at %.3g, and about 1 is usual; try a smaller γ.",
				s.run.Watch, kept.Of(s.run.Watch), trivial.Of(s.run.Watch), i, l.Spread[1])}
		}
	}
	return nil
}

// baselineAdvice is for a model whose watched score is no better than the baseline's.
func (s *stage) baselineAdvice(kept, trivial Score) []string {
	baseline := "majority baseline's"
	if s.task.regression() {
		baseline = "training mean's"
	}
	if s.choice.hasLength() {
		return []string{
			fmt.Sprintf("The validation %s is no better than the %s, at the settings that were chosen. "+
				"Look at how the data was read, and at whether its inputs can tell the target.", s.run.Watch, baseline),
		}
	}
	name, rate := rateAdvice(s.run.Trainer)
	parts := []string{
		fmt.Sprintf("The validation %s is no better than the %s. Try another %s than %g", s.run.Watch,
			baseline, name, rate),
	}
	if !closedForm(s.run.Trainer) {
		parts[0] += ", or more epochs"
	}
	for i, l := range s.net.layers {
		if spread := l.Spread[1]; spread > 30 || spread > 0 && spread < 0.01 {
			parts = append(parts,
				fmt.Sprintf("in layer %d, γ times the median distance ended at %.3g, and about 1 is usual", i, spread))
		}
	}
	return []string{strings.Join(parts, "; ") + "."}
}

// idleNotes warns of a stage that has kept its parent's closed-form trainer, though it was given layers to train.
func (s *stage) idleNotes() []string {
	if s.parent == nil || !closedForm(s.run.Trainer) || s.run.Trainer != s.parent.core.run.Trainer {
		return nil
	}
	hidden := s.run.hidden()
	for _, i := range s.run.unfrozen() {
		if i < len(hidden) && learns(hidden[i]) {
			return []string{
				fmt.Sprintf("This stage has its parent's %s, which sets only the output layer, "+
					"so layer %d is not trained. To train it, give the stage another Trainer.",
					kindOf(s.run.Trainer), i),
			}
		}
	}
	return nil
}
