package computetest

import (
	"cmp"
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

func crossEntropy(c *trial) {
	offset := float64(c.rng.IntN(2)) * 1000 // whose exponential overflows
	z, soft := c.uniform(c.m, c.n, offset-5, offset+5), float64(c.rng.IntN(2))/float64(4*c.n)
	logSums, labels, right := make([]float64, c.m), make([]int, c.m), 0.0
	for i := range c.m {
		guess := 0
		for j := range c.n {
			logSums[i] += math.Exp(z.at(i, j) - offset)
			if z.at(i, j) > z.at(i, guess) {
				guess = j
			}
		}
		logSums[i], labels[i] = offset+math.Log(logSums[i]), guess
		if c.coin() {
			labels[i] = c.rng.IntN(c.n)
		}
		if labels[i] == guess {
			right++
		}
	}
	weight := func(i int) float64 { return 1 - float64(i%3)/4 } // of a row, which its targets sum to
	t := c.filled(c.m, c.n, func(i, j int) float64 {
		if j == labels[i] {
			return weight(i) * (1 - soft*float64(c.n-1))
		}
		return weight(i) * soft
	})
	c.loss(false, z, t, right, func(i, j int) (loss, slope float64) {
		return t.at(i, j) * (logSums[i] - z.at(i, j)), weight(i)*math.Exp(z.at(i, j)-logSums[i]) - t.at(i, j)
	})
}

func squared(c *trial) {
	z, t := c.matrix(c.m, c.n), c.matrix(c.m, c.n)
	c.loss(true, z, t, 0, func(i, j int) (loss, slope float64) {
		miss := z.at(i, j) - t.at(i, j)
		return miss * miss / float64(c.n), 2 * miss / float64(c.n)
	})
}

// loss asks for some of Loss's results, given each output's share of its row's loss.
func (c *trial) loss(squared bool, z, t *operand, right float64, share func(i, j int) (loss, slope float64)) {
	const first, before = 2, 3
	each, grad, history := c.perhaps(1, c.m), c.perhaps(c.m, c.n), c.perhaps(c.m+3, c.n)
	totals := c.oneOf(c.filled(1, 2, func(int, int) float64 { return before }), &operand{})
	c.d.Schedule(nil, []compute.Step{{First: first, Number: 1}})
	c.d.Loss(compute.Loss{
		Squared: squared, Outputs: z.Matrix, Targets: t.Matrix, Each: each.Matrix, Grad: grad.Matrix,
		History: history.Matrix, Totals: totals.Matrix,
	})

	grad.want = func(i, j int) (float64, float64) {
		_, slope := share(i, j)
		return slope / float64(c.m), epsilon / float64(c.m)
	}
	history.want = exactly(func(i, j int) float64 {
		if i < first || i >= first+c.m {
			return history.at(i, j)
		}
		return z.at(i-first, j)
	})
	rows := func(lo, hi int) (float64, float64) {
		loss, tolerance := sum((hi-lo)*c.n, func(at int) float64 { loss, _ := share(lo+at/c.n, at%c.n); return loss })
		return loss, 2 * (tolerance + epsilon)
	}
	each.want = func(_, i int) (float64, float64) { return rows(i, i+1) }
	totals.want = func(_, j int) (float64, float64) {
		switch loss, tolerance := rows(0, c.m); {
		case j == 0:
			return before + loss, tolerance
		case math.IsNaN(loss):
			return 0, unspecified
		}
		return before + right, 0
	}
}

func update(rule compute.Rule) func(*trial) {
	const rate, beta1, beta2, fuzz, decay = 0.125, 0.875, 0.9375, 0.0625, 0.25
	return func(c *trial) {
		w, grad, m, v := c.matrix(c.m, c.n), c.matrix(c.m, c.n), &operand{}, &operand{}
		if rule != compute.RMSprop {
			m = c.matrix(c.m, c.n)
		}
		if rule != compute.Momentum {
			v = c.uniform(c.m, c.n, 0.1, 1)
		}
		pace := float32(c.rng.IntN(3)) / 4
		c.d.Schedule(nil, []compute.Step{{Number: c.k, Rate: rate / cmp.Or(pace, 1)}})
		c.d.Update(compute.Update{
			Rule: rule, W: w.Matrix, Grad: grad.Matrix, M: m.Matrix, V: v.Matrix, Beta1: beta1, Beta2: beta2,
			Epsilon: fuzz, Decay: decay, Pace: pace,
		})

		g := func(i, j int) float64 { return grad.at(i, j) + decay*w.at(i, j) }
		square := func(i, j int) float64 { return beta2*v.at(i, j) + (1-beta2)*g(i, j)*g(i, j) }
		mean := func(i, j int) float64 {
			if rule == compute.Momentum {
				return beta1*m.at(i, j) + g(i, j)
			}
			return beta1*m.at(i, j) + (1-beta1)*g(i, j)
		}
		m.want, v.want = nearly(mean), nearly(square)
		w.want = nearly(func(i, j int) float64 {
			step, t := mean(i, j), float64(c.k)
			switch rule {
			case compute.RMSprop:
				step = g(i, j) / (math.Sqrt(square(i, j)) + fuzz)
			case compute.Adam:
				step = step / (1 - math.Pow(beta1, t)) / (math.Sqrt(square(i, j)/(1-math.Pow(beta2, t))) + fuzz)
			}
			return w.at(i, j) - rate*step
		})
	}
}

const perturbationSize = 0.25

// signs schedules a step, and returns a key and its Δ.
func (c *trial) signs() (random.Key, func(i, j int) float64) {
	key := random.NewKey(c.seed, "signs")
	c.d.Schedule(nil, []compute.Step{{Number: c.k, Size: perturbationSize}})
	return key, func(i, j int) float64 {
		return 1 - 2*float64(key.Block(uint64(i)<<32+uint64(j/128), uint64(c.k))[j/32%4]>>(j%32)&1)
	}
}

func perturb(c *trial) {
	key, delta := c.signs()
	src, sign := c.matrix(c.m, c.n), float64(1-2*c.rng.IntN(2))
	dst := c.oneOf(c.matrix(c.m, c.n), src)
	c.d.Perturb(compute.Perturb{Dst: dst.Matrix, Src: src.Matrix, Sign: float32(sign), Key: key})
	dst.want = nearly(func(i, j int) float64 { return src.at(i, j) + sign*perturbationSize*delta(i, j) })
}

func estimate(c *trial) {
	const scale = 0.375
	key, delta := c.signs()
	losses := []int{1, c.m}[c.rng.IntN(2)]
	grad, plus, minus := c.matrix(c.m, c.n), c.matrix(1, losses), c.matrix(1, losses)
	c.d.Estimate(compute.Estimate{Grad: grad.Matrix, Plus: plus.Matrix, Minus: minus.Matrix, Scale: scale, Key: key})
	grad.want = nearly(func(i, j int) float64 {
		return grad.at(i, j) + scale*(plus.at(0, i%losses)-minus.at(0, i%losses))/(2*perturbationSize)*delta(i, j)
	})
}
