package data

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// BenchmarkSplit splits a file of 50 columns by position, as a built-in set is, and by content.
func BenchmarkSplit(b *testing.B) {
	const rows, columns = 500_000, 50
	r := rand.New(rand.NewPCG(1, 1))
	s := &Set{Schema: Schema{Columns: make([]Column, columns), Classes: []string{"a", "b"}}, Decisions: []Decision{}}
	for range rows {
		s.Labels = append(s.Labels, r.Int32N(2))
		for range columns {
			s.Values = append(s.Values, r.Float32())
		}
	}
	for _, byContent := range []bool{false, true} {
		b.Run(fmt.Sprint("by content: ", byContent), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := s.Split(Spec{Test: DefaultTest, Validation: DefaultValidation, ByContent: byContent}, 0); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
