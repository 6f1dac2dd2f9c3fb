package safetensors

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
)

// Source returns the named tensor, which must not be changed.
type Source func(name string) (Tensor, error)

// Within returns the tensors whose names begin with prefix, by the rest of their names. A nil Source stays nil.
func (s Source) Within(prefix string) Source {
	if s == nil {
		return nil
	}
	return func(name string) (Tensor, error) { return s(prefix + name) }
}

// Map holds tensors in memory, by name.
type Map map[string]Tensor

// Get is the Source of m's tensors.
func (m Map) Get(name string) (Tensor, error) {
	t, ok := m[name]
	if !ok {
		return t, fmt.Errorf("%w: it has no %s", ErrDamaged, name)
	}
	return t, nil
}

// Digest returns a hash of the tensors' names, shapes and values.
func (m Map) Digest() string {
	h := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(m)) {
		_, _ = fmt.Fprintln(h, name, m[name].Rows, m[name].Cols) // a hash never fails
		_, _ = m[name].WriteTo(h)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}
