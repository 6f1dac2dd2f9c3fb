package hybridnet

import (
	"cmp"
	"errors"
	"math"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/catalog"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/kernels"
)

// Auto returns the best run that we know for some data, with nothing to tune. It is an [Ensemble]. A table gets
// kernel machines that learn their metric, and a net on Fourier features of each column.
// Images get a convolutional net, and a kernel machine on its features.
//
// Auto reads nothing. [Run.Resolve], and so Fit, chooses the members by the size of the data, and the result's Members
// are plain runs that can be changed and fitted again. Other settings that the run is given reach every member.
func Auto(data datasets.Source) Run { return Run{Name: "Auto", Data: data, Head: auto{}} }

// auto marks a run whose members are yet to be chosen. No resolved run has it, so it is never built or stored.
type auto struct{}

func (h auto) resolve(bool) (Head, error) { return h, nil }
func (auto) build(task) train.Head        { return nil }
func (auto) traits() headTraits           { return headTraits{} }

func (r Run) isAuto() bool {
	_, is := r.Head.(auto)
	return is
}

func (r Run) resolveAuto() (_ Run, err error) {
	if r.Net != nil || r.Members != nil || r.From != nil {
		return r, errors.New("Auto chooses its own Net and Members, and builds on no other run; " +
			"Resolve it and change the result's Members, or make an Ensemble of it and your own runs")
	}
	if r.Data == nil {
		return r, errors.New("Auto has no data; name some, such as datasets.Spambase")
	}
	r.Data, err = model.SplitAfter(nil, r.Data)
	if err != nil {
		return r, err
	}
	spec, _ := sources.SpecOf(r.Data) // it has been resolved
	size, err := catalog.SizeOf(spec)
	if err != nil {
		return r, err
	}
	r.Head = nil
	if size.Image.Channels > 0 {
		r.Members = r.imageMembers(size, spec.Regression)
	} else {
		r.Members = r.tableMembers(size, spec.Regression)
	}
	return r.resolveEnsemble()
}

// The sizes of a table up to which a member is worth its time. A width counts an input for each level of a category.
const (
	autoFewRows      = 200    // under these, a net's features are no basis for a machine
	autoProcessRows  = 10_000 // beyond these, a Gaussian process is no longer exact
	autoManyRows     = 20_000
	autoProcessWidth = 64
	autoWidth        = 512 // for what cannot be a matrix product: the distance ‖x − y‖₁, and features of each column
	autoValues       = 1e8 // rows times inputs; a machine holds them all, where a net spreads out categories a batch at a time
)

// tableMembers returns runs whose errors differ, since that is what a blend gains from.
func (r Run) tableMembers(size catalog.Size, regression bool) []Run {
	net := r.tableNet(size, regression)
	if float64(size.Rows)*float64(size.Width) > autoValues {
		return []Run{net, machineOn(net.Then(), "on the net", "")}
	}
	small, narrow := size.Rows <= autoManyRows, size.Width <= autoWidth
	members := []Run{{Name: "whole metric", Head: KernelRidge{Learn: kernels.FullMatrix}}}

	// A sum of absolute differences follows a threshold in one column better than a round kernel does.
	byColumn := KernelRidge{Learn: kernels.PerInput}
	if small && narrow {
		byColumn.Kernel = kernels.Laplacian{}
	}
	members = append(members, Run{Name: "column weights", Head: byColumn})
	if small && narrow && size.Numbers > 0 {
		ranks := datasets.Split{Scaling: datasets.Quantile}
		members = append(members, Run{Name: "ranks", Data: ranks, Head: KernelRidge{Learn: kernels.PerInput}})
	}
	if regression && size.Rows <= autoProcessRows && size.Width <= autoProcessWidth {
		members = append(members, Run{Name: "process", Head: GP{}})
	}
	members = append(members, net)
	if small && size.Rows >= autoFewRows {
		members = append(members, machineOn(net.Then(), "on the net", ""))
	}
	if small && narrow && size.Rows >= autoFewRows {
		members = append(members, machineOn(net.Keep(2), "on the net's columns", kernels.PerInput))
	}
	return members
}

func machineOn(features Run, name string, learn kernels.Learning) Run {
	features.Name, features.Head, features.Watch = name, KernelRidge{Learn: learn}, ""
	return features
}

// tableNet is a short form of Holzmüller et al.'s RealMLP (2024). Its first two layers treat each column alone.
func (r Run) tableNet(size catalog.Size, regression bool) Run {
	var layers Net
	if size.Width <= autoWidth {
		waves := RFF{Kernel: kernels.RBF{Gamma: 0.2}, PerColumn: true, Mix: 3, Learn: true}
		layers = Net{
			Parallel{Branches: Net{Net{}, waves}},
			Formula{Expr: "x*(1 + 10*gain)", Weights: map[string]float64{"gain": 0}}, // so it learns ten times as fast
		}
	}
	for range 3 {
		layers = append(layers, Dense{Units: 128, Activation: SiLU}, Dropout{Rate: 0.1})
	}
	// Beyond 6,000 rows the steps grow only with the root of the rows, until there are six epochs.
	epochs := min(max(64*math.Sqrt(6000/float64(size.Rows)), 6), 64)
	trainer := Adam{Rate: 0.001, Beta2: 0.95, WeightDecay: 0.1}
	return r.autoNet(layers, trainer, int(epochs), size.Rows, regression)
}

// imageMembers halves the images, and doubles the filters, until few pixels are left.
func (r Run) imageMembers(size catalog.Size, regression bool) []Run {
	var layers Net
	height, width := size.Image.Height, size.Image.Width
	for filters := 16; len(layers) == 0 || min(height, width) > 4; filters = min(2*filters, 128) {
		conv := Conv{Filters: filters, Padding: 1}
		if min(height, width) > 64 {
			conv.Stride, height, width = 2, (height+1)/2, (width+1)/2
		}
		layers = append(layers, conv, BatchNorm{Activation: ReLU})
		if min(height, width) > 1 {
			layers, height, width = append(layers, Pool{}), height/2, width/2
		}
	}
	layers = append(layers, Dropout{Rate: 0.2}, Dense{Units: 128, Activation: ReLU})
	net := r.autoNet(layers, Adam{Rate: 0.003, WeightDecay: 0.05}, 10, size.Rows, regression)
	return []Run{net, machineOn(net.Then(), "on the net", "")}
}

// autoNet returns a member that takes steps. What r itself sets comes first.
func (r Run) autoNet(layers Net, trainer Trainer, epochs, rows int, regression bool) Run {
	const fewestSteps = 600
	batches := (max(rows, 1) + defaultBatch - 1) / defaultBatch
	net := Run{
		Name: "net", Net: layers, Trainer: cmp.Or(r.Trainer, trainer),
		Epochs: cmp.Or(r.Epochs, max(epochs, fewestSteps/batches)),
	}
	if !regression {
		net.Smoothing = cmp.Or(r.Smoothing, 0.01)
	}
	if !r.Balanced && len(r.ClassWeights) == 0 {
		net.Watch = Loss
	}
	return net
}
