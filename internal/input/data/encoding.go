package data

import (
	"fmt"
	"math"
)

// Encoding is what one column of a table becomes. A number x becomes
// (x-Mean)/Deviation, after the logarithm or its rank among Quantiles, or Missing. A category,
// which has Shares, becomes one output a level: one-hot, or Shares if it is missing.
type Encoding struct {
	Name      string    `json:"name"`
	Mean      float64   `json:"mean"`
	Deviation float64   `json:"deviation"`
	Log       bool      `json:"log,omitempty"`     // sign(x)·log(1 + |x|) is taken first
	Missing   float32   `json:"missing,omitempty"` // the training rows' mean, scaled
	Shares    []float32 `json:"shares,omitempty"`  // of a category's levels, which stand for a missing one

	Quantiles []float64 `json:"quantiles,omitempty"` // at even ranks; x becomes its rank between them
	OnlySeen  bool      `json:"only_seen,omitempty"` // a level whose share is 0 has no output, and is taken for missing
	Flag      bool      `json:"flag,omitempty"`      // one more output is 1 if the value is missing

	Marks   []float64 `json:"marks,omitempty"`   // numbers that stand for a missing value
	Rounded bool      `json:"rounded,omitempty"` // x is rounded to float32, before the logarithm or rank and after
	Known   *Range    `json:"known,omitempty"`   // of x; any other becomes Missing, but is not flagged
	Origin  float64   `json:"origin,omitempty"`  // the logarithm is of (x − Origin)/Knee
	Knee    float64   `json:"knee,omitempty"`    // 0 means 1
	Linear  *Range    `json:"linear,omitempty"`  // after the logarithm; what lies beyond it is drawn in

	// Of a date, which is a number of seconds.
	Held   *Range  `json:"held,omitempty"`   // a date outside it has the place in time of its nearer end
	Cycles []Cycle `json:"cycles,omitempty"` // whose outputs follow that place
}

func (e *Encoding) width() int {
	n := max(len(e.Shares), 1) + 2*len(e.Cycles)
	for i := 0; e.OnlySeen && i < len(e.Shares); i++ {
		if e.Unseen(i) {
			n--
		}
	}
	if e.Flag {
		n++
	}
	return n
}

// Unseen reports whether a level is taken for missing, since no training row had it.
func (e *Encoding) Unseen(level int) bool { return e.OnlySeen && e.Shares[level] == 0 }

// encode writes the outputs for x at the start of dst and returns how many there are.
func (e *Encoding) encode(dst []float32, x float64) (n int, err error) {
	missing := e.isMissing(x)
	switch {
	case len(e.Shares) > 0:
		n, missing, err = e.encodeLevel(dst, e.round(x))
	case missing:
		n, dst[0] = 1, e.Missing
		x = math.NaN()
	default:
		n = 1
		dst[0], err = e.scale(x)
	}
	for _, c := range e.Cycles {
		sin, cos := c.at(x)
		dst[n], dst[n+1] = float32(sin), float32(cos)
		n += 2
	}
	if err != nil || !e.Flag {
		return n, err
	}
	dst[n] = 0
	if missing {
		dst[n] = 1
	}
	return n + 1, nil
}

func (e *Encoding) encodeLevel(dst []float32, v float64) (n int, missing bool, err error) {
	missing = math.IsNaN(v)
	if !missing && (v < 0 || v >= float64(len(e.Shares)) || v != math.Trunc(v)) {
		return 0, false, fmt.Errorf("is %v; give the index of one of its levels, 0 to %d, or NaN if it is missing",
			float32(v), len(e.Shares)-1)
	}
	missing = missing || e.Unseen(int(v))
	for level, share := range e.Shares {
		switch {
		case e.Unseen(level):
			continue
		case missing:
			dst[n] = share
		case level == int(v):
			dst[n] = 1
		default:
			dst[n] = 0
		}
		n++
	}
	return n, missing, nil
}

// isMissing reports whether x is NaN or a mark. Either may have been through a float32.
func (e *Encoding) isMissing(x float64) bool {
	for _, mark := range e.Marks {
		if float32(x) == float32(mark) {
			return true
		}
	}
	return math.IsNaN(x)
}

func (e *Encoding) round(x float64) float64 {
	if e.Rounded {
		return float64(float32(x))
	}
	return x
}

func (e *Encoding) scale(x float64) (float32, error) {
	if math.IsInf(float64(float32(x)), 0) {
		return 0, fmt.Errorf("is %v; give a finite number that fits a float32, or NaN if it is missing", x)
	}
	if e.Known != nil && !e.Known.has(x) {
		return e.Missing, nil
	}
	if e.Held != nil {
		x = e.Held.clamp(x)
	}
	z := e.standardise(e.reshape(e.round(x)))
	if !(math.Abs(z) <= math.MaxFloat32) {
		return 0, fmt.Errorf("is %.7g, too far from its training mean %.4g to be standardised; check its units",
			x, e.Mean)
	}
	return float32(z), nil
}

func (e *Encoding) standardise(x float64) float64 {
	if e.Linear == nil || e.Linear.has(x) {
		return (x - e.Mean) / e.Deviation
	}
	end := e.Linear.clamp(x)
	return (end-e.Mean)/e.Deviation + drawIn((x-end)/e.Deviation)
}
