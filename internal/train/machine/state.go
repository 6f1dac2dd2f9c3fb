package machine

import (
	"fmt"
	"maps"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// State is the results of a fit's costly steps so far, by name. A fit that is given an interrupted one's ends alike.
type State map[string]cpu.Dense

// The entries of a State, beside the map's.
const (
	sizesEntry   = "sizes"   // how many examples there are to learn from, and in all
	settingEntry = "setting" // the search's result
	beforeEntry  = "before"  // the coefficients without the held-out rows
	finalEntry   = "final"   // and with them

	sweepsDone   = "sweeps"          // without the held-out rows and with them, and whether the first have settled
	sweepCurrent = "sweep.current"   // the coefficients
	sweepMean    = "sweep.mean"      // their mean over the last sweep
	sweepLeft    = "sweep.residuals" // y − offset − (K + α·W⁻¹)·current
	sweepGuesses = "sweep.guesses"   // the mean's predictions of the held-out rows

	passesDone    = "passes" // the rows that they are over, their number, and whether they are enough
	passCurrent   = "pass.current"
	passGradient  = "pass.gradient" // the equations' right side less their left
	passDirection = "pass.direction"
	passErrors    = "pass.errors" // the rows' squared error, for each output
)

var entries = []string{
	sizesEntry, settingEntry, scalesName, mapName, beforeEntry, finalEntry,
	sweepsDone, sweepCurrent, sweepMean, sweepLeft, sweepGuesses,
	passesDone, passCurrent, passGradient, passDirection, passErrors,
}

// A checkpoint's names for the entries have a prefix, and one more tensor says which of them it holds.
const (
	statePrefix = "machine."
	heldName    = statePrefix + "held"
)

// Save adds s to a checkpoint.
func (s State) Save(to safetensors.Map) {
	held := make([]int32, len(entries))
	for i, name := range entries {
		if s[name].Rows > 0 {
			to[statePrefix+name], held[i] = tensorOf(s[name]), 1
		}
	}
	to[heldName] = safetensors.Tensor{Rows: 1, Cols: len(held), Ints: held}
}

// ReadState is the inverse of Save.
func ReadState(from safetensors.Source) (State, error) {
	held, err := from(heldName)
	if err != nil {
		return nil, err
	}
	if len(held.Ints) != len(entries) {
		return nil, fmt.Errorf("%w: %s does not fit a kernel machine", safetensors.ErrDamaged, heldName)
	}
	s := State{}
	for i, name := range entries {
		if held.Ints[i] == 0 {
			continue
		}
		t, err := from(statePrefix + name)
		if err != nil {
			return nil, err
		}
		s[name] = denseOf(t)
	}
	return s, nil
}

// commit replaces some entries together, so that a checkpoint never has half a step.
func (f *fit) commit(changed State) { maps.Copy(f.State, changed) }
