package model

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/model/blend"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
)

// An ensemble is a Model of one stage, whose only layer stands for the blend of its members. Its record
// holds theirs, and its tensors include theirs, so that its file needs nothing else.

// memberRecord is a member's part of an ensemble's record.
type memberRecord struct {
	record
	Weight float64 `json:"weight"`
}

// memberPrefix begins the names of a member's tensors.
func memberPrefix(i int) string { return fmt.Sprintf("members.%d.", i) }

// heldOutName is the tensor of an ensemble's values for the validation rows, each by weights that other rows chose.
const heldOutName = validationPart + ".held_out"

// openMembers returns the models of r's members, given the ensemble's tensors, which may be nil.
func (r record) openMembers(decoder Decoder, tensors safetensors.Source) (members []*Model, err error) {
	if len(r.Members) > 0 && len(r.Stages) != 1 {
		return nil, errInconsistent
	}
	for i := range r.Members {
		stored := &r.Members[i]
		if stored.refs == nil {
			stored.refs = NewRefs(r.refs.file.Within(memberPrefix(i)))
		}
		m, err := stored.open(decoder, tensors.Within(memberPrefix(i)))
		if err != nil {
			return nil, fmt.Errorf("member %d: %w", i+1, err)
		}
		m.Weight, members = stored.Weight, append(members, m)
	}
	return members, nil
}

// addMembers checks that an ensemble's members fit it, and lists their tensors among its own.
func (m *Model) addMembers() error {
	size := Size{Outputs: nn.Flat(m.Head.Outputs())}
	var total float64
	for i, member := range m.Members {
		sameTask := member.Inputs() == m.Inputs() && member.Schema.Outputs() == m.Schema.Outputs()
		if !sameTask || member.Weight < 0 || member.Weight > 0 && !member.Scored() {
			return errInconsistent
		}
		total += member.Weight
		for name, shape := range member.shapes {
			m.shapes[memberPrefix(i)+name] = shape
		}
		for _, s := range member.Sizes {
			size.Learned, size.Fixed = size.Learned+s.Learned, size.Fixed+s.Fixed
		}
	}
	if len(m.Sizes) != 1 || math.Abs(total-1) > 1e-9 {
		return errInconsistent
	}
	m.Sizes[0] = size
	if needsErrors(m.Head, m.Schema) && !slices.Contains(m.record.last().Empty, validationPart) {
		m.shapes[heldOutName] = safetensors.Shape{Cols: m.Schema.Outputs()}
	}
	return nil
}

// Blending says how an ensemble's weights were found.
func (m *Model) Blending() string { return m.record.last().Blending }

// forwardMembers answers a query for an ensemble's outputs.
func (m *Model) forwardMembers(ctx context.Context, q Query) error {
	width, pool := m.Head.Outputs(), blend.PoolFor(m.Head, m.record.last().Scales)
	_, spread := distributionOf(m.Head)
	means := make([]float64, q.Rows*width)
	for _, member := range m.Members {
		if member.Weight == 0 {
			continue
		}
		add := func(row int, outputs []float32) {
			room := make([]float64, width+m.Schema.Outputs())
			terms, values := room[:width], room[width:]
			member.Head.Predict(values, outputs)
			pool.Terms(terms, blend.Answer{Head: member.Head, Values: values, Outputs: outputs})
			floats.AddScaled(means[row*width:][:width], member.Weight, terms)
		}
		err := member.Forward(ctx, Query{
			Layer: len(member.Layers) - 1, Rows: q.Rows, Get: q.Get, Put: add, PredictOnly: q.PredictOnly || !spread,
		})
		if err != nil {
			return err
		}
	}
	outputs := make([]float32, len(means))
	pool.Outputs(outputs, means)
	return put(q, 0, outputs, width)
}

// setRun gives a model the run that was asked for, which has the names and may have the rows.
func (m *Model) setRun(r *Run) {
	m.Run = r
	for i, member := range m.Members {
		member.setRun(r.Members[i])
	}
}

// each calls visit for m and for all the members within it.
func (m *Model) each(visit func(*Model)) {
	visit(m)
	for _, member := range m.Members {
		member.each(visit)
	}
}
