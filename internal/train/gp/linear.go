package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/linalg"
)

const (
	// mostFeatures is the most inputs that a process takes. A linear kernel's sums, and their factor, then take 4 GB.
	mostFeatures = 16384
	// hostProducts is the most multiply-adds of a pass that stays in float64, which is twice as slow or worse.
	hostProducts = 2e11
)

// solveLinear is Bayesian linear regression on the centred inputs, in one pass.
func (f *fit) solveLinear(p *part, o observations, all pass) error {
	m := all.Inputs
	centre, _ := moments(o.x)
	sums, precision, err := f.sumInputs(all, centre)
	if err != nil {
		return err
	}
	if !finite(sums.Data) {
		return errNotFinite
	}
	// The last column has the sums of the rows, which move the centre to their true mean.
	last := sums.Rows - 1
	total, shift := sums.Row(last)[last], sums.Block(0, last, last, last+1).Clone().Data
	linalg.AddGram(f.d, sums.Block(0, last, 0, last), -1/total, row(shift))
	floats.AddScaled(centre, 1/total, shift[:m])

	// The evidence has one peak as a rule. λ is measured against the mean of k(x, x).
	unit := max(trace(sums.Block(0, m, 0, m))/total, leastAmplitude)
	room := newSquare(m)
	logNoise, err := goldenSection(math.Log(max(jitter, precision)), math.Log(1e3*total), func(x float64) (float64, error) {
		return f.linearLoss(all, sums, room, unit, x, precision)
	})
	if err != nil {
		return err
	}
	p.method, p.points, p.noise = AmongWeights, row(centre), unit*math.Exp(logNoise)
	r, err := all.regress(f.d, sums, room, p.noise, precision)
	if err != nil {
		return err
	}
	p.adopt(f.d, r, p.noise)
	for j, scale := range p.scales {
		p.means[j] += scale * shift[m+j] / total
	}
	return f.d.Err()
}

// linearLoss returns −log of the evidence times the prior.
func (f *fit) linearLoss(all pass, sums, room cpu.Dense, unit, logNoise, precision float64) (float64, error) {
	result, fresh, err := f.Journal.step(1, func(result []float64) error {
		noise := unit * math.Exp(logNoise)
		r, err := all.regress(f.d, sums, room, noise, precision)
		result[0] = math.Inf(-1)
		if err == nil {
			result[0] = r.totals.logEvidence(noise)
		}
		return f.d.Err()
	})
	if err != nil {
		return 0, err
	}
	if finite(result) {
		err = f.tried(all.Len, result[0]/all.totals.values(), fresh)
	}
	return normalPenalty(new(float64), logNoise-math.Log(usualNoise), noiseDeviation) - result[0], err
}

// goldenSection returns where f is least between lo and hi, to within 0.02. Of equal values it takes the higher.
func goldenSection(lo, hi float64, f func(float64) (float64, error)) (float64, error) {
	best := lo + (hi-lo)/math.Phi
	least, err := f(best)
	for hi-lo > 0.02 && err == nil {
		x := lo + hi - best
		var value float64
		value, err = f(x)
		if value < least || value == least && x > best {
			x, best, least = best, x, value
		}
		if x < best {
			lo = x
		} else {
			hi = x
		}
	}
	return best, err
}

// sumInputs makes the pass in which the features are the inputs less the centre. It also returns the sums' precision.
func (f *fit) sumInputs(all pass, centre []float64) (sums cpu.Dense, precision float64, err error) {
	m := all.Inputs
	if float64(all.Len)*float64(m*m) <= hostProducts {
		size := m + all.Outputs + 1
		sums, err = f.sum(all, m, &hostSummer{f.d, centre, cpu.NewDense(size, size)})
		return sums, 1e-14, err
	}
	s := newDeviceSummer(f.Device, m, all.Outputs)
	defer s.device.Close()
	s.features = func(phi compute.Matrix, x cpu.Dense) {
		for i := range x.Rows {
			floats.Sub(x.Row(i), centre)
		}
		s.write(phi, x)
	}
	sums, err = f.sum(all, m, s)
	return sums, devicePrecision, err
}

// hostSummer is a summer in float64, whose features are the inputs less a centre.
type hostSummer struct {
	d      cpu.Double
	centre []float64
	sums   cpu.Dense
}

func (s *hostSummer) add(x, tail cpu.Dense) {
	rows := cpu.NewDense(x.Rows, s.sums.Cols)
	rows.Columns(x.Cols, rows.Cols).Copy(tail)
	for i := range x.Rows {
		floats.Scale(tail.Row(i)[tail.Cols-1], floats.SubTo(rows.Row(i)[:x.Cols], x.Row(i), s.centre))
	}
	linalg.AddGram(s.d, s.sums, 1, rows)
}

func (s *hostSummer) flush(sums cpu.Dense) error {
	floats.Add(sums.Data, s.sums.Data)
	s.sums.Clear()
	return nil
}
