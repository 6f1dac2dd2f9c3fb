package catalog

import (
	"context"
	"io"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/idx"
)

var mnist = Entry{
	name:     MNIST,
	credit:   "Yann LeCun, Corinna Cortes and Christopher J. C. Burges; CC BY-SA 3.0",
	digest:   "d4cba329c78ee60cefd6ab4d639eedb28255ce2453a135c042b2d7ca01f7ce35",
	rows:     70000,
	official: 10000,
	classes:  10,
	image:    data.Shape{Height: 28, Width: 28, Channels: 1},
	format: &idxImages{
		target:  "digit",
		classes: []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"},
		origin: origin{
			folder: "mnist",
			mirrors: []string{
				"https://ossci-datasets.s3.amazonaws.com/mnist/",
				"https://storage.googleapis.com/cvdf-datasets/mnist/",
			},
		},
		trainLabels: pin{
			size:    28881,
			packed:  "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
			decoded: "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
		},
		testLabels: pin{
			size:    4542,
			packed:  "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
			decoded: "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
		},
		testImages: pin{
			size:    1648877,
			packed:  "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
			decoded: "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
		},
		trainImages: pin{
			size:    9912422,
			packed:  "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
			decoded: "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
		},
	},
}

var fashion = Entry{
	name:     FashionMNIST,
	credit:   "Han Xiao, Kashif Rasul and Roland Vollgraf (2017), Zalando Research; MIT licence",
	digest:   "a27e55593efa237149feec8eaff25430c4806c651922df5a4b92c695e99780f6",
	rows:     70000,
	official: 10000,
	classes:  10,
	image:    data.Shape{Height: 28, Width: 28, Channels: 1},
	format: &idxImages{
		target: "article",
		classes: []string{
			"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot",
		},
		origin: origin{
			folder: "fashion-mnist",
			debian: "dataset-fashion-mnist",
			mirrors: []string{
				"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
				"https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
			},
		},
		trainLabels: pin{
			size:    29515,
			packed:  "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
			decoded: "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
		},
		testLabels: pin{
			size:    5148,
			packed:  "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
			decoded: "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
		},
		testImages: pin{
			size:    4422102,
			packed:  "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
			decoded: "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
		},
		trainImages: pin{
			size:    26421880,
			packed:  "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
			decoded: "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
		},
	},
}

// idxImages is MNIST's format: square grey images and their labels in four IDX
// files. Its set's digest is the SHA-256 of their decoded sums, one a line in the
// order below, so checking every file checks the set.
type idxImages struct {
	target  string
	classes []string
	origin  origin

	trainLabels, testLabels, testImages, trainImages pin
}

func (f *idxImages) read(ctx context.Context, e *Entry, status func(string)) (*data.Set, error) {
	train, test, side := int64(e.rows-e.official), int64(e.official), int64(e.image.Height)
	labels := make([]uint8, e.rows)
	pixels := make([]uint8, (train+test)*side*side)
	into := func(dst []uint8, dims ...int64) func(io.Reader) error {
		return func(r io.Reader) error { return idx.Read(r, dst, dims...) }
	}
	trainPixels, testPixels := pixels[:train*side*side], pixels[train*side*side:]
	// The small files come first, so that a bad mirror shows before much is fetched.
	err := f.origin.gather(ctx, e.name, status, []officialFile{
		{name: "train-labels-idx1-ubyte", pin: f.trainLabels, decode: into(labels[:train], train)},
		{name: "t10k-labels-idx1-ubyte", pin: f.testLabels, decode: into(labels[train:], test)},
		{name: "t10k-images-idx3-ubyte", pin: f.testImages, decode: into(testPixels, test, side, side)},
		{name: "train-images-idx3-ubyte", pin: f.trainImages, decode: into(trainPixels, train, side, side)},
	})
	if err != nil {
		return nil, err
	}
	set := &data.Set{
		Schema: data.Schema{
			Image: e.image, Target: f.target, Classes: f.classes,
		},
		Pixels: pixels,
		Labels: make([]int32, e.rows),
	}
	for i, label := range labels {
		set.Labels[i] = int32(label)
	}
	return set, nil
}
