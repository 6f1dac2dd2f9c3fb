package nb

import (
	"testing"

	"github.com/hybridnet-go/lab/internal/search/tpe"
)

func TestThePastedCellHasAllThatItNeeds(t *testing.T) {
	const literal = "func(t *study.Trial) *viz.Figure {\n\t\tx := t.Log(\"rate\", 0.1, scale)\n\t\treturn draw(x)\n\t}"
	const pasted = "func(t *study.Trial) *viz.Figure {\n\tx := t.Log(\"rate\", 0.1, scale)\n\treturn draw(x)\n}"
	for name, c := range map[string]struct{ function, first, call, want string }{
		"a name":    {"main", "x := 1", `tuned, "rate", x`, `nb.Show(nb.At(tuned, "rate", 2))`},
		"a literal": {"main", "other()", literal, `nb.Show(nb.At(` + pasted + `, "rate", 2))`},
		"the cell's variable": {
			"main", "scale := 10.0", literal, "scale := 10.0\nnb.Show(nb.At(" + pasted + ", \"rate\", 2))\nlast()",
		},
		"a function's variable": {"explore", "scale := 10.0", literal, ""},
	} {
		source := "package main\nfunc " + c.function + "() {\n\tflag.Parse()\n\t" + c.first + "\n\tnb.Explore(" + c.call + ")\n\tlast()\n}"
		p, ok := quoteCall(source, 5, "nb.Show")
		got := p.with([]control{{Dim: tpe.Dim{Name: "rate"}, x: 2}})
		if ok != (c.want != "") || ok && got != "%%\n"+c.want {
			t.Errorf("%s: %v, and\n%s", name, ok, got)
		}
	}
}
