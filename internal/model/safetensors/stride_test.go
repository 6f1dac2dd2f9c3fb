package safetensors

import (
	"bytes"
	"testing"
)

func TestGapsBetweenRowsAreNotWritten(t *testing.T) {
	const rows, cols, stride = 300, 70, 80 // more than one piece
	plain := Tensor{Rows: rows, Cols: cols}
	spaced := Tensor{Rows: rows, Cols: cols, Stride: stride}
	for at := range (rows-1)*stride + cols {
		spaced.Floats = append(spaced.Floats, float32(at))
		if at%stride < cols {
			plain.Floats = append(plain.Floats, float32(at))
		}
	}
	if !bytes.Equal(encode(t, nil, map[string]Tensor{"a": spaced}), encode(t, nil, map[string]Tensor{"a": plain})) {
		t.Error("the files differ")
	}
}
