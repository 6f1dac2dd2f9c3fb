package onnx

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// elementType is ONNX's number for one.
type elementType int

const (
	float32Type elementType = 1
	int64Type   elementType = 7
	stringType  elementType = 8
	boolType    elementType = 9
	float64Type elementType = 11
)

// A graph is ONNX's: nodes in the order of their running, and the constants that they read.
type graph struct {
	inputs, outputs []port
	nodes           []node
	constants       []tensor

	prefix  string // of every name that is made up, and of no column's
	columns map[string]bool
	names   int
	known   map[[sha256.Size]byte]value // the constants, by their content

	zeros  value // a column, with a row for each example
	widest int   // the most numbers that any value has for one example
}

// A port is an input or an output. A size of anyRows is the number of examples.
type port struct {
	name, doc string
	kind      elementType
	shape     []int
}

const anyRows = -1

type node struct {
	op              string
	inputs, outputs []string
	attributes      attributes
	live            bool
}

// attributes are of the types int, []int, []string and *graph.
type attributes map[string]any

type tensor struct {
	name  string
	kind  elementType
	shape []int
	bytes []byte
}

// A value is a tensor that the graph holds or computes. A live one depends on the inputs, and its first axis is the examples.
type value struct {
	graph *graph
	name  string
	kind  elementType
	live  bool
}

func newGraph(schema data.Schema) *graph {
	g := &graph{prefix: "_", columns: map[string]bool{}, known: map[[sha256.Size]byte]value{}}
	for _, c := range schema.Columns {
		g.columns[c.Name] = true
		for strings.HasPrefix(c.Name, g.prefix) {
			g.prefix += "_"
		}
	}
	return g
}

func (g *graph) isInput(name string) bool { return g.columns[name] }

func (g *graph) newValue(kind elementType, live bool) value {
	g.names++
	return value{g, fmt.Sprint(g.prefix, g.names), kind, live}
}

// emit adds a node with one output.
func (g *graph) emit(op string, kind elementType, a attributes, inputs ...value) value {
	n := node{op: op, attributes: a}
	for _, in := range inputs {
		n.inputs, n.live = append(n.inputs, in.name), n.live || in.live
	}
	out := g.newValue(kind, n.live)
	n.outputs = []string{out.name}
	g.nodes = append(g.nodes, n)
	return out
}

// constant adds a slice of numbers, unless the graph has it.
func (g *graph) constant(kind elementType, numbers any, shape ...int) value {
	bytes, _ := binary.Append(nil, binary.LittleEndian, numbers) // their size is fixed
	content := sha256.Sum256(fmt.Append(nil, kind, shape, sha256.Sum256(bytes)))
	v, found := g.known[content]
	if !found {
		v = g.newValue(kind, false)
		g.known[content], g.constants = v, append(g.constants, tensor{v.name, kind, shape, bytes})
	}
	return v
}

// doubles keeps many numbers in half the room, if that loses nothing.
func (g *graph) doubles(numbers []float64, shape ...int) value {
	narrow, exact := make([]float32, len(numbers)), len(numbers) > 100
	for i, x := range numbers {
		narrow[i] = float32(x)
		exact = exact && float64(narrow[i]) == x
	}
	if exact {
		return g.constant(float32Type, narrow, shape...).as(float64Type)
	}
	return g.constant(float64Type, numbers, shape...)
}

func (g *graph) row(numbers []float64) value { return g.doubles(numbers, 1, len(numbers)) }

func (g *graph) number(x float64, kind elementType) value {
	if kind == float32Type {
		return g.constant(kind, float32(x))
	}
	return g.constant(float64Type, x)
}

func (g *graph) integers(numbers ...int) value {
	wide := make([]int64, len(numbers))
	for i, n := range numbers {
		wide[i] = int64(n)
	}
	return g.constant(int64Type, wide, len(numbers))
}

// A graph with a value of more than loopWidth numbers for each example, such as a kernel matrix, takes
// the examples in pieces of pieceSize numbers. Its memory then does not grow with their number.
const (
	loopWidth = 4096
	pieceSize = 1 << 22
)

// build completes the graph with an output of so many columns, which body computes from the rows.
func (g *graph) build(rows value, output string, width int, body func(rows value) (value, error)) error {
	first, piece := len(g.nodes), g.newValue(rows.kind, true)
	shape := concat(piece.count(), g.integers(1))
	g.zeros = g.emit("Expand", float32Type, nil, g.number(0, float32Type), shape)
	result, err := body(piece)
	if err != nil {
		return err
	}
	result = result.forEachExample()
	if g.widest > loopWidth {
		result = g.loop(first, rows, piece, result, width)
	} else {
		g.nodes = slices.Insert(g.nodes, first, identity(rows.name, piece.name))
	}
	g.nodes = append(g.nodes, identity(result.name, output))
	g.outputs = []port{{name: output, kind: float64Type, shape: []int{anyRows, width}}}
	g.prune(map[string]bool{})
	return nil
}

func identity(from, to string) node {
	return node{op: "Identity", inputs: []string{from}, outputs: []string{to}, live: true}
}

// loop moves the live nodes from first on into a loop over pieces of the rows, and returns all their results.
func (g *graph) loop(first int, rows, piece, result value, width int) value {
	steps := slices.Clone(g.nodes[first:])
	g.nodes = g.nodes[:first]
	most := max(1, pieceSize/g.widest)
	size := g.integers(most)

	turn, goOn, soFar := g.newValue(int64Type, true), g.newValue(boolType, true), g.newValue(float64Type, true)
	start := turn.apply("Mul", size)
	cut := g.emit("Slice", rows.kind, nil, rows, start, start.apply("Add", size), g.integers(0))
	g.nodes = append(append(g.nodes, identity(cut.name, piece.name)), steps...)
	more, again := g.emit("Concat", float64Type, attributes{"axis": 0}, soFar, result), goOn.apply("Identity")

	body := &graph{
		inputs:  []port{{name: turn.name, kind: int64Type, shape: []int{}}, {name: goOn.name, kind: boolType, shape: []int{}}},
		outputs: []port{{name: again.name, kind: boolType, shape: []int{}}, {name: more.name, kind: float64Type}},
	}
	body.inputs = append(body.inputs, port{name: soFar.name, kind: float64Type})
	steps, g.nodes = slices.Clone(g.nodes[first:]), g.nodes[:first]
	for _, n := range steps {
		if n.live {
			body.nodes = append(body.nodes, n)
		} else {
			g.nodes = append(g.nodes, n)
		}
	}
	turns := rows.count().apply("Add", g.integers(most-1)).apply("Div", size).apply("Squeeze")
	none := g.emit("Expand", float64Type, nil, g.number(0, float64Type), g.integers(0, width))
	return g.emit("Loop", float64Type, attributes{"body": body}, turns, g.constant(boolType, true), none)
}

// prune drops the nodes and constants that no output needs, and adds the names of the others to used.
func (g *graph) prune(used map[string]bool) {
	for _, out := range g.outputs {
		used[out.name] = true
	}
	for _, n := range slices.Backward(g.nodes) {
		if !used[n.outputs[0]] {
			continue
		}
		for _, name := range n.inputs {
			used[name] = true
		}
		if body, ok := n.attributes["body"].(*graph); ok {
			body.prune(used)
		}
	}
	g.nodes = slices.DeleteFunc(g.nodes, func(n node) bool { return !used[n.outputs[0]] })
	g.constants = slices.DeleteFunc(g.constants, func(t tensor) bool { return !used[t.name] })
}
