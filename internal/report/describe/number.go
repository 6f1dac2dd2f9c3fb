package describe

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Missing stands for a number that was not measured.
const Missing = "–"

// Number writes x with at most so many significant digits, but never rounds
// away the whole part of a number under a million.
func Number(x float64, digits int) string {
	if a := math.Abs(x); a < 1e6 && a >= math.Pow10(digits-1) {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return shortExponent.Replace(strconv.FormatFloat(x, 'g', digits, 64))
}

var shortExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")

// Score writes a loss or a score with four decimals, so that columns line up.
func Score(x float64) string {
	switch {
	case math.IsNaN(x):
		return Missing
	case math.Abs(x) >= 1e4:
		return Number(x, 3)
	}
	return strconv.FormatFloat(x, 'f', 4, 64)
}

// Count writes n with its thousands set apart.
func Count(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Plural writes "1 epoch" or "2 epochs".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Duration writes d as coarsely as one would say it.
func Duration(d time.Duration) string {
	s := int(d.Round(time.Second).Seconds())
	switch {
	case d < 95*time.Millisecond:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case s < 10:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case s < 100:
		return fmt.Sprintf("%d s", s)
	case s < 3600:
		return fmt.Sprintf("%d min %02d s", s/60, s%60)
	}
	return fmt.Sprintf("%d h %02d min", s/3600, s%3600/60)
}

// Measured writes x as suits the named measure, where that is of the given size: four
// decimals for a score, and fewer for epochs, seconds and whatever is large.
func Measured(name string, x, size float64) string {
	decimals := 4
	switch size = math.Abs(size); {
	case size >= 1e6 || math.IsNaN(x):
		return Score(x)
	case size >= 1000 || strings.HasSuffix(name, "epochs") && x == math.Trunc(x) && size == math.Trunc(size):
		decimals = 0
	case size >= 100 || strings.HasSuffix(name, "epochs") || strings.HasSuffix(name, "seconds") && size >= 1:
		decimals = 1
	case strings.HasSuffix(name, "seconds"):
		decimals = 2
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

// toUncertainty writes x down to the second digit of its uncertainty. That is no use if it is 0,
// and epochs and seconds need fewer digits.
func toUncertainty(name string, x, uncertainty float64) (text string, ok bool) {
	counted := strings.HasSuffix(name, "epochs") || strings.HasSuffix(name, "seconds")
	if counted || !(uncertainty > 1e-9 && uncertainty < 1e6 && math.Abs(x) < 1e6) {
		return "", false
	}
	decimals := 1 - int(math.Floor(math.Log10(uncertainty/0.995))) // 0.0996 is 0.10
	unit := math.Pow10(-decimals)
	return strconv.FormatFloat(math.Round(x/unit)*unit+0, 'f', max(decimals, 0), 64), true
}

// Spread writes "0.9312 ± 0.0041" or "2.42 ± 0.36", or the mean alone if there is no deviation.
func Spread(name string, mean, deviation float64) string {
	if math.IsNaN(deviation) {
		return Measured(name, mean, mean)
	}
	if text, ok := toUncertainty(name, mean, deviation); ok {
		spread, _ := toUncertainty(name, deviation, deviation)
		return text + " ± " + spread
	}
	size := mean
	if strings.HasSuffix(name, "epochs") && deviation != 0 {
		size = math.Trunc(mean) + 0.5 // so that both have a decimal
	}
	return Measured(name, mean, size) + " ± " + Measured(name, deviation, size)
}

// Interval writes a difference as "+0.0157 [+0.0072, +0.0241]", or alone if it has no interval.
func Interval(name string, mean, low, high float64) string {
	size := mean
	if !math.IsNaN(low) {
		size = max(-low, high)
	}
	signed := func(x float64) string {
		text, ok := toUncertainty(name, x, (high-low)/2)
		if !ok {
			text = Measured(name, x, size)
		}
		if x > 0 {
			return "+" + text
		}
		return text
	}
	if math.IsNaN(low) {
		return signed(mean)
	}
	return fmt.Sprintf("%s [%s, %s]", signed(mean), signed(low), signed(high))
}

// Tally writes how many runs a mean is of, and how many it lacks: "8, 2 failed".
func Tally(n, failed, missing int) string {
	text := Count(n)
	if failed > 0 {
		text += ", " + Count(failed) + " failed"
	}
	if missing > 0 {
		text += ", " + Count(missing) + " missing"
	}
	return text
}
