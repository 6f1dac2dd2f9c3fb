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
	return targetsOf(first) == targetsOf(second)
}

// targetDigests is what targetsOf has found, by the digest of the data.
var targetDigests sync.Map

// targetsOf returns the digest of a source's labels or targets. For one that cannot be read it is that of all its data.
func targetsOf(spec data.Spec) string {
	if digest, known := targetDigests.Load(spec.Digest); known {
		return digest.(string)
	}
	set, err := sources.Open(context.Background(), spec, nil)
	if err != nil {
		return spec.Digest
	}
	h := sha256.New()
	_ = binary.Write(h, binary.LittleEndian, set.Labels) // a hash never fails
	_ = binary.Write(h, binary.LittleEndian, set.Y)
	digest := fmt.Sprintf("%x", h.Sum(nil))
	targetDigests.Store(spec.Digest, digest)
	return digest
}
