package download

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A partial file that nobody has written to for this long was left by a killed process.
const abandonedAfter = time.Hour

// partial is a download under way. It lies beside its destination, under a name
// of its own, so that processes never share one and publishing is a rename.
type partial struct {
	file *os.File
	path string // the destination
	err  error  // of the last write
}

func newPartial(path string) (*partial, error) {
	dir, prefix := filepath.Dir(path), filepath.Base(path)+".partial-"
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	removeAbandoned(dir, prefix)
	// os.CreateTemp would ignore the umask and hide the file from others who share the folder.
	file, err := os.OpenFile(filepath.Join(dir, prefix+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &partial{file: file, path: path}, nil
}

// removeAbandoned only saves space, so its failures do not matter.
func removeAbandoned(dir, prefix string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), prefix) {
			continue
		}
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}

func (p *partial) Write(b []byte) (n int, err error) {
	n, p.err = p.file.Write(b)
	return n, p.err
}

func (p *partial) rewind() error {
	_, err := p.file.Seek(0, io.SeekStart)
	return errors.Join(err, p.file.Truncate(0))
}

// publish replaces what is at the destination, which is a damaged copy or
// another process's copy of the same bytes.
func (p *partial) publish(f File) error {
	if err := errors.Join(p.file.Sync(), p.file.Close()); err != nil {
		return err
	}
	err := os.Rename(p.file.Name(), p.path)
	if err != nil && holds(p.path, f) {
		return nil // Windows will not replace a file that the faster process is reading
	}
	return err
}

func holds(path string, f File) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, io.LimitReader(file, f.Size+1))
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == f.SHA256
}

// discard removes the file unless it was published.
func (p *partial) discard() {
	_ = p.file.Close()
	_ = os.Remove(p.file.Name())
}
