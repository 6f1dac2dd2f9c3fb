package data

import (
	"crypto/sha256"
	"encoding/hex"
)

// TiesDigest returns the digest of the set's identifiers, which bear on its split. It is empty if there are none.
func (s *Set) TiesDigest() string {
	if len(s.Identifiers) == 0 {
		return ""
	}
	h := sha256.New()
	for _, id := range s.Identifiers {
		hashValues(h, id.Keys)
	}
	return hex.EncodeToString(h.Sum(nil))
}
