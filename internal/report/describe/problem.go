package describe

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// SameProblem reports whether the scores of two runs can be compared. They can if the runs have the same data,
// however it is split or scaled, or other inputs for the same targets. Two made-up sets may have
// the same labels by chance, so for classes the sources must have one name too.
// A run whose data is not valid has no scores, and goes with any.
func SameProblem(a, b hybridnet.Run) bool {
	first, errA := sources.SpecOf(a.Data)
	second, errB := sources.SpecOf(b.Data)
	switch {
	case errA != nil || errB != nil || first.Digest == second.Digest:
		return true
	case first.Rows != second.Rows || first.Name != second.Name && !first.Regression:
		return false
	}
	return digestsOf(first).targets == digestsOf(second).targets
}

// digests are those of a source's labels or targets, and of its rows' weights.
type digests struct{ targets, weights string }

// knownDigests is what digestsOf has found, by the digest of the data.
var knownDigests sync.Map

// digestsOf gives, for a source that cannot be read, the digest of all its data.
func digestsOf(spec data.Spec) digests {
	if found, known := knownDigests.Load(spec.Digest); known {
		return found.(digests)
	}
	set, err := sources.Open(context.Background(), spec, nil)
	if err != nil {
		return digests{spec.Digest, spec.Digest}
	}
	found := digests{digest(set.Labels, set.Y), digest(set.Weights)}
	knownDigests.Store(spec.Digest, found)
	return found
}

func digest(slices ...any) string {
	h := sha256.New()
	for _, numbers := range slices {
		_ = binary.Write(h, binary.LittleEndian, numbers) // a hash never fails
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}
