package table

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
)

const headSize = 64 << 10

// input is a file that can be read more than once. Formats measure it first and
// then fill memory of the right size, which is faster than growing that memory.
type input struct {
	Options
	ctx context.Context

	raw     func() (io.ReadCloser, error) // nil for a folder
	files   []string                      // in a folder
	size    int64
	gzipped bool
	head    []byte // the first bytes, unpacked
	zipped  *zip.Reader

	workbook *workbook // if this is the text of one of its sheets

	marks       map[string]bool // Options.Missing
	numberMarks []float64
}

func newInput(ctx context.Context, o Options) (*input, error) {
	in := &input{Options: o, ctx: ctx}
	for _, mark := range o.Missing {
		if in.marks == nil {
			in.marks = map[string]bool{}
		}
		in.marks[mark] = true
		if x, err := strconv.ParseFloat(mark, 64); err == nil {
			in.numberMarks = append(in.numberMarks, x)
		}
	}
	switch {
	case o.Decimal != "" && o.Decimal != "." && o.Decimal != ",":
		return nil, fmt.Errorf(`File.Decimal is %q; use "." or ",", or leave it out`, o.Decimal)
	case o.Header < -1 || o.Skip < 0:
		return nil, errors.New("File.Header is a line's number from 1, or -1 for none, and File.Skip a number of lines")
	case o.Height < 0 || o.Width < 0 || (o.Height == 0) != (o.Width == 0) || max(o.Height, o.Width) > maxSide:
		return nil, fmt.Errorf("File.Height and Width are %d and %d; give both, from 1 to %d, or neither",
			o.Height, o.Width, maxSide)
	}
	return in, nil
}

func openInput(ctx context.Context, o Options) (*input, error) {
	in, err := newInput(ctx, o)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(o.Path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		in.files, err = Files(o.Path)
		return in, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file, and must be read more than once; save it to one")
	}
	return in, in.attach(func() (io.ReadCloser, error) { return os.Open(o.Path) }, info.Size())
}

func (in *input) attachBytes(content []byte) error {
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	return in.attach(open, int64(len(content)))
}

func (in *input) attach(raw func() (io.ReadCloser, error), size int64) error {
	in.raw, in.size, in.gzipped = raw, size, false
	readHead := func(r io.Reader) (err error) {
		in.head, err = io.ReadAll(io.LimitReader(r, headSize))
		return err
	}
	if err := in.with(readHead); err != nil {
		return err
	}
	in.gzipped = in.starts("\x1f\x8b")
	if in.gzipped {
		return in.with(readHead)
	}
	return nil
}

func (in *input) starts(magic string) bool { return bytes.HasPrefix(in.head, []byte(magic)) }

// with reads the content, unpacked, from its start.
func (in *input) with(read func(io.Reader) error) error {
	file, err := in.raw()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	packed := &meter{ctx: in.ctx, r: file}
	if !in.gzipped {
		return read(packed)
	}
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return fmt.Errorf("its gzip header is damaged: %w", err)
	}
	return read(&meter{ctx: in.ctx, r: unpacked, packed: packed})
}

// length returns the size of the unpacked content, having checked all of it.
func (in *input) length() (n int64, err error) {
	if !in.gzipped {
		return in.size, nil
	}
	err = in.with(func(r io.Reader) error {
		n, err = io.Copy(io.Discard, r)
		return err
	})
	return n, err
}

// meter counts what is read, and stops when its context ends or it outgrows the packed bytes.
type meter struct {
	ctx    context.Context
	r      io.Reader
	n      int64
	packed *meter
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	if m.packed != nil && overgrown(m.packed.n, m.n) {
		return 0, errBomb
	}
	n, err := m.r.Read(p)
	m.n += int64(n)
	if m.packed != nil && err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("its gzip data is damaged or cut short (%w); copy it again", err)
	}
	return n, err
}

const zipMagic = "PK\x03\x04"

// archive opens the content as a zip file. Package zip holds each member to its stated size.
func (in *input) archive() (*zip.Reader, error) {
	if in.zipped != nil {
		return in.zipped, nil
	}
	size, err := in.length()
	if err != nil {
		return nil, err
	}
	content := make([]byte, size)
	if err := in.with(func(r io.Reader) error { return readFull(r, content) }); err != nil {
		return nil, err
	}
	z, err := zip.NewReader(bytes.NewReader(content), size)
	if err != nil {
		return nil, fmt.Errorf("it is a damaged zip archive, or cut short (%w); copy it again", err)
	}
	var total int64
	for _, f := range z.File {
		total += int64(min(f.UncompressedSize64, 1<<50))
		if overgrown(in.size, total) {
			return nil, errBomb
		}
	}
	in.zipped = z
	return z, nil
}

func readFull(r io.Reader, dst []byte) error {
	_, err := io.ReadFull(r, dst)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is cut short; copy it again")
	}
	return err
}
