package table

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/input/data"
)

func parse(t testing.TB, content string, f data.File) (*Table, error) {
	in, err := newInput(t.Context(), Options{File: f})
	if err == nil {
		err = in.attachBytes([]byte(content))
	}
	if err != nil {
		return nil, err
	}
	return in.read()
}

// spell writes a table as "names/row/row", with words in quotes and _ for what is missing.
func spell(table *Table) string {
	lines := make([][]string, table.Rows+1)
	for _, c := range table.Columns {
		lines[0] = append(lines[0], strings.TrimPrefix(c.Name, "column "))
		for i := range table.Rows {
			cell := "_"
			if c.Text && c.Word(i) >= 0 {
				cell = "'" + c.Words[c.Word(i)] + "'"
			} else if !c.Text && !math.IsNaN(float64(c.At(i))) {
				cell = fmt.Sprint(c.At(i))
			}
			lines[i+1] = append(lines[i+1], cell)
		}
	}
	var joined []string
	for _, line := range lines {
		joined = append(joined, strings.Join(line, " "))
	}
	return strings.Join(joined, "/")
}

func gzipped(content string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return packed.String()
}

// A reading is a file, and either the table that it spells or, after "!", words of its error.
type reading struct {
	name, content, want string
	settings            data.File
}

func checkReadings(t *testing.T, readings []reading) {
	t.Helper()
	for _, r := range readings {
		for _, content := range []string{r.content, gzipped(r.content)} {
			table, err := parse(t, content, r.settings)
			switch words, fails := strings.CutPrefix(r.want, "!"); {
			case err != nil && (!fails || !strings.Contains(err.Error(), words)):
				t.Errorf("%s: got the error %q, want %s", r.name, err, r.want)
			case err == nil && spell(table) != r.want:
				t.Errorf("%s (%s):\n got %s\nwant %s", r.name, table.Format, spell(table), r.want)
			default:
				continue
			}
			break
		}
	}
}
