package notebook

import (
	"strings"
	"testing"
)

func TestSetChecksBeforeAnyCellRuns(t *testing.T) {
	cells := []Cell{
		{Type: "markdown", Source: `nb.Param("prose", 1)`},
		{
			Type: "code", Source: "!echo it's\nvar size = nb.Param(\"size\", \"standard\",\n\t\"quick\", \"standard\", " +
				"\"a (big) one\", // the choices\n)",
		},
		{
			Type: "code", Source: "// nb.Param(\"comment\", 1)\n%%\nfmt.Println(nb.Param(`epochs`, -1), nb.Param(\"rate\", 1, 1, " +
				"0.5), nb.Param(\"deep\", false))",
		},
		{Type: "code", Source: `var l2, width = nb.Param[float64]("l2", 0), nb.Param("width", t, widths...)`},
		{Type: "code", Source: `nb.Param("skipped", 1)`, Metadata: map[string]any{"tags": []any{"skip-execution"}}},
	}
	for assignment, want := range map[string]string{
		"size=a (big) one": "",
		"epochs=3":         "",
		"rate=5e-1":        "",
		"deep=true":        "",
		"l2=0.1":           "",
		"width=7":          "",
		"size=huge":        `size is set to "huge", and must be "quick", "standard" or "a (big) one"`,
		"epochs=2.5":       "must be a whole number",
		"rate=2":           "must be 1 or 0.5",
		"deep=maybe":       "must be true or false",
		"size":             "write --set size=VALUE",
		"Size=quick":       `no parameter "Size": it has size, epochs, rate, deep, l2, width`,
		"prose=1":          "no parameter",
		"comment=1":        "no parameter",
		"skipped=1":        "no parameter",
	} {
		err := (&Notebook{Cells: cells}).Set(assignment)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", assignment, err, want)
		}
	}
	n := &Notebook{Cells: cells}
	if first, second := n.Set("epochs=1"), n.Set("epochs=2"); first != nil || second == nil {
		t.Errorf("setting one twice gave %v and %v", first, second)
	}
}
