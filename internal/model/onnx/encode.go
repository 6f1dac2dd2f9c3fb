package onnx

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// The versions are those of ONNX 1.12, which any runtime since 2022 reads.
const (
	irVersion = 8
	opset     = 17
	mlDomain  = "ai.onnx.ml" // of LabelEncoder
	mlOpset   = 2
)

// A message is one of onnx.proto's, being encoded. Comments give the fields' names there.
type message []byte

func (m message) number(field protowire.Number, n int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) bytes(field protowire.Number, b []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), b)
}

func (m message) text(field protowire.Number, texts ...string) message {
	for _, s := range texts {
		m = m.bytes(field, []byte(s))
	}
	return m
}

func (m message) numbers(field protowire.Number, numbers []int) message {
	for _, n := range numbers {
		m = m.number(field, n)
	}
	return m
}

// encode returns a ModelProto.
func (g *graph) encode(metadata map[string]string) []byte {
	m := message{}.number(1, irVersion).text(2, "hybridnet")       // ir_version, producer_name
	m = m.bytes(8, message{}.text(1, "").number(2, opset))         // opset_import: domain, version
	m = m.bytes(8, message{}.text(1, mlDomain).number(2, mlOpset)) // the same
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		m = m.bytes(14, message{}.text(1, key).text(2, metadata[key])) // metadata_props: key, value
	}
	return m.bytes(7, g.message()) // graph
}

// message returns a GraphProto.
func (g *graph) message() message {
	m := message{}.text(2, "hybridnet") // name
	for _, n := range g.nodes {
		m = m.bytes(1, n.message()) // node
	}
	for _, t := range g.constants {
		// initializer: dims, data_type, name, raw_data
		m = m.bytes(5, message{}.numbers(1, t.shape).number(2, int(t.kind)).text(8, t.name).bytes(9, t.bytes))
	}
	for _, p := range g.inputs {
		m = m.bytes(11, p.message()) // input
	}
	for _, p := range g.outputs {
		m = m.bytes(12, p.message()) // output
	}
	return m
}

// message returns a ValueInfoProto. A nil shape is left unsaid.
func (p port) message() message {
	var shape message
	for _, size := range p.shape {
		dimension := message{}.number(1, size) // dim_value
		if size == anyRows {
			dimension = message{}.text(2, "rows") // dim_param
		}
		shape = shape.bytes(1, dimension) // dim
	}
	tensorType := message{}.number(1, int(p.kind)) // elem_type
	if p.shape != nil {
		tensorType = tensorType.bytes(2, shape) // shape
	}
	return message{}.text(1, p.name).bytes(2, message{}.bytes(1, tensorType)).text(3, p.doc) // name, type, doc_string
}

// message returns a NodeProto.
func (n node) message() message {
	m := message{}.text(1, n.inputs...).text(2, n.outputs...).text(4, n.op) // input, output, op_type
	if n.op == "LabelEncoder" {
		m = m.text(7, mlDomain) // domain
	}
	for _, name := range slices.Sorted(maps.Keys(n.attributes)) {
		m = m.bytes(5, attribute(name, n.attributes[name])) // attribute
	}
	return m
}

// attribute returns an AttributeProto, whose field 20 says which of the others it has.
func attribute(name string, content any) message {
	m := message{}.text(1, name)
	switch c := content.(type) {
	case int:
		return m.number(20, 2).number(3, c)
	case *graph:
		return m.number(20, 5).bytes(6, c.message())
	case []int:
		return m.number(20, 7).numbers(8, c)
	case []string:
		return m.number(20, 8).text(9, c...)
	}
	panic("onnx: an attribute has an unknown type")
}
