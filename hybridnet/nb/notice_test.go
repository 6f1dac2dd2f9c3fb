//go:build unix

package nb

import (
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/hybridnet"
)

func init() {
	cells["save"] = func() {
		Show(Fit(small(1)).Save("plain.safetensors"))
		Show(Fit(small(1).Then(hybridnet.Nystrom{Landmarks: 5})).Save("rows.safetensors"))
	}
}

func TestSavingTrainingRowsIsShown(t *testing.T) {
	text := runCell(t, t.TempDir(), "save").text()
	if !strings.Contains(text, "Saved rows.safetensors. The model holds training rows") || strings.Contains(text, "Saved plain") {
		t.Errorf("the cell shows:\n%s", text)
	}
}
