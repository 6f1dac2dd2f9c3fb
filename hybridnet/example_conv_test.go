package hybridnet_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// bars returns 60 grey images, each with one bright bar: level in class 0, upright in class 1.
func bars(side int) datasets.Matrix {
	x, labels := mat.NewDense(60, side*side, nil), make([]int, 60)
	for i := range labels {
		labels[i] = i % 2
		at := 2 + i/2%(side-4)
		for j := range side {
			x.Set(i, [2]int{at*side + j, j*side + at}[labels[i]], float64(255-i))
		}
	}
	return datasets.Matrix{X: x, Labels: labels, Image: datasets.Shape{Height: side, Width: side, Channels: 1}}
}

// onBars is a short run on bars of 12×12 pixels.
func onBars(net ...hybridnet.Layer) hybridnet.Run {
	return hybridnet.Run{Data: bars(12), Net: net, Trainer: hybridnet.Adam{Rate: 0.03}, Epochs: 8, Batch: 8}
}

func ExampleConv() {
	m := mustFit(onBars(hybridnet.Conv{Filters: 4, Stride: 2, Padding: 1, Activation: hybridnet.ReLU}))
	fmt.Printf("%+v from %d weights\n", m.Layers[0].Image, m.Layers[0].Learned)
	// Output: {Height:6 Width:6 Channels:4} from 40 weights
}

// A window as large as the image leaves one number a filter, wherever the bar is.
func ExamplePool() {
	m := mustFit(onBars(hybridnet.Conv{Filters: 4, Activation: hybridnet.ReLU}, hybridnet.Pool{Size: 10, Average: true}))
	fmt.Println(m.Layers[1].Outputs, "outputs, accuracy", m.Test.Accuracy)
	// Output: 4 outputs, accuracy 1
}

func ExampleBatchNorm() {
	l := mustFit(onBars(hybridnet.Conv{Filters: 4}, hybridnet.BatchNorm{Activation: hybridnet.ReLU})).Layers[1]
	fmt.Println(l.Tensors, l.Learned, "learned")
	// Output: [scale shift mean variance] 8 learned
}

// On rows of length 1, the linear kernel is the cosine of the angle to each landmark.
func ExampleL2Norm() {
	m := mustFit(onBars(hybridnet.Conv{Filters: 4}, hybridnet.L2Norm{}, hybridnet.Nystrom{Kernel: kernels.Linear{}, Landmarks: 4}))
	z, err := m.Features(1, bars(12).X)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", mat.Norm(z.RowView(0), 2))
	// Output: 1.000
}

// An activation is a layer too. Here it follows the pooling, and makes the inputs fit for χ².
func ExampleActivation() {
	printLayers(mustFit(onBars(hybridnet.Conv{Filters: 2}, hybridnet.Pool{}, hybridnet.ReLU,
		hybridnet.Nystrom{Kernel: kernels.ChiSquared{}, Landmarks: 4})))
	// Output:
	// 0 hybridnet.Conv: 200 outputs, stage 1, frozen false
	// 1 hybridnet.Pool: 50 outputs, stage 1, frozen false
	// 2 hybridnet.Activation: 50 outputs, stage 1, frozen false
	// 3 hybridnet.Nystrom: 4 outputs, stage 1, frozen false
	// 4 hybridnet.Dense: 2 outputs, stage 1, frozen false
}

// The head learns W, of 8×8, and stores its eight landmarks as images.
func ExampleLeNet() {
	m := mustFit(hybridnet.Run{
		Data: bars(28), Net: hybridnet.LeNet(hybridnet.Nystrom{Landmarks: 8}), Trainer: hybridnet.RMSprop{}, Epochs: 1,
	})
	fmt.Printf("%+v\n", m.Layers[3].Image)
	fmt.Println(m.Layers[4].Learned, "learned,", m.Layers[4].Fixed, "fixed")
	// Output:
	// {Height:4 Width:4 Channels:16}
	// 64 learned, 6272 fixed
}

func ExampleVGG19() {
	var filters []int
	for _, l := range hybridnet.VGG19(8, hybridnet.Dense{Activation: hybridnet.ReLU}) {
		if conv, ok := l.(hybridnet.Conv); ok {
			filters = append(filters, conv.Filters)
		}
	}
	fmt.Println(filters)
	// Output: [8 8 16 16 32 32 32 32 64 64 64 64 64 64 64 64]
}

func ExampleNystrom_perMap() {
	for _, share := range []bool{false, true} {
		head := hybridnet.Nystrom{Landmarks: 5, PerMap: true, ShareW: share}
		l := mustFit(onBars(hybridnet.Conv{Filters: 3, Activation: hybridnet.ReLU}, head)).Layers[1]
		fmt.Println(l.Outputs, "outputs,", l.Learned, "learned")
	}
	// Output:
	// 15 outputs, 75 learned
	// 15 outputs, 25 learned
}

func ExampleRun_augmentation() {
	r := onBars(hybridnet.Conv{Filters: 4, Activation: hybridnet.ReLU}, hybridnet.Pool{Size: 10})
	r.Crop, r.Flip = 2, true
	fmt.Println(mustFit(r).Test.Accuracy)
	// Output: 1
}

// A new head learns from three images a class, on convolutions that learned from all.
func ExampleRun_Keep() {
	base := onBars(hybridnet.Conv{Filters: 4, Activation: hybridnet.ReLU}, hybridnet.Pool{Size: 10}, hybridnet.Dense{Units: 8})
	few := base.Keep(2, hybridnet.Nystrom{Landmarks: 6})
	few.Data = datasets.Split{Source: base.Data, PerClass: 3}
	printLayers(mustFit(few))
	// Output:
	// 0 hybridnet.Conv: 400 outputs, stage 1, frozen true
	// 1 hybridnet.Pool: 4 outputs, stage 1, frozen true
	// 2 hybridnet.Nystrom: 6 outputs, stage 2, frozen false
	// 3 hybridnet.Dense: 2 outputs, stage 2, frozen false
}

func ExampleRun_Thaw() {
	base := onBars(hybridnet.Conv{Filters: 2}, hybridnet.Conv{Filters: 2}, hybridnet.Dense{Units: 8})
	printLayers(mustFit(base.Keep(2, hybridnet.Nystrom{Landmarks: 6}).Thaw(1)))
	// Output:
	// 0 hybridnet.Conv: 200 outputs, stage 1, frozen true
	// 1 hybridnet.Conv: 128 outputs, stage 1, frozen false
	// 2 hybridnet.Nystrom: 6 outputs, stage 2, frozen false
	// 3 hybridnet.Dense: 2 outputs, stage 2, frozen false
}

// The model could as well come from Load. With no new layers, only an output layer is trained.
func ExampleModel_Keep() {
	m := mustFit(onBars(hybridnet.Conv{Filters: 2, Activation: hybridnet.ReLU}, hybridnet.Dense{Units: 8}))
	printLayers(mustFit(m.Keep(1)))
	// Output:
	// 0 hybridnet.Conv: 200 outputs, stage 1, frozen true
	// 1 hybridnet.Dense: 2 outputs, stage 2, frozen false
}

func ExampleRun_Layers() {
	base := hybridnet.Run{Data: datasets.MNIST, Net: hybridnet.LeNet(hybridnet.Dense{})}
	hidden, unfrozen := base.Keep(4, hybridnet.L2Norm{}, hybridnet.Nystrom{}).Thaw(2).Layers()
	fmt.Println(len(hidden), unfrozen)
	// Output: 6 [2 4 5 6]
}
