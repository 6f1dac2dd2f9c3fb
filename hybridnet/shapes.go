package hybridnet

import (
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
)

// shapes lists the tensors of a model's file. No rows means any number.
func (c *core) shapes() map[string]safetensors.Shape {
	shapes := map[string]safetensors.Shape{}
	shape := inputShape(c.last().Schema, c.Preprocessing)
	for i, l := range c.layers {
		built := l.Layer.build(shape, random.Scope{})
		for _, t := range storedTensors(built, c.Preprocessing) {
			shapes[tensorName(i, t.Name)] = safetensors.Shape{Rows: t.Rows, Cols: t.Cols}
		}
		shape = nn.ShapeOf(built)
	}
	for i := range c.last().Seen {
		shapes[fingerprintsName(i)] = safetensors.Shape{Cols: 2, Ints: true}
	}
	if c.last().scored() {
		c.last().Task.addPredictionShapes(shapes, shape.Values())
	}
	return shapes
}

// scored reports whether a stage has its validation and test predictions.
func (s *stageRecord) scored() bool { return (s.Best >= 0 || s.Start != nil) && s.Stop != Interrupted }
