package cpu

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/chain"
)

// A chain is interpreted a tile at a time. Each register is a tile's worth of values, and each instruction one call of
// a vectorised routine, so the interpreter's cost is shared by hundreds of elements, which stay in the first cache.
const (
	chainTile      = 512     // values
	chainTaskWork  = 1 << 17 // the fewest instructions times elements that are worth a task
	chainTaskRows  = 8       // the fewest tiles that share one run of the program's setup, where that matters
	mostChainTasks = 64
	tinyResult     = 0x1p-60 // smaller results become 0, so that denormals do not slow the products that follow
)

// chainRoutines has one for each function but the sine and cosine, which are the level's waves. Store's copies a.
type chainRoutines [chain.Ops]func(dst, a, b, c []float32)

func portableChain() (routines chainRoutines) {
	for op := chain.Add; op < chain.Ops; op++ {
		routines[op] = func(dst, a, b, c []float32) { chain.Each(op, dst, a, b, c) }
	}
	routines[chain.Store] = func(dst, a, _, _ []float32) {
		for i := range dst {
			dst[i] = a[i]
			if math.Abs(float64(a[i])) < tinyResult {
				dst[i] = 0
			}
		}
	}
	return routines
}

// chainOperand is an operand whose shape has been checked.
type chainOperand struct {
	compute.Steps
	values          []float32
	byRow, byColumn bool
	parts           []float32 // of a result that is summed over the rows: a row of sums from each task
}

// chainJob gives each task some whole rows. The cut depends on the chain alone, so neither do the sums on the threads.
type chainJob struct {
	*Device
	program            *chain.Program
	rows, cols, passes int
	height, width      int // of a tile
	per                int // rows in a task
	inputs, results    []chainOperand
	parts              []float32
}

// Chain implements compute.Device.
func (d *Device) Chain(c compute.Chain) {
	c.MustBeValid()
	j := &d.chains
	j.Device, j.program = d, c.Program
	j.rows, j.cols, j.passes = c.Rows, c.Cols, c.Passes
	j.inputs = chainOperands(j.inputs[:0], &c, c.Inputs, source)
	j.results = chainOperands(j.results[:0], &c, c.Results, target)
	tasks := j.cut()

	parts := grown(&j.parts, len(j.results)*tasks*j.cols)
	for i := range j.results {
		r := &j.results[i]
		r.parts = parts[i*tasks*j.cols:][:tasks*j.cols]
		if r.byRow && !r.byColumn {
			for row := range j.rows {
				r.values[row*r.Row] = 0
			}
		}
	}
	d.team.run(j, tasks)
	for i := range j.results {
		if !j.results[i].byRow {
			j.addParts(&j.results[i])
		}
	}
}

func chainOperands(
	list []chainOperand, c *compute.Chain, operands []compute.Operand, open func(compute.Matrix, int, int) view,
) []chainOperand {
	for i := range operands {
		o := &operands[i]
		list = append(list, chainOperand{
			Steps: c.Steps(o), values: open(o.Matrix, o.Rows, o.Cols).values,
			byRow: o.Follows(compute.RowAxis), byColumn: o.Follows(compute.ColumnAxis),
		})
	}
	return list
}

// cut sizes the tiles and the tasks, and returns how many tasks there are.
func (j *chainJob) cut() int {
	if j.rows == 0 || j.cols == 0 {
		return 0
	}
	j.width = j.cols
	if j.cols > chainTile {
		j.width = ceilDiv(j.cols, ceilDiv(j.cols, chainTile)*line) * line
	}
	j.height = chainTile / j.width
	rowWork := j.cols * j.passes * len(j.program.Code)
	j.per = max(ceilDiv(chainTaskWork, rowWork), ceilDiv(j.rows, mostChainTasks), chainTaskRows/j.passes)
	j.per = ceilDiv(j.per, j.height) * j.height
	return ceilDiv(j.rows, j.per)
}

// addParts finishes a result that is summed over the rows.
func (j *chainJob) addParts(r *chainOperand) {
	s := j.scratchFor(0, j.cols)
	sums := s.spare[:j.cols]
	clear(sums)
	for parts := r.parts; len(parts) > 0; parts = parts[j.cols:] {
		j.level.affine(sums, parts, sums, 1)
	}
	if !r.byColumn {
		r.values[0] = j.level.dot(sums, s.ones)
		return
	}
	for col, sum := range sums {
		r.values[col*r.Column] = sum
	}
}

// chainWorker is one worker's registers, and the tile that it is at.
type chainWorker struct {
	*chainJob
	*scratch
	memory    []float32   // a tile for each register, and then one for each result's sum
	registers [][]float32 // each is its own tile, or a part of an input

	top, left  int
	down, wide int // the tile's rows and columns
}

