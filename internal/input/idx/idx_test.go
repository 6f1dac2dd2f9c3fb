package idx

import (
	"bytes"
	"strings"
	"testing"
	"testing/iotest"
)

const twoByThree = "\x00\x00\x08\x02" + "\x00\x00\x00\x02" + "\x00\x00\x00\x03" + "abcdef"

func TestRead(t *testing.T) {
	dst := make([]byte, 6)
	if err := Read(iotest.OneByteReader(strings.NewReader(twoByThree)), dst, 2, 3); err != nil || string(dst) != "abcdef" {
		t.Fatalf("got %q, %v", dst, err)
	}
}

func TestReadRefuses(t *testing.T) {
	for _, c := range []struct{ name, file, want string }{
		{"empty", "", "too short for an IDX header"},
		{"half a header", twoByThree[:9], "too short for an IDX header"},
		{"web page", "<html>Not found</html>", `starts with "<htm"`},
		{"floats", "\x00\x00\x0d" + twoByThree[3:], "type 0x0d"},
		{"flat", "\x00\x00\x08\x01\x00\x00\x00\x06abcdef", "[6], not [2 3]"},
		{"huge", "\x00\x00\x08\x02\xff\xff\xff\xff\xff\xff\xff\xffabcdef", "[4294967295 4294967295], not [2 3]"},
		{"short", twoByThree[:16], "after 4 of its 6 values"},
		{"long", twoByThree + "g", "goes on"},
	} {
		err := Read(strings.NewReader(c.file), make([]byte, 6), 2, 3)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

// There is one way to write given values in given dimensions, so nothing else may be accepted.
func FuzzRead(f *testing.F) {
	f.Add([]byte(twoByThree))
	f.Add([]byte("\x00\x00\x08\xff"))
	f.Fuzz(func(t *testing.T, file []byte) {
		dst := make([]byte, 6)
		if Read(bytes.NewReader(file), dst, 2, 3) == nil && string(file) != twoByThree[:12]+string(dst) {
			t.Errorf("accepted %q as %q", file, dst)
		}
	})
}
