package cuda

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/chain"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
)

const (
	// ownRegisters is the kernels' OWN_REGISTERS.
	ownRegisters = 64
	// chainWarps is about how many warps share a chain. More would only make more parts of its sums.
	chainWarps = 4096
	// spillingBlocks bounds the blocks of a chain whose registers need working space.
	spillingBlocks = 64
)

// The kernels' chain::Follows.
const (
	followsRows    = 1
	followsColumns = 2
)

// The structs of the kernels' namespace chain.
type (
	chainOperand struct {
		at                         driver.Address
		row, column, pass, follows int32
	}
	chainRun struct {
		code, spill              driver.Address
		length, setup, registers int32
		rows, cols, passes       int32
		per                      int32
		inputs, results          int32
		operands                 [compute.MostOperands]chainOperand
	}
	chainSum struct {
		dst, parts      driver.Address
		step            int64
		elements, terms int32
	}
	chainSums struct {
		sums  [32]chainSum
		count int64
	}
)

var (
	runChainKernel = define[chainRun]("runChain")
	sumChainKernel = define[chainSums]("sumChain")
)

// Chain is one kernel, and a second if several warps have a part in some sum.
func (d *Device) Chain(c compute.Chain) {
	c.MustBeValid()
	across := ceilDiv(c.Cols, lanes)
	per := max(1, ceilDiv(int64(c.Rows)*across, chainWarps))
	down := ceilDiv(int64(c.Rows), per)
	run := chainRun{
		code: d.codeOf(c.Program), length: int32(len(c.Program.Code)),
		setup: int32(c.Program.Setup), registers: int32(c.Program.Registers),
		rows: int32(c.Rows), cols: int32(c.Cols), passes: int32(c.Passes), per: int32(per),
		inputs: int32(len(c.Inputs)), results: int32(len(c.Results)),
	}
	for i := range c.Inputs {
		run.operands[i] = chainOperandOf(&c, &c.Inputs[i])
	}

	blocks, spilled := ceilDiv(down*across, warps), int64(0)
	if run.registers+run.results > ownRegisters {
		blocks = min(blocks, spillingBlocks)
		spilled = blocks * threads * int64(run.registers+run.results)
	}
	results, space := run.operands[len(c.Inputs):][:len(c.Results)], spilled
	for i := range results {
		results[i] = chainOperandOf(&c, &c.Results[i])
		if sum := run.sumOf(results[i], down, across); sum.terms != 1 {
			space += int64(sum.elements) * int64(sum.terms)
		}
	}
	free := d.reserve(&d.scratch, 4*space)
	if spilled > 0 {
		run.spill = free
		free += driver.Address(4 * spilled)
	}

	var all [compute.MostOperands]chainSum
	sums := all[:0]
	for i, result := range results {
		sum := run.sumOf(result, down, across)
		if sum.terms == 1 {
			continue
		}
		sum.parts = free
		sums = append(sums, sum)
		results[i] = chainOperand{
			at: free, row: flag(result.follows == followsRows), column: flag(result.follows == followsColumns),
			pass: sum.elements, follows: result.follows,
		}
		free += 4 * driver.Address(sum.elements) * driver.Address(sum.terms)
	}
	runChainKernel.launch(d, blocks, run)
	d.addParts(sums)
}

func chainOperandOf(c *compute.Chain, o *compute.Operand) chainOperand {
	steps := c.Steps(o)
	follows := followsRows*flag(o.Follows(compute.RowAxis)) + followsColumns*flag(o.Follows(compute.ColumnAxis))
	return chainOperand{whole(o.Matrix).at, int32(steps.Row), int32(steps.Column), int32(steps.Pass), follows}
}

// sumOf says in how many parts a result comes from warps that lie so many down and across.
func (r *chainRun) sumOf(result chainOperand, down, across int64) chainSum {
	switch result.follows {
	case followsRows:
		return chainSum{dst: result.at, step: int64(result.row), elements: r.rows, terms: int32(across)}
	case followsColumns:
		return chainSum{dst: result.at, step: int64(result.column), elements: r.cols, terms: int32(down)}
	case followsRows | followsColumns:
		return chainSum{terms: 1}
	}
	return chainSum{dst: result.at, elements: 1, terms: int32(down * across)}
}

func (d *Device) addParts(sums []chainSum) {
	for len(sums) > 0 {
		var some chainSums
		some.count = int64(copy(some.sums[:], sums))
		sums = sums[some.count:]
		var longest int32
		for _, sum := range some.sums {
			longest = max(longest, sum.elements)
		}
		sumChainKernel.launch(d, ceilDiv(longest, warps), some)
	}
}

// codeOf returns where a program's instructions are on the card. They are sent when they are first met,
// which for a recorded step is before its capture, and equal programs share them.
func (d *Device) codeOf(p *chain.Program) driver.Address {
	code := bytesOf(p.Code)
	if b, sent := d.programs[string(code)]; sent {
		return b.at
	}
	if d.programs == nil {
		d.programs = map[string]*buffer{}
	}
	b := d.allocate(int64(len(code)))
	d.upload(b.at, code)
	d.programs[string(code)] = b
	return b.at
}