func (j *chainJob) task(worker, index int) {
	s := j.scratchFor(worker, chainTile)
	if s.chain == nil {
		s.chain = &chainWorker{chainJob: j, scratch: s}
	}
	w := s.chain
	grown(&w.memory, (j.program.Registers+len(j.results))*chainTile)
	for len(w.registers) < j.program.Registers {
		w.registers = append(w.registers, nil)
	}
	first, end := index*j.per, min((index+1)*j.per, j.rows)
	for w.left = 0; w.left < j.cols; w.left += j.width {
		w.wide = min(j.width, j.cols-w.left)
		w.band(index, first, end)
	}
}

// band does a task's rows for one tile's width of columns.
func (w *chainWorker) band(task, first, end int) {
	setup, body := w.program.Code[:w.program.Setup], w.program.Code[w.program.Setup:]
	tallest := min(w.height, end-first)
	w.top, w.down = first, tallest
	w.run(setup, 0)
	for ; w.top < end; w.top += w.height {
		w.down = min(w.height, end-w.top)
		for pass := range w.passes {
			w.run(body, pass)
		}
	}
	w.down = tallest
	for i := range w.results {
		if w.results[i].byRow {
			continue
		}
		sums := w.sum(i)
		part := w.results[i].parts[task*w.cols+w.left:][:w.wide]
		copy(part, sums)
		for row := 1; row < tallest; row++ {
			w.level.affine(part, sums[row*w.wide:], part, 1)
		}
	}
}

func (w *chainWorker) tile(number int) []float32 { return w.memory[number*chainTile:][:w.down*w.wide] }

func (w *chainWorker) sum(result int) []float32 { return w.tile(w.program.Registers + result) }

func (w *chainWorker) run(code []chain.Instruction, pass int) {
	for i := range code {
		in := &code[i]
		if in.Op == chain.Store {
			w.store(int(in.B), w.registers[in.A], pass)
			continue
		}
		dst := w.tile(int(in.Dst))
		switch in.Op {
		case chain.Constant:
			w.fill(dst, float32(in.Value))
		case chain.Load:
			dst = w.load(dst, &w.inputs[in.A], pass)
		case chain.Sin:
			w.level.waves(w.spare[:len(dst)], dst, w.registers[in.A][:len(dst)], -1)
		case chain.Cos:
			w.level.waves(dst, nil, w.registers[in.A][:len(dst)], 1)
		default:
			a := w.registers[in.A][:len(dst)]
			b, c := a, a
			if in.Op <= chain.Select {
				b = w.registers[in.B][:len(dst)]
			}
			if in.Op == chain.Select {
				c = w.registers[in.C][:len(dst)]
			}
			w.level.chain[in.Op](dst, a, b, c)
		}
		w.registers[in.Dst] = dst
	}
}

func (w *chainWorker) fill(dst []float32, value float32) { w.level.affine(dst, w.ones, w.zeros, value) }

// shortRow is the width under which a plain loop is quicker than a call for each row.
const shortRow = 8

// inOnePiece reports whether the operand's part of the tile lies in memory as a register would.
func (w *chainWorker) inOnePiece(o *chainOperand) bool {
	return (o.Column == 1 || w.wide == 1) && (o.Row == w.wide || w.down == 1)
}

// load returns an input's part of the tile, where it lies or else in dst.
func (w *chainWorker) load(dst []float32, o *chainOperand, pass int) []float32 {
	src := o.values[w.top*o.Row+w.left*o.Column+pass*o.Pass:]
	if w.inOnePiece(o) {
		return src[:len(dst)]
	}
	if !o.byRow && !o.byColumn {
		w.fill(dst, src[0])
		return dst
	}
	for i := range w.down {
		to, from := dst[i*w.wide:][:w.wide], src[i*o.Row:]
		switch {
		case w.wide < shortRow || o.Column > 1:
			for col := range to {
				to[col] = from[col*o.Column]
			}
		case o.byColumn:
			copy(to, from)
		default:
			w.fill(to, from[0])
		}
	}
	return dst
}

// store adds terms to a result's sum, and writes the tile's rows of the result once they are complete.
func (w *chainWorker) store(result int, terms []float32, pass int) {
	r, sums := &w.results[result], w.sum(result)
	terms = terms[:len(sums)]
	switch {
	case r.byRow && w.passes == 1:
		sums = terms
	case pass == 0 && (r.byRow || w.top%w.per == 0):
		copy(sums, terms)
	default:
		w.level.affine(sums, terms, sums, 1)
	}
	if r.byRow && pass == w.passes-1 {
		w.write(r, sums)
	}
}

func (w *chainWorker) write(r *chainOperand, tile []float32) {
	dst, put := r.values[w.top*r.Row+w.left*r.Column:], w.level.chain[chain.Store]
	if r.byColumn && w.inOnePiece(r) {
		put(dst[:len(tile)], tile, tile, tile)
		return
	}
	for i := range w.down {
		to, from := dst[i*r.Row:], tile[i*w.wide:][:w.wide]
		switch {
		case !r.byColumn && w.wide == 1:
			to[0] += from[0]
		case !r.byColumn:
			to[0] += w.level.dot(from, w.ones)
		case r.Column == 1:
			put(to[:w.wide], from, from, from)
		default:
			for col, x := range from {
				to[col*r.Column] = x
			}
		}
	}
}
