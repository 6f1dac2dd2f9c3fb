package hybridnet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

// bytesToFit returns all that is allocated in fitting a small net to a table with one category.
func bytesToFit(t *testing.T, rows, levels, classes int) float64 {
	var text strings.Builder
	text.WriteString("x,category,class\n")
	for i := range rows {
		fmt.Fprintf(&text, "%v,level %d,class %d\n", float64(i*7919%10007)/100, i%levels, i%classes)
	}
	path := filepath.Join(t.TempDir(), "table.csv")
	check(t, os.WriteFile(path, []byte(text.String()), 0o600))
	run := hn.Run{
		Data: datasets.File{Path: path, Categories: []string{"category", "class"}},
		Net:  hn.Net{hn.Dense{Units: 2}}, Trainer: hn.Adam{}, Epochs: 2,
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must((&hn.Fitter{Store: t.TempDir(), Device: "cpu"}).Fit(t.Context(), run))(t)
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// Buffers of a fixed number of rows cost the same in both fits, so the difference is what the further rows cost.
func TestMemoryOfManyLevelsAndClasses(t *testing.T) {
	const rows, many = 2000, 1000
	copies := func(levels, classes int) float64 {
		more := bytesToFit(t, 2*rows, levels, classes) - bytesToFit(t, rows, levels, classes)
		return more / (4 * rows * many)
	}
	// Reading a row takes memory too, but far less than spreading it out would.
	if got := copies(many, 2); !(got < 0.5) {
		t.Errorf("a category takes the memory of %.2f one-hot copies", got)
	}
	// An epoch's outputs are needed for its scores, and the model keeps the held-out rows' probabilities.
	if got := copies(3, many); !(got < 2.5) {
		t.Errorf("the classes take the memory of %.2f one-hot copies", got)
	}
}
