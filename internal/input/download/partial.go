package download

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A partial file that nobody has written to for this long was left by a killed process.
const abandonedAfter = time.Hour

// partial is a download under way. It lies beside its destination, under a name
// of its own, so that processes never share one and publishing is a rename.
type partial struct {
	file    *os.File
	path    string // the destination
	size    int64
	sum     hash.Hash
	whole   bool  // it has all arrived, and is right
	resumed bool  // the last response went on from the bytes that were there
	err     error // of the last write
}

const (
	partialMark = ".partial-"
	keptMark    = partialMark + "kept" // what a download that failed or was cancelled leaves
)

// newPartial starts from a copy of the longest part of the file that an earlier download has left.
func newPartial(path string, size int64) (*partial, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	earlier := partials(path)
	// os.CreateTemp would ignore the umask and hide the file from others who share the folder.
	file, err := os.OpenFile(path+partialMark+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	p := &partial{file: file, path: path, sum: sha256.New()}
	// What follows only saves time and space, so its failures do not matter.
	for i, info := range earlier {
		name := filepath.Join(filepath.Dir(path), info.Name())
		if i == 0 {
			p.copyFrom(name, size-1)
		}
		if time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(name)
		}
	}
	return p, nil
}

// partials lists the parts that lie beside a destination, the longest first.
func partials(path string) (found []fs.FileInfo) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, e := range entries {
		info, err := e.Info()
		if err == nil && info.Mode().IsRegular() && strings.HasPrefix(e.Name(), filepath.Base(path)+partialMark) {
			found = append(found, info)
		}
	}
	slices.SortFunc(found, func(a, b fs.FileInfo) int { return cmp.Compare(b.Size(), a.Size()) })
	return found
}

func (p *partial) copyFrom(name string, most int64) {
	if earlier, err := os.Open(name); err == nil {
		_, _ = io.CopyN(p, earlier, most)
		_ = earlier.Close()
	}
}

func (p *partial) Write(b []byte) (n int, err error) {
	n, p.err = p.file.Write(b)
	p.size += int64(n)
	p.sum.Write(b[:n])
	return n, p.err
}

// rewind throws away what has arrived.
func (p *partial) rewind() {
	p.size = 0
	p.sum.Reset()
	p.err = os.Truncate(p.file.Name(), 0)
}

// publish replaces what is at the destination, which is a damaged copy or
// another process's copy of the same bytes.
func (p *partial) publish(f File) error {
	p.whole = true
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

// keep leaves the start of the file for a later download, unless the disk has failed or nothing is lacking.
func (p *partial) keep() {
	_ = p.file.Close()
	_ = os.Remove(p.path + keptMark)
	if p.size == 0 || p.err != nil || p.whole || os.Rename(p.file.Name(), p.path+keptMark) != nil {
		_ = os.Remove(p.file.Name())
	}
}
