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
// rest. With two classes, AUC and average precision are those of the second.
func Classify(logits []float32, labels []int32, classes int) Classes {
	n := len(labels)
	var s Classes
	count, right := make([]int, classes), make([]int, classes)
	odds, losses, answers := make([]float64, classes*n), make([]float64, n), make([]int, n) // odds by class, then by row
	share(n, rowsApiece, func(lo, hi int) {
		e := make([]float64, classes)
		for i := lo; i < hi; i++ {
			z := logits[i*classes:][:classes]
			best, others := exponentials(e, z)
			losses[i], answers[i] = float64(z[best])-float64(z[labels[i]])+math.Log1p(others), best
			// Odds rank rows as probabilities do, and still differ where those round to 1.
			for c := range e {
				odds[c*n+i] = e[c] / (1 + (others - e[c]))
			}
			odds[best*n+i] = 1 / others
		}
	})
	for i, label := range labels {
		s.Loss += losses[i]
		if count[label]++; answers[i] == int(label) {
			right[label]++
			s.Accuracy++
		}
	}
	s.Loss, s.Accuracy = s.Loss/float64(n), s.Accuracy/float64(n)
	if math.IsNaN(s.Loss) {
		return Classes{s.Loss, s.Loss, s.Loss, s.Loss, s.Loss}
	}

	isRanked := func(c int) bool { return count[c] > 0 && (classes > 2 || c == 1) }
	auc, precision := make([]float64, classes), make([]float64, classes)
	share(classes, 1+rowsApiece/(n+1), func(lo, hi int) {
		for c := lo; c < hi; c++ {
			if isRanked(c) {
				auc[c], precision[c] = rank(odds[c*n:][:n], labels, int32(c))
			}
		}
	})
	var present, ranked float64
	for c := range classes {
		if count[c] == 0 {
			continue
		}
		s.BalancedAccuracy += float64(right[c]) / float64(count[c])
		present++
		if isRanked(c) {
			s.AUC, s.AveragePrecision = s.AUC+auc[c], s.AveragePrecision+precision[c]
			ranked++
		}
	}
	s.BalancedAccuracy, s.AUC, s.AveragePrecision = s.BalancedAccuracy/present, s.AUC/ranked, s.AveragePrecision/ranked
	return s
}

// rowsApiece is how many rows are worth a goroutine.
const rowsApiece = 2048

// share calls f on pieces of 0 to n−1 at once. On one core, scoring an epoch would take as long as a GPU takes to train it.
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
		if e[c] = math.Exp(float64(z[c]) - float64(z[best])); c != best {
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

// Majority scores, on labels, the classifier that always gives the classes' shares of the training rows.
func Majority(training, labels []int32, classes int) Classes {
	counts := make([]float64, classes)
	for _, label := range training {
		counts[label]++
	}
	row := make([]float32, classes)
	for c, count := range counts {
		row[c] = float32(math.Log(max(count, 0.5))) // an unseen class must not cost an infinite loss
	}
	return Classify(slices.Repeat(row, len(labels)), labels, classes)
}

// Merit signs a score so that higher is better. The names are those of hybridnet.Metric.
func Merit[Name ~string](metric Name, x float64) float64 {
	if metric == "loss" || metric == "RMSE" {
		return -x
	}
	return x
}
