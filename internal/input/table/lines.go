package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const utf8Mark = "\xef\xbb\xbf"

// decode returns a cell as a string, with its accents composed. What is not UTF-8 is taken for Windows-1252,
// which covers Latin-1.
func decode(cell []byte) string {
	if !utf8.Valid(cell) {
		cell, _ = charmap.Windows1252.NewDecoder().Bytes(cell) // every byte has a meaning
	}
	return strings.TrimFunc(norm.NFC.String(string(cell)),
		func(c rune) bool { return unicode.IsSpace(c) || c == 0 || c == '\u200b' || c == '\ufeff' })
}

// encoding returns nil for text that is read as it is.
func (in *input) encoding() (encoding.Encoding, error) {
	switch {
	case in.Encoding != "":
		e, err := htmlindex.Get(in.Encoding)
		if err != nil {
			return nil,
				fmt.Errorf(`File.Encoding is %q; use a name that browsers know, `+
					`such as "utf-16le", "windows-1251" or "shift_jis"`, in.Encoding)
		}
		return e, nil
	case in.starts("\xff\xfe") || in.starts("\xfe\xff"):
		return utf.UTF16(utf.LittleEndian, utf.UseBOM), nil
	case len(in.head) > 3 && in.head[0] != 0 && in.head[1] == 0 && in.head[2] != 0 && in.head[3] == 0:
		return utf.UTF16(utf.LittleEndian, utf.IgnoreBOM), nil
	}
	return nil, nil
}

// withText reads the content as UTF-8.
func (in *input) withText(read func(io.Reader) error) error {
	e, err := in.encoding()
	if err != nil {
		return err
	}
	return in.with(func(r io.Reader) error {
		if e != nil {
			r = transform.NewReader(r, utf.BOMOverride(e.NewDecoder()))
		}
		return read(r)
	})
}

// textHead returns the first bytes as UTF-8.
func (in *input) textHead() []byte {
	head := in.head
	if e, _ := in.encoding(); e != nil { // reading reports the error
		head, _, _ = transform.Bytes(utf.BOMOverride(e.NewDecoder()), head)
	}
	return bytes.TrimPrefix(head, []byte(utf8Mark))
}

// newline returns the byte that ends lines: CR on old Macs, and else LF.
func (in *input) newline() byte {
	if head := in.textHead(); bytes.Count(head, []byte("\r")) > 2*bytes.Count(head, []byte("\n")) {
		return '\r'
	}
	return '\n'
}

// measure counts the lines and the bytes of the text, and takes no memory.
func (in *input) measure() (lines, size int64, err error) {
	newline, buffer := []byte{in.newline()}, make([]byte, headSize)
	err = in.withText(func(r io.Reader) error {
		for run := 0; ; {
			n, err := r.Read(buffer)
			count := bytes.Count(buffer[:n], newline)
			run += n
			if count > 0 {
				run = 0
			}
			lines, size = lines+int64(count), size+int64(n)
			switch {
			case run > maxLine:
				return longLine(int(lines) + 1)
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			}
		}
	})
	return lines + 1, size, err
}

func longLine(number int) error {
	return fmt.Errorf("line %d is longer than the limit of %d MiB", number, maxLine>>20)
}

// lines reads text line by line.
type lines struct {
	scanner *bufio.Scanner
	number  int    // from 1
	text    []byte // without its end; good until the next line
	held    bool   // the current line is the next one too
}

func newLines(r io.Reader, newline byte) *lines {
	s := bufio.NewScanner(r)
	s.Buffer(make([]byte, headSize), maxLine)
	s.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, newline); i >= 0 {
			return i + 1, data[:i], nil
		} else if atEnd && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return &lines{scanner: s}
}

// withLines reads the lines from the first. A failure to read them comes before read's own error.
func (in *input) withLines(read func(*lines) error) error {
	return in.withText(func(r io.Reader) error {
		l := newLines(r, in.newline())
		err := read(l)
		if failure := l.scanner.Err(); errors.Is(failure, bufio.ErrTooLong) {
			return longLine(l.number + 1)
		} else if failure != nil {
			return failure
		}
		return err
	})
}

func (l *lines) next() bool {
	if l.held {
		l.held = false
		return true
	}
	if !l.scanner.Scan() {
		return false
	}
	// A byte-order mark also comes in the middle of files that were joined, and DOS ended a file with ^Z.
	l.text = bytes.Trim(bytes.TrimPrefix(l.scanner.Bytes(), []byte(utf8Mark)), "\r\n\x1a")
	l.number++
	return true
}

// headLines calls visit for the first lines that are not blank, trimmed, until it returns false.
func (in *input) headLines(visit func(line string) bool) {
	for l := newLines(bytes.NewReader(in.textHead()), in.newline()); l.next(); {
		if line := decode(l.text); line != "" && !visit(line) {
			return
		}
	}
}
