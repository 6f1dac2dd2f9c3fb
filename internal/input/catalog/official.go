package catalog

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
)

// pin identifies an official file. Copies are often unpacked or packed again,
// so they are judged by their decoded content; only a download must be the same bytes.
type pin struct {
	size    int64  // of the published, gzipped file
	packed  string // its SHA-256
	decoded string // the SHA-256 of what it unpacks to; empty if only the published bytes will do
}

// officialFile is one file of a benchmark set.
type officialFile struct {
	name string // without ".gz", if it may be unpacked
	pin

	// decode reads the unpacked content to its end. It may be called again after
	// a wrong copy, and then overwrites all that it stored.
	decode func(io.Reader) error

	foundAt *string // if not nil, receives the path of the true copy
}

// published returns the name that it is downloaded under.
func (f officialFile) published() string {
	if f.decoded == "" {
		return f.name
	}
	return f.name + ".gz"
}

// readCopy decodes the file at path, and fails unless it is a copy of f.
func (f officialFile) readCopy(ctx context.Context, path string) error {
	// Opening a named pipe would block beyond the reach of ctx.
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var content io.Reader = cancellable{ctx, file}
	if f.decoded != "" {
		content, err = unpack(content)
		if err != nil {
			return err
		}
	}
	sum := sha256.New()
	if err := f.decode(io.TeeReader(content, sum)); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != cmp.Or(f.decoded, f.packed) {
		return errors.New("its content is not the official file's: it is another set's, or was changed")
	}
	if f.foundAt != nil {
		*f.foundAt = path
	}
	return nil
}

// unpack goes by the content, since browsers unpack a download and keep its name.
func unpack(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 1<<16)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" {
		return buffered, nil
	}
	unpacked, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, fmt.Errorf("its gzip header is damaged: %w", err)
	}
	return unpacked, nil
}

// cancellable is a reader that stops with its context.
type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
