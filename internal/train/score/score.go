// Package score measures predictions against the truth, in float64.
package score

import (
	"math"
	"slices"
	"sync"
)

// Classes are a classifier's scores. One that the rows do not define is NaN.
type Classes struct {
	Loss, Accuracy, BalancedAccuracy, AUC, AveragePrecision float64
}

// Classify scores logits, a row an example. Of equal logits the first is the answer.
//
// The last three scores are means over the classes that occur, each against the
// rest. With two classes, AUC and average precision are those of the positive one.
func Classify(logits []float32, labels []int32, classes, positive int) Classes {
	n := len(labels)
	var s Classes
	count, right := make([]int, classes), make([]int, classes)
	losses, rest, answers := make([]float64, n), make([]float64, n), make([]int, n)
	// Odds rank rows as probabilities do, and still differ where those round to 1.
	odds := make([]float64, min(classes, band)*n) // by class, then by row
	setOdds := func(i, first int, e []float64) {
		for c := range e {
			odds[c*n+i] = e[c] / (1 + (rest[i] - e[c]))
		}
		if c := answers[i] - first; c >= 0 && c < len(e) {
			odds[c*n+i] = 1 / rest[i]
		}
	}
	share(n, rowsApiece, func(lo, hi int) {
		e := make([]float64, classes)
		for i := lo; i < hi; i++ {
			z := logits[i*classes:][:classes]
			answers[i], rest[i] = exponentials(e, z)
			losses[i] = float64(z[answers[i]]) - float64(z[labels[i]]) + math.Log1p(rest[i])
			setOdds(i, 0, e[:min(classes, band)])
		}
	})
	for i, label := range labels {
		s.Loss += losses[i]
		count[label]++
		if answers[i] == int(label) {
			right[label]++
			s.Accuracy++
		}
	}
	s.Loss, s.Accuracy = s.Loss/float64(n), s.Accuracy/float64(n)
	if math.IsNaN(s.Loss) {
		return Classes{s.Loss, s.Loss, s.Loss, s.Loss, s.Loss}
	}

	auc, precision := make([]float64, classes), make([]float64, classes)
	for first := 0; first < classes; first += band {
		width := min(band, classes-first)
		if first > 0 {
			share(n, rowsApiece, func(lo, hi int) {
				e := make([]float64, width)
				for i := lo; i < hi; i++ {
					z := logits[i*classes:][:classes]
					for c := range e {
						e[c] = math.Exp(float64(z[first+c]) - float64(z[answers[i]]))
					}
					setOdds(i, first, e)
				}
			})
		}
		share(width, 1+rowsApiece/(n+1), func(lo, hi int) {
			for c := first + lo; c < first+hi; c++ {
				if isRanked(c, positive, count) {
					auc[c], precision[c] = rank(odds[(c-first)*n:][:n], labels, int32(c))
				}
			}
		})
	}
	var present, ranked float64
	for c := range classes {
		if count[c] == 0 {
			continue
		}
		s.BalancedAccuracy += float64(right[c]) / float64(count[c])
		present++
		if isRanked(c, positive, count) {
			s.AUC, s.AveragePrecision = s.AUC+auc[c], s.AveragePrecision+precision[c]
			ranked++
		}
	}
	s.BalancedAccuracy, s.AUC, s.AveragePrecision = s.BalancedAccuracy/present, s.AUC/ranked, s.AveragePrecision/ranked
	return s
}

// isRanked reports whether a class has a part in AUC and average precision, given each one's count of rows.
func isRanked(class, positive int, count []int) bool {
	return count[class] > 0 && (len(count) > 2 || class == positive)
}

const (
	// rowsApiece is how many rows are worth a goroutine.
	rowsApiece = 2048
	// band is how many classes are ranked at a time. Each takes a float64 a row.
	band = 32
)

// share calls f on pieces of 0 to n−1 at once. On one core, scoring an epoch would take as long as a GPU
// takes to train it.
func share(n, apiece int, f func(lo, hi int)) {
	var pieces sync.WaitGroup
	for lo := apiece; lo < n; lo += apiece {
		pieces.Go(func() { f(lo, min(lo+apiece, n)) })
	}
	f(0, min(apiece, n))
	pieces.Wait()
}

// exponentials sets e = exp(z − z[best]) for the largest z, and sums all but that one.
func exponentials(e []float64, z []float32) (best int, others float64) {
	for c := range z {
		if z[c] > z[best] {
			best = c
		}
	}
	for c := range z {
		e[c] = math.Exp(float64(z[c]) - float64(z[best]))
		if c != best {
			others += e[c]
		}
	}
	return best, others
}

// Softmax sets p to the probabilities for one row's logits.
func Softmax(p []float64, logits []float32) {
	_, others := exponentials(p, logits)
	for c := range p {
		p[c] /= 1 + others
	}
}

// rank returns the area under the ROC curve, a tie counting half, and the mean
// over the positive rows of the precision at each one's score. It sorts only the
// positives, and places each negative among them.
func rank(scores []float64, labels []int32, positive int32) (auc, precision float64) {
	var positives []float64
	for i, label := range labels {
		if label == positive {
			positives = append(positives, scores[i])
		}
	}
	slices.Sort(positives)
	// The negatives equal to positives[i], and those between it and the one before.
	tied, under := make([]float64, len(positives)), make([]float64, len(positives)+1)
	for i, label := range labels {
		switch {
		case label == positive:
		case scores[i] < positives[0]:
			under[0]++
		default:
			if at, found := slices.BinarySearch(positives, scores[i]); found {
				tied[at]++
			} else {
				under[at]++
			}
		}
	}
	p, n := float64(len(positives)), float64(len(labels)-len(positives))
	var below float64
	for i, next := 0, 0; i < len(positives); i = next {
		for next < len(positives) && positives[next] == positives[i] {
			next++
		}
		below += under[i]
		group, found := float64(next-i), p-float64(i)
		auc += group * (below + tied[i]/2)
		precision += group * found / (found + n - below)
		below += tied[i]
	}
	return auc / (p * n), precision / p
}

// Prior returns the logits of the classes' shares of the training rows.
func Prior(training []int32, classes int) []float32 {
	counts := make([]float64, classes)
	for _, label := range training {
		counts[label]++
	}
	logits := make([]float32, classes)
	for c, count := range counts {
		logits[c] = float32(math.Log(max(count, 0.5))) // an unseen class must not cost an infinite loss
	}
	return logits
}

// Majority scores, on labels, the classifier that always gives the Prior.
func Majority(training, labels []int32, classes, positive int) Classes {
	row := Prior(training, classes)
	count, n := make([]int, classes), float64(len(labels))
	for _, label := range labels {
		count[label]++
	}

	// All rows tie, so a class's AUC is ½ and its average precision is its share.
	var s Classes
	var present, ranked float64
	answer, others := exponentials(make([]float64, classes), row)
	for c, rows := range count {
		s.Loss += float64(rows) * (float64(row[answer]) - float64(row[c]) + math.Log1p(others))
		present += float64(min(rows, 1))
		if isRanked(c, positive, count) {
			s.AveragePrecision += float64(rows) / n
			ranked++
		}
	}
	s.Loss, s.Accuracy = s.Loss/n, float64(count[answer])/n
	s.BalancedAccuracy = float64(min(count[answer], 1)) / present
	s.AUC, s.AveragePrecision = 0.5, s.AveragePrecision/ranked
	if present < 2 {
		s.AUC = math.NaN()
	}
	return s
}
