package hybridnet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

// datedRecords writes a table as JSON Lines, with its dates as a function spells them.
func datedRecords(t *testing.T, spell func(time.Time) any) datasets.File {
	var text []byte
	for i := range 60 {
		day := time.Date(1969, 12, 1+17*i, 0, 0, 0, 0, time.UTC)
		seen := time.Date(2020, 1, 1, 7*i, i*i, 0, 5e6, time.UTC)
		text = fmt.Appendf(text, `{"born":%v,"seen_at":%v,"debt":%d,"y":%v}`+"\n", spell(day), spell(seen), 1e12+i*i%7*1e10, float64(i%9)/7)
	}
	file := datasets.File{Path: filepath.Join(t.TempDir(), "visits.jsonl")}
	check(t, os.WriteFile(file.Path, text, 0o600))
	return file
}

func isoDate(date time.Time) any { return date.Format(`"2006-01-02T15:04:05.000"`) }

func TestPandasMillisecondsAreTheDatesThatTheyStandFor(t *testing.T) {
	got := rowsOf(t, datedRecords(t, func(date time.Time) any { return date.UnixMilli() }))
	want := rowsOf(t, datedRecords(t, isoDate))
	if !mat.Equal(got.Train.X, want.Train.X) || got.Train.X.At(0, 2) < 0.99e12 {
		t.Errorf("the first row is %v, want %v", mat.Row(nil, 0, got.Train.X), mat.Row(nil, 0, want.Train.X))
	}
}

func TestAnInputThatAPredictedFileIgnoresIsMissing(t *testing.T) {
	m := fit(t, hn.Run{Data: datedRecords(t, isoDate), Net: hn.Net{}})
	file := datedRecords(t, func(time.Time) any { return `"unreadable"` })
	file.Ignore = []string{"born", "seen_at"}
	_, err := m.Evaluate(t.Context(), file)
	wantError(t, err, "born")
	file.AllowMissingColumns = true
	must(m.Evaluate(t.Context(), file))(t)
}
