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
	Log       bool      `json:"log,omitempty"`
	Missing   float32   `json:"missing,omitempty"` // the training rows' mean, scaled
	Shares    []float32 `json:"shares,omitempty"`

	Quantiles []float32 `json:"quantiles,omitempty"`
	OnlySeen  bool      `json:"only_seen,omitempty"` // a level whose share is 0 has no output, and is taken for missing
	Flag      bool      `json:"flag,omitempty"`      // one more output is 1 if the value is missing
}

func (e *Encoding) width() int {
	n := max(len(e.Shares), 1)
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
func (e *Encoding) encode(dst []float32, x float32) (n int, err error) {
	missing := math.IsNaN(float64(x))
	switch {
	case len(e.Shares) > 0:
		n, missing, err = e.encodeLevel(dst, float64(x))
	case missing:
		n, dst[0] = 1, e.Missing
	default:
		n = 1
		dst[0], err = e.scale(x)
	}
	if err != nil || !e.Flag {
		return n, err
	}
	if dst[n] = 0; missing {
		dst[n] = 1
	}
	return n + 1, nil
}

func (e *Encoding) encodeLevel(dst []float32, v float64) (n int, missing bool, err error) {
	missing = math.IsNaN(v)
	if !missing && (v < 0 || v >= float64(len(e.Shares)) || v != math.Trunc(v)) {
		return 0, false, fmt.Errorf("is %v; give the index of one of its levels, 0 to %d, or NaN if it is missing", float32(v), len(e.Shares)-1)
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

func (e *Encoding) scale(x float32) (float32, error) {
	if math.IsInf(float64(x), 0) {
		return 0, fmt.Errorf("is %v; give a finite number that fits a float32, or NaN if it is missing", x)
	}
	z := (float64(e.reshape(x)) - e.Mean) / e.Deviation
	if math.Abs(z) > math.MaxFloat32 {
		return 0, fmt.Errorf("is %v, too far from its training mean %.4g to be standardised; check its units", x, e.Mean)
	}
	return float32(z), nil
}
