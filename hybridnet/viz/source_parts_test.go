package viz_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/viz"
)

func daysFile(t *testing.T, days int) datasets.File {
	text := []byte("day,x,y\n")
	for i := range days {
		text = fmt.Appendf(text, "2021-%02d-%02d,%.4f,%t\n", 1+i/25, 1+i%25, math.Sin(float64(i*i)), i%2 == 0)
	}
	f := datasets.File{Path: filepath.Join(t.TempDir(), "days.csv")}
	if err := os.WriteFile(f.Path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return f
}

func TestFiguresOfAStageOnAGrownFile(t *testing.T) {
	r := hybridnet.Run{Data: daysFile(t, 100), Net: hybridnet.Net{}, Trainer: hybridnet.Ridge{}}.Retrain()
	r.Data = daysFile(t, 150)
	m, err := hybridnet.Fit(t.Context(), r)
	if err == nil {
		err = viz.Importance(m).Err
	}
	if err != nil {
		t.Error(err)
	}
}

func TestASplitByTimeShowsItsDates(t *testing.T) {
	f := daysFile(t, 100)
	f.Time = "day"
	m, err := hybridnet.Fit(t.Context(), hybridnet.Run{Data: f, Net: hybridnet.Net{}, Trainer: hybridnet.Ridge{}})
	if err != nil {
		t.Fatal(err)
	}
	for _, table := range []*viz.Table{viz.Describe(f), viz.Summary(m)} {
		if !strings.Contains(strings.Join(table.Notes, " "), "the test rows from 2021-04-16 to 2021-04-25") {
			t.Errorf("the notes are %q", table.Notes)
		}
	}
	if day := strings.Join(viz.Describe(f).More[0].Rows[0], " "); !strings.Contains(day, "2021-01-01") ||
		!strings.Contains(day, "2021-03-22") {
		t.Errorf("the column of dates is shown as %q", day)
	}
}
