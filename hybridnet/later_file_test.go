package hybridnet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

func TestASavedModelKnowsNewMarksAndEmptyColumns(t *testing.T) {
	folder := t.TempDir()
	file := func(name, text string) datasets.File {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return datasets.File{Path: path}
	}
	var rows strings.Builder
	for i := range 120 {
		fmt.Fprintf(&rows, "%d,%d.5,%d.25\n", 20+i%60, i%7, i%60)
	}
	m, err := hn.Fit(t.Context(), hn.Run{Data: file("ages.csv", "age,z,y\n"+rows.String()), Trainer: hn.Adam{}, Epochs: 2})
	if err != nil {
		t.Fatal(err)
	}
	saved := filepath.Join(folder, "model.safetensors")
	if err := m.Save(saved); err != nil {
		t.Fatal(err)
	}
	m, err = hn.Load(saved)
	if err != nil {
		t.Fatal(err)
	}
	p, err := m.Evaluate(t.Context(), file("new.csv", "age,z\n,1\n-999,1\n9999,1\n70,1\n"))
	if err != nil {
		t.Fatal(err)
	}
	missing := p.Values.At(0, 0)
	if p.Values.At(1, 0) != missing || p.Values.At(2, 0) != missing || p.Values.At(3, 0) == missing ||
		!strings.Contains(fmt.Sprint(p.Notes), "9999") {
		t.Errorf("the predictions are %v, with the notes %q", p.Values, p.Notes)
	}
	_, err = m.Evaluate(t.Context(), file("empty.csv", "age,z\n"+strings.Repeat(",1\n", 50)))
	if err == nil || !strings.Contains(err.Error(), "AllowMissingColumns") {
		t.Errorf("an empty column gives the error %v", err)
	}
}
