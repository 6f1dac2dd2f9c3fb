package model

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// SplitAfter returns src in canonical form, split and scaled as the earlier stages had it.
func SplitAfter(earlier []datasets.Source, src datasets.Source) (datasets.Source, error) {
	spec, err := sources.SpecOf(src)
	if err != nil {
		return nil, err
	}
	for i, stage := range earlier {
		used, err := sources.SpecOf(stage)
		if err != nil {
			return nil, err
		}
		if i == 0 && rescales(spec, used) {
			return nil, fmt.Errorf("the net's inputs are scaled as those of %v were, so %v cannot have its own "+
				"Scaling; leave that out", stage, src)
		}
		// CIFAR-100's test images are the same under either labels
		official := spec.Rows == 0 && spec.Test == 0 && used.Test == 0
		same := sameRows(spec, used)
		if !same && used.Digest != spec.Digest && spec.Inputs != "" && used.Inputs == spec.Inputs && !official {
			return nil, fmt.Errorf("%v has the rows that stage %d was trained on, with other labels or names, "+
				"so its split would score rows that the net learned from; "+
				"give the very same source, or other rows", src, i+1)
		}
		if !same {
			continue
		}
		// each stage has its own
		used.PerClass, used.SubsetSeed, used.Classes = spec.PerClass, spec.SubsetSeed, spec.Classes
		spec.Scaling, spec.PerClass, spec.SubsetSeed = data.Robust, 0, 0
		if !isBare(spec) && !spec.SameSplit(used) {
			return nil, fmt.Errorf("stage %d was trained on %v, so %v would score rows that it learned from; "+
				"use the same split for both", i+1, stage, src)
		}
		// A stage from a model file has no rows, and its File may have moved.
		used.Held, used.File = cmp.Or(spec.Held, used.Held), cmp.Or(spec.File, used.File)
		spec = used
		break
	}
	canonical, err := sources.FromSpec(spec)
	if err != nil {
		return nil, err
	}
	return canonical, nil
}

// sameRows reports whether a spec names the rows that a stage used. The first release knew no ties, and
// read some files otherwise, so the file of one of its stages is also known by its bytes and settings.
func sameRows(spec, used data.Spec) bool {
	if used.ByContent {
		return spec.Source() == used.Source()
	}
	if spec.Digest == used.Digest {
		return true
	}
	nowhere := func(string) string { return "given" }
	a, b := spec.Moved(nowhere).File, used.Moved(nowhere).File
	return a != nil && b != nil && a.Content == b.Content && reflect.DeepEqual(a.File, b.File)
}

// isBare reports whether a spec has only the default settings.
func isBare(spec data.Spec) bool {
	canonical, _ := sources.FromSpec(spec) // it came from SpecOf
	_, split := canonical.(datasets.Split)
	return !split
}
