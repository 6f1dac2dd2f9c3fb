package nb

import "testing"

func TestInPassing(t *testing.T) {
	for src, want := range map[string]bool{
		"func f() { nb.Fit(r) }":                         false,
		"func f() { m := nb.Fit(r) }":                    false,
		"func f() { var m = Fit(r) }":                    false,
		"func f() { return nb.Fit(r) }":                  false,
		"func f() { nb.Fit(r); show(nb.Fit(r)) }":        false,
		"func f() { fit(r) }":                            false, // called by another name
		"func f() { show(nb.Fit(r) }":                    false, // not the source that was compiled
		"func f() { show(1,\nnb.Fit(r)); show() }":       false, // on another line
		"func f() { nb.Show(viz.Confusion(nb.Fit(r))) }": true,
		"func f() { x := nb.Fit(r).Test.Accuracy }":      true,
		"var m = nb.Fit(r)":                              true,
	} {
		if got := inPassing("cell.go", "package main\n"+src, 2, "Fit"); got != want {
			t.Errorf("%s: got %v, want %v", src, got, want)
		}
	}
	if inPassing("no such file.go", nil, 1, "Fit") {
		t.Error("a missing source counts as a use in passing")
	}
}
