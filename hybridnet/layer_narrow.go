package hybridnet

import "math"

// The most outputs that a layer has in a short trial.
const (
	trialUnits    = 64
	trialFeatures = 256
)

// narrowed returns resolved layers with fewer outputs, for short trials. Adam moves every weight by about its
// rate, and a sum over n of them by about √n times that, so a narrower net needs a higher rate: pace times.
// A net that cannot be narrowed is returned as it is.
func (n Net) narrowed() (narrow Net, pace float64) {
	state := narrowing{pace: 1}
	narrow = n.rewrite(func(l Layer) Layer { return l.narrow(&state) })
	if state.stuck {
		return n, 1
	}
	return narrow, state.pace
}

// narrowing gathers what follows from making a net's layers smaller.
type narrowing struct {
	pace  float64
	stuck bool // some layer may fit only the sizes as they are
}

// limit returns a size that is no more than most, and raises the pace to make up for it.
func (n *narrowing) limit(size, most int) int {
	n.pace = max(n.pace, math.Sqrt(float64(size)/float64(most)))
	return min(size, most)
}
