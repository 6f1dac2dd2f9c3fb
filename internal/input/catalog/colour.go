package catalog

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/ingest"
)

const cifarCredit = "Alex Krizhevsky, Vinod Nair and Geoffrey Hinton (2009), University of Toronto"

// colourImage is the shape of all these sets' images.
var colourImage = data.Shape{Height: 32, Width: 32, Channels: 3}

var cifarMirrors = []string{"https://www.cs.toronto.edu/~kriz/", "https://cave.cs.toronto.edu/kriz/"}

var cifar10 = Entry{
	name: CIFAR10, credit: cifarCredit, rows: 60000, official: 10000, classes: 10,
	digest: "1948d1c8b2650d8bd4218cf38e6e075096fd811ff5939ca5cc01b4e30030c314",
	image:  colourImage,
	format: &asPublished{
		origin: origin{folder: "cifar10", mirrors: cifarMirrors}, target: "class",
		files: []officialFile{
			whole("cifar-10-binary.tar.gz", 170052171,
				"c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"),
		},
	},
}

var cifar100Archive = whole("cifar-100-binary.tar.gz", 168513733,
	"58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec")

var cifar100 = Entry{
	name: CIFAR100, credit: cifarCredit, rows: 60000, official: 10000, classes: 100, inputs: cifar100Archive.packed,
	digest: "20043806c751b7a7f486d28c7a3105caa44f88782bc00fc06049054894ce1afc",
	image:  colourImage,
	format: &asPublished{
		origin: origin{folder: "cifar100", mirrors: cifarMirrors}, target: "fine",
		files: []officialFile{cifar100Archive},
	},
}

var coarse = Entry{
	name: CIFAR100Coarse, credit: cifarCredit, rows: 60000, official: 10000, classes: 20, inputs: cifar100Archive.packed,
	digest: "407e2a9021221a89fdbca824ed37bbcbc64234ba35be02d54e9dc5e8d1e7b975",
	image:  colourImage,
	format: &asPublished{
		origin: origin{folder: "cifar100", mirrors: cifarMirrors}, target: "coarse",
		files: []officialFile{cifar100Archive},
	},
}

var svhn = Entry{
	name: SVHN, rows: 73257 + 26032, official: 26032, classes: 10,
	credit: "Yuval Netzer, Tao Wang, Adam Coates, Alessandro Bissacco, Bo Wu and Andrew Y. Ng (2011); " +
		"for non-commercial use",
	digest: "2f715a0f5ce1f66701dc61915176ac0352b60d8072aa17903c64151fc845fbbb",
	image:  colourImage,
	format: &asPublished{
		origin: origin{folder: "svhn", mirrors: []string{"http://ufldl.stanford.edu/housenumbers/"}}, target: "digit",
		files: []officialFile{
			whole("train_32x32.mat", 182040794, "435e94d69a87fde4fd4d7f3dd208dfc32cb6ae8af2240d066de1df7508d083b8"),
			whole("test_32x32.mat", 64275384, "cdce80dfb2a2c4c6160906d0bd7c68ec5a99d7ca4831afa54f09182025b6a75b"),
		},
	},
}

// whole returns a file that must be the very bytes that were published.
func whole(name string, size int64, sum string) officialFile {
	return officialFile{name: name, pin: pin{size: size, packed: sum}, decode: func(r io.Reader) error {
		_, err := io.Copy(io.Discard, io.LimitReader(r, size+1))
		return err
	}}
}

// asPublished is a set whose files are checked byte for byte, and then read as a user's file is: one, or training
// and test rows. Its digest is the SHA-256 of their sums and its target, one a line.
type asPublished struct {
	origin origin
	files  []officialFile
	target string
}

func (f *asPublished) read(ctx context.Context, e *Entry, status func(string)) (*data.Set, error) {
	file, files := data.File{Target: f.target}, slices.Clone(f.files)
	for i := range files {
		files[i].foundAt = []*string{&file.Path, &file.TestPath}[i]
	}
	if err := f.origin.gather(ctx, e.name, status, files); err != nil {
		return nil, err
	}
	status("unpacking " + e.name)
	set, _, err := ingest.Read(ctx, file)
	if err != nil {
		return nil, err
	}
	first := slices.Index(set.Parts, data.Testing)
	if len(set.Labelled()) != e.rows || first != e.rows-e.official ||
		set.Count(data.Testing) != e.official || len(set.Classes) != e.classes {
		return nil, fmt.Errorf("%s gives %d images of %d classes, with test rows from %d on, "+
			"which is not the official set", file.Path, len(set.Labels), len(set.Classes), first)
	}
	return &data.Set{Schema: set.Schema, Pixels: set.Pixels, Labels: set.Labels}, nil
}
