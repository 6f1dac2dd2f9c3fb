package safetensors

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func encode(t testing.TB, metadata map[string]string, tensors map[string]Tensor) []byte {
	var file bytes.Buffer
	if err := Write(&file, metadata, tensors); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func decode(file []byte) (*Header, map[string]Tensor, error) {
	r := bytes.NewReader(file)
	h, err := ReadHeader(r, r.Size())
	if err != nil {
		return nil, nil, err
	}
	tensors, err := h.ReadAll(r)
	if (h.Verify(r) == nil) != (err == nil) {
		panic("Verify and ReadAll disagree")
	}
	return h, tensors, err
}

func sample(t testing.TB) []byte {
	return encode(t, map[string]string{"note": "γ = 1"}, map[string]Tensor{
		"a": {Rows: 1, Cols: 2, Floats: []float32{1, -2}},
		"b": {Rows: 2, Cols: 1, Ints: []int32{3, -1}},
	})
}

func TestLayoutIsTheFormats(t *testing.T) {
	file := sample(t)
	length := binary.LittleEndian.Uint64(file)
	header, values := file[8:8+length], file[8+length:]
	if want := `"b":{"dtype":"I32","shape":[2,1],"data_offsets":[8,16]}`; length%8 != 0 || !bytes.Contains(header, []byte(want)) {
		t.Errorf("the header of %d bytes is %s", length, header)
	}
	if want := "\x00\x00\x80\x3f\x00\x00\x00\xc0\x03\x00\x00\x00\xff\xff\xff\xff"; string(values) != want {
		t.Errorf("the values are %x, want %x", values, want)
	}
}

func TestRoundTrip(t *testing.T) {
	tensor := rapid.Custom(func(t *rapid.T) Tensor {
		x := Tensor{Rows: rapid.IntRange(0, 5).Draw(t, "rows"), Cols: rapid.SampledFrom([]int{0, 1, 7, 8193}).Draw(t, "cols")}
		ints, first := rapid.Bool().Draw(t, "ints"), rapid.Uint32().Draw(t, "first")
		x.Floats = []float32{}
		if ints {
			x.Floats, x.Ints = nil, []int32{}
		}
		for i := range uint32(x.Rows * x.Cols) {
			if bits := first + i*0x9E3779B9; ints {
				x.Ints = append(x.Ints, int32(bits))
			} else {
				x.Floats = append(x.Floats, math.Float32frombits(bits|1<<22)) // NaNs among them, all quiet
			}
		}
		return x
	})
	sameBits := func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }
	for seed := range 40 {
		tensors, note := rapid.MapOfN(rapid.String(), tensor, 0, 4).Example(seed), rapid.String().Example(seed)
		file := encode(t, map[string]string{"note": note}, tensors)
		h, got, err := decode(file)
		if err != nil || h.Metadata["note"] != note || len(got) != len(tensors) {
			t.Fatalf("seed %d: got %v, %v", seed, h, err)
		}
		for name, want := range tensors {
			shape, _ := h.Shape(name)
			if shape != (Shape{want.Rows, want.Cols, want.Ints != nil}) || !slices.Equal(got[name].Ints, want.Ints) ||
				!slices.EqualFunc(got[name].Floats, want.Floats, sameBits) {
				t.Errorf("seed %d: %q came back changed", seed, name)
			}
		}
		if !bytes.Equal(encode(t, map[string]string{"note": note}, got), file) {
			t.Errorf("seed %d: equal tensors gave other bytes", seed)
		}
	}
}

func TestEveryOtherLengthIsNoticed(t *testing.T) {
	file := sample(t)
	longer := append(slices.Clone(file), 0, 0, 0, 0)
	for n := range len(longer) + 1 {
		if _, _, err := decode(longer[:n]); errors.Is(err, ErrDamaged) == (n == len(file)) {
			t.Errorf("%d bytes of %d: %v", n, len(file), err)
		}
	}
}

func TestEveryBitFlipIsNoticed(t *testing.T) {
	file := sample(t)
	var missed []string
	for bit := range 8 * len(file) {
		at, flipped := bit/8, slices.Clone(file)
		flipped[at] ^= 1 << (bit % 8)
		if _, _, err := decode(flipped); !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrForeign) {
			missed = append(missed, string(flipped[max(0, at-4):min(len(file), at+5)]))
		}
	}
	if len(missed) > 0 {
		t.Errorf("%d flips passed: %q", len(missed), missed)
	}
}

func TestForeignFile(t *testing.T) {
	const header = `{"a":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}`
	file := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+"1234"...)
	if _, _, err := decode(file); !errors.Is(err, ErrForeign) {
		t.Errorf("got %v", err)
	}
}

// FuzzRead wants no panic, and whatever is accepted to survive being written again.
func FuzzRead(f *testing.F) {
	f.Add(sample(f))
	f.Add(encode(f, nil, nil))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\x7f{}"))
	f.Fuzz(func(t *testing.T, file []byte) {
		h, tensors, err := decode(file)
		if err != nil {
			if !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrForeign) {
				t.Fatalf("an error of neither kind: %v", err)
			}
			return
		}
		if again, _, err := decode(encode(t, nil, tensors)); err != nil || !reflect.DeepEqual(again.checksums, h.checksums) {
			t.Fatalf("written again: %v, %v", again, err)
		}
	})
}
