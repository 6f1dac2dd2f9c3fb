package machine

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
)

// tileFor returns the size of the part of a kernel matrix that is computed at a time. A processor's stays in its cache.
func tileFor(d compute.Device) (rows, cols int) {
	if d.Traits().Remote {
		return 2112, 4608
	}
	return 264, 576
}

// newOp returns the means to compute k(·, cⱼ), with any weights of the kernel's at their starts.
func newOp(d compute.Device, k kernel.Kernel, sizes kernel.Sizes) kernel.Op {
	var params []kernel.Param
	for _, w := range k.FamilyWeights(sizes.Inputs) {
		params = append(params, kernel.Param{Value: narrow(rowOf(w.Start...)).upload(d)})
	}
	return k.OnDevice(d, sizes, params)
}

// against returns an Op that has its centres, for at most so many rows.
func against(d compute.Device, k kernel.Kernel, rows int, centres compute.Matrix) kernel.Op {
	op := newOp(d, k, kernel.Sizes{Rows: rows, Landmarks: centres.Rows, Inputs: centres.Cols})
	op.SetLandmarks(centres)
	return op
}

// An expansion is the function Σⱼ aⱼ·k(z, cⱼ).
type expansion struct {
	kernel       kernel.Kernel
	precise      bool // it is computed in float64 on the host, since its terms would cancel in float32
	centres      points
	coefficients cpu.Dense
}

// An evaluator sets dst to an expansion's values for at most its own number of rows. It ends early if poll fails.
type evaluator func(dst cpu.Dense, z compute.Matrix, poll func() error) error

// on returns an evaluator for so many rows at a time.
func (e expansion) on(d compute.Device, host *cpu.Device, rows int) evaluator {
	if e.precise {
		return e.onHost(d, host)
	}
	_, tileCols := tileFor(d)
	centres, a := e.centres.upload(d), narrow(e.coefficients).upload(d)
	l := e.lanesFor(d, host)
	var tiles []tile
	for lo, hi := range spans(centres.Rows, tileCols) {
		own := l.devices[len(tiles)%len(l.devices)]
		tiles = append(tiles, tile{against(own, e.kernel, min(rows, l.rows), centres.Slice(lo, hi)), a.Slice(lo, hi)})
	}
	room, parts := d.Alloc(rows, a.Cols), make([]compute.Matrix, len(l.devices))
	for i := range parts {
		parts[i] = d.Alloc(rows, a.Cols)
	}
	return func(dst cpu.Dense, z compute.Matrix, poll func() error) error {
		sums := room.Top(z.Rows)
		d.Fill(sums, 0)
		for round := range slices.Chunk(tiles, len(l.devices)) {
			if err := poll(); err != nil {
				return err
			}
			l.run(len(round), func(i int) {
				for lo, hi := range spans(z.Rows, l.rows) {
					k := round[i].op.Forward(z.Slice(lo, hi))
					l.devices[i].Product(compute.Product{C: parts[i].Slice(lo, hi), A: k, B: round[i].coefficients})
				}
			})
			for i := range round { // in the tiles' order, so that the number of lanes changes no bit
				d.Add(sums, 1, sums, parts[i].Top(z.Rows))
			}
		}
		return fetch(d, dst, sums)
	}
}

// A tile is some of an expansion's terms.
type tile struct {
	op           kernel.Op
	coefficients compute.Matrix
}

// lanes are the devices that an expansion's tiles are dealt to.
type lanes struct {
	devices []compute.Device
	rows    int // at a time
	run     func(n int, work func(lane int))
}

// laneRows is how many rows of a tile stay in the cache of one core.
const laneRows = 66

// lanesFor gives each of the processor's threads tiles of its own, if there are enough for all.
func (e expansion) lanesFor(d compute.Device, host *cpu.Device) lanes {
	tileRows, tileCols := tileFor(d)
	if d.Traits().Remote || e.kernel.Traits().UserCode || e.centres.rows < 2*tileCols*host.Threads() {
		return lanes{[]compute.Device{d}, tileRows, func(_ int, work func(int)) { work(0) }}
	}
	threads := host.Lanes()
	l := lanes{rows: laneRows, run: threads.Run}
	for _, own := range threads.Devices {
		l.devices = append(l.devices, own)
	}
	return l
}

// hostRows is how many rows of a kernel matrix the host computes at a time.
const hostRows = 48

func (e expansion) onHost(d compute.Device, host *cpu.Device) evaluator {
	gram := e.kernel.OnHost(host, e.centres.cols, nil).Against(e.centres.wide())
	a := e.coefficients.Mat()
	return func(dst cpu.Dense, z compute.Matrix, poll func() error) error {
		for lo, hi := range spans(z.Rows, hostRows) {
			rows := mat.NewDense(hi-lo, z.Cols, nil)
			if err := fetch(d, cpu.DenseOf(rows), z.Slice(lo, hi)); err != nil {
				return err
			}
			dst.Slice(lo, hi).Mat().Mul(gram(rows), a)
			if err := poll(); err != nil {
				return err
			}
		}
		return nil
	}
}

// at returns an expansion's values for rows on the host.
func (f *fit) at(e expansion, z points) (cpu.Dense, error) {
	arena := &compute.Arena{Device: f.Device}
	defer arena.Close()
	rows := min(z.rows, 2112)
	evaluate, room := e.on(arena, f.Host, rows), arena.Alloc(rows, z.cols)
	values := cpu.NewDense(z.rows, e.coefficients.Cols)
	for lo, hi := range spans(z.rows, rows) {
		arena.Write(room.Top(hi-lo), z.slice(lo, hi).values)
		if err := evaluate(values.Slice(lo, hi), room.Top(hi-lo), f.poll); err != nil {
			return values, err
		}
	}
	return values, nil
}

// gram sets dst to k(zᵢ, cⱼ). If upper is set, z is the centres, and what is below the diagonal may be left out.
func (f *fit) gram(dst cpu.Dense, e expansion, z points, upper bool) error {
	_, tileCols := tileFor(f.Device)
	for left, right := range spans(e.centres.rows, tileCols) {
		strip := e
		strip.centres = e.centres.slice(left, right)
		rows := z
		if upper {
			rows = z.top(right)
		}
		if err := f.gramStrip(dst.Columns(left, right), strip, rows); err != nil {
			return err
		}
	}
	return nil
}

func (f *fit) gramStrip(dst cpu.Dense, e expansion, z points) error {
	arena := &compute.Arena{Device: f.Device}
	defer arena.Close()
	tileRows, _ := tileFor(f.Device)
	var fill func(dst cpu.Dense, z points) error
	if e.precise {
		gram := e.kernel.OnHost(f.Host, z.cols, nil).Against(e.centres.wide())
		fill = func(dst cpu.Dense, z points) error {
			dst.Copy(cpu.DenseOf(gram(z.wide())))
			return nil
		}
	} else {
		room := arena.Alloc(min(tileRows, z.rows), z.cols)
		op := against(arena, e.kernel, room.Rows, e.centres.upload(arena))
		fill = func(dst cpu.Dense, z points) error {
			arena.Write(room.Top(z.rows), z.values)
			return fetch(arena, dst, op.Forward(room.Top(z.rows)))
		}
	}
	for lo, hi := range spans(z.rows, tileRows) {
		if err := f.poll(); err != nil {
			return err
		}
		if err := fill(dst.Slice(lo, hi), z.slice(lo, hi)); err != nil {
			return err
		}
	}
	return nil
}
