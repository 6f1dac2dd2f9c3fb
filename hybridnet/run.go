package hybridnet

import (
	"maps"
	"slices"

	"github.com/hybridnet-go/lab/datasets"
)

// Run describes one stage of training. It is a plain value: declaring one
// costs nothing, and equal runs give equal models.
type Run struct {
	// Name labels the run in figures and tables. It is not part of the key.
	Name string

	// Data is what the run learns from. A stage on the same source as From
	// uses that one's split, and may leave Data nil.
	Data datasets.Source

	// From, if not nil, is the Run or *Model whose hidden layers lie, frozen,
	// below Net.
	From Start

	// Net is this stage's hidden layers; the output layer follows from the data
	// and the Head. With no From, a nil Net is the thesis's shallow hybrid,
	// Dense{Units: 1024} then RFF{Features: 2048}, and Net{} is a linear model.
	Net Net

	// Head, if nil, is a dense output layer with the cross-entropy, or for a regression the squared error.
	Head Head

	// Members, if not nil, makes the run an [Ensemble] of them.
	Members []Run

	// Trainer, if nil, is Adam with settings from the data. Short trials on the validation rows
	// choose its rate, the Epochs if those are 0, and the Scale of each kernel that has neither
	// Gamma nor Scale. A linear regression is solved by [Ridge]. [Model.Run] has what was chosen.
	Trainer Trainer

	Schedule Schedule // how the trainer's rate changes; default Cosine{}
	Epochs   int      // passes over the training rows; with a Trainer, default 20, or up to 260 for under 1,537 rows
	Batch    int      // rows a step; default 128

	// L2 is α in the penalty α‖w‖² on the weights of dense layers, the output
	// layer among them, and of convolutions. Biases and Nyström's W are not penalised.
	L2 float64

	// ClassWeights multiplies the training loss of the named classes' rows; the others
	// have 1. Balanced also divides each class's by its number of rows. The weights
	// are then scaled to a mean of 1. Scores are never weighted.
	ClassWeights map[string]float64
	Balanced     bool

	// Smoothing is the share of each training label that is spread evenly over all the classes.
	Smoothing float64

	// Crop and Flip augment the training images, anew at every step: each is moved by up to
	// Crop pixels each way, as if cut from a border of zeros, and half are mirrored. Landmarks
	// are left as they are. Frozen layers must then be run at every step, which is slower.
	Crop int
	Flip bool

	// Watch is the validation score that picks the epoch to keep and that
	// Patience watches. Of epochs that tie, the one with the lower loss is kept.
	// The default is Accuracy, or for a regression RMSE. It is Loss for several targets, a Head, weighted
	// rows, or a table's classes with no Trainer; and BalancedAccuracy with Balanced or ClassWeights.
	// With fewer than 10 validation rows the last epoch is kept.
	Watch Metric

	// Patience, if not 0, stops training after so many epochs without a gain.
	Patience int

	// Precision trades exactness for speed in training; default float32.
	Precision Precision

	// Seed draws the weights, features, landmarks, batches and dropout, and
	// never the split.
	Seed uint64
}

// Reseed returns r with the given seed in every stage. A *Model in the chain is
// already trained and stays as it is.
//
// An ensemble's members get the seed too. But those whose seeds differed still do, by multiples of a million.
func (r Run) Reseed(seed uint64) Run {
	next := r.Edit(func(stage *Run) { stage.Seed = seed })
	var seeds []uint64 // that the members had, each once
	for i, member := range r.Members {
		if !slices.Contains(seeds, member.Seed) {
			seeds = append(seeds, member.Seed)
		}
		next.Members[i] = member.Reseed(seed + seedsApart*uint64(slices.Index(seeds, member.Seed)))
	}
	return next
}

// seedsApart keeps the seeds of an ensemble's members from meeting those of its other repeats.
const seedsApart = 1_000_000

// Edit returns a copy of r in which edit has changed every stage, from the first to the last.
// In an ensemble it changes each member's stages, and then the ensemble itself. A *Model in the chain is already trained and stays as it is.
func (r Run) Edit(edit func(stage *Run)) Run { return r.copyChain(edit) }

func (r Run) clone() Run { return r.copyChain(func(*Run) {}) }

// copyChain copies r deeply, calling edit on the copy of each stage.
func (r Run) copyChain(edit func(*Run)) Run {
	r.Data, r.Trainer, r.Schedule = copySource(r.Data, 0), byValue(r.Trainer), byValue(r.Schedule)
	r.Net, r.ClassWeights = r.Net.clone(), maps.Clone(r.ClassWeights)
	r.Head = copyHead(r.Head)
	r.From = copyStart(r.From, edit)
	r.Members = slices.Clone(r.Members)
	for i, member := range r.Members {
		r.Members[i] = member.copyChain(edit)
	}
	edit(&r)
	return r
}

func (n Net) clone() Net {
	n = slices.Clone(n)
	for i, l := range n {
		n[i] = copyLayer(l)
	}
	return n
}

// copySource copies a source's settings, and not the rows of a Matrix.
func copySource(src datasets.Source, depth int) datasets.Source {
	const deepest = 100 // a Split may contain itself
	src = byValue(src)
	if split, ok := src.(datasets.Split); ok && depth < deepest {
		split.Source = copySource(split.Source, depth+1)
		return split
	}
	return src
}

func copyStart(s Start, edit func(*Run)) Start {
	switch s := s.(type) {
	case Run:
		return s.copyChain(edit)
	case *Run:
		if s == nil {
			return nil
		}
		return s.copyChain(edit)
	case thawed:
		s.from = copyStart(s.from, edit)
		return s
	}
	return s
}
