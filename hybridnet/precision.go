package hybridnet

import (
	"fmt"
)

// Precision is what the factors of a training step's large products may be rounded
// to, for speed. The zero Precision is float32. Weights, sums, kernels' distances,
// validation and prediction are float32 in all.
type Precision string

// The lower precisions. They need a GPU of the Ampere generation or later, or for BF16 a
// processor with AVX-512's bf16 instructions; any other device computes in float32, and the model has a note
// that says so.
const (
	TF32 Precision = "tf32" // 11 significant bits
	BF16 Precision = "bf16" // 8
)

func (r *Run) resolvePrecision() error {
	if r.Precision != "" && r.Precision != TF32 && r.Precision != BF16 {
		return fmt.Errorf("Run.Precision is %q; use hybridnet.TF32 or BF16, or leave it out for float32", r.Precision)
	}
	return nil
}
