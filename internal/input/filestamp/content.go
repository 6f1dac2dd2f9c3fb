// Package filestamp tells whether a user's file has changed, and remembers what was learned of it until then.
package filestamp

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/internal/input/table"
)

// settled is how long a file must have lain unchanged before its times are trusted: some file systems count
// in two seconds.
const settled = 3 * time.Second

// Stamp is what the file system says of a file, or of those that are read in a folder.
type Stamp struct {
	Size int64
	ID   string // changes with any of their names, sizes or times

	path    string
	files   []string // under a folder
	trusted bool     // the content cannot change unless ID does
}

// Of reads no content.
func Of(path string) (Stamp, error) {
	s := Stamp{path: path, files: []string{""}, trusted: true}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		s.files, err = table.Files(path)
		s.files = slices.DeleteFunc(s.files, func(name string) bool { return !table.IsData(name) })
	} else if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file, and must be read more than once; save it to one")
	}
	h := sha256.New()
	for i := 0; i < len(s.files) && err == nil; i++ {
		name := filepath.Join(path, s.files[i])
		info, err = os.Stat(name)
		if err == nil {
			inode, changed := inodeOf(name)
			s.Size, s.trusted = s.Size+info.Size(), s.trusted && !changed.IsZero() && time.Since(changed) > settled
			// a hash never fails
			_, _ = fmt.Fprintln(h, name, info.Size(), info.ModTime().UnixNano(), inode, changed.UnixNano())
		}
	}
	s.ID = hex.EncodeToString(h.Sum(nil))
	return s, err
}

// Content returns the digest of the bytes. That of a large file is remembered for as long as its stamp holds.
func (s Stamp) Content() (digest string, err error) {
	key := "content " + s.ID
	if s.trusted && Recall(key, &digest) {
		return digest, nil
	}
	h := sha256.New()
	for _, name := range s.files {
		file, err := os.Open(filepath.Join(s.path, name))
		if err != nil {
			return "", err
		}
		n, err := io.Copy(h, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return "", err
		}
		_, _ = fmt.Fprintln(h, name, n) // a hash never fails
	}
	digest = hex.EncodeToString(h.Sum(nil))
	if now, err := Of(s.path); s.trusted && err == nil && now.ID == s.ID {
		Remember(key, digest, s.Size)
	}
	return digest, nil
}
