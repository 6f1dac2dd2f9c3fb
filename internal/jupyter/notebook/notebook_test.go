package notebook

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/jupyter/setup"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
	return path
}

// withCells reads a notebook, in a folder of its own, that has these cells.
func withCells(t *testing.T, cells ...string) *Notebook {
	t.Helper()
	n, err := Read(write(t, filepath.Join(t.TempDir(), "my book.ipynb"),
		`{"nbformat": 4, "nbformat_minor": 4, "cells": [`+strings.Join(cells, ",")+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestReadRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "breaks at line 1",
		"{\n\"cells\": [\n<<<<<<< HEAD":     "breaks at line 3",
		"[1]":                               "holds a JSON array",
		`{"name": "x"}`:                     "JSON but not a Jupyter notebook",
		`{"nbformat": 3, "worksheets": []}`: "format 3",
		`{"nbformat": 4, "cells": {}}`:      "field cells holds a JSON object",
		`{"nbformat": 4, "cells": [{}]}`:    `cell_type "" in cell 1`,
		`{"nbformat": 4, "cells": [], "metadata": {"kernelspec": {"name": "python3"}}}`:  "is a python notebook",
		`{"nbformat": 4, "cells": [], "metadata": {"language_info": {"name": "julia"}}}`: "is a julia notebook",
	} {
		path := write(t, filepath.Join(t.TempDir(), "x.ipynb"), text)
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, want the path and %q", text, err, want)
		}
	}
}

func TestReadWhatWindowsSaves(t *testing.T) {
	n, err := Read(write(t, filepath.Join(t.TempDir(), "x.ipynb"),
		"\ufeff"+`{"nbformat": 4, "cells": [{"cell_type": "code", "source": ["%%\r\n", "f()"]}]}`+"\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	n.reset()
	if n.Cells[0].Source != "%%\nf()" {
		t.Errorf("the source is %q", n.Cells[0].Source)
	}
}

func TestResetLeavesWhatJupyterWouldWrite(t *testing.T) {
	n := withCells(t, `{"cell_type": "code", "id": "a", "source": "%%\nx < 1", "execution_count": 7,
		"metadata": {"execution": {"iopub.status.busy": "noon"}, "tags": ["t"]},
		"outputs": [{"output_type": "error", "ename": "E", "evalue": "old", "traceback": []}]}`)
	n.reset()
	const want = `{
 "cells": [
  {
   "cell_type": "code",
   "execution_count": null,
   "id": "a",
   "metadata": {
    "tags": [
     "t"
    ]
   },
   "outputs": [],
   "source": [
    "%%\n",
    "x < 1"
   ]
  }
 ],
 "metadata": {},
 "nbformat": 4,
 "nbformat_minor": 4
}
`
	if got, err := encode(n); string(got) != want {
		t.Errorf("got (%v)\n%s", err, got)
	}
}

func TestOwnWorkspace(t *testing.T) {
	for cell, want := range map[string]bool{
		`{"cell_type": "code", "source": "!*rm -f go.work && go work init . /lab\n%noautoget"}`: true,
		`{"cell_type": "code", "source": "// go work init is not needed"}`:                      false,
		`{"cell_type": "markdown", "source": "!*go work init . /lab"}`:                          false,
	} {
		if got := withCells(t, cell).OwnWorkspace(); got != want {
			t.Errorf("%s: got %v", cell, got)
		}
	}
}

func TestFailure(t *testing.T) {
	n := withCells(t,
		`{"cell_type": "markdown", "source": "# Title"}`,
		`{"cell_type": "code", "source": "\n"}`,
		`{"cell_type": "code", "source": "a()", "outputs": [{"output_type": "stream", "name": "stderr", "text": "exit status 1\n"}]}`,
		`{"cell_type": "code", "source": "b()", "metadata": {"tags": ["raises-exception"]}, "outputs": [{"output_type": "error"}]}`,
		`{"cell_type": "code", "source": "%%\n  c()\nd()", "outputs": [
			{"output_type": "stream", "name": "stdout", "text": "chatter"},
			{"output_type": "stream", "name": "stderr", "text": "pan"},
			{"output_type": "stream", "name": "stderr", "text": ["ic: \u001b[7mboom\u001b[0m\n"]},
			{"output_type": "error", "traceback": ["exit status 2"]}]}`)
	n.Cells[4].joinStreams()
	got, _ := errors.AsType[*CellError](n.failure())
	want := CellError{Path: n.Path, Cell: 5, Prompt: 3, FirstLine: "c()", Cause: "panic: boom\nexit status 2\n"}
	if got == nil || *got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCauseIsShortAndUseful(t *testing.T) {
	for traceback, want := range map[string]string{
		`["# gonb_0123abcd", "Cell[2]: Line 3\nfunc main() {\n\tfoo()\n ^\n\nundefined: foo", ""]`: "Cell[2]: Line 3: undefined: foo\n",
		`["example.com/x: cannot find module providing package example.com/x", "Try %goworkfix"]`:  "!*GOPROXY= go get example.com/x",
	} {
		n := withCells(t, `{"cell_type": "code", "outputs": [{"output_type": "error", "traceback": `+traceback+`}]}`)
		if got := n.Cells[0].cause(); !strings.HasSuffix(got, want) || strings.Contains(got, "gonb_") {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}

func TestDestination(t *testing.T) {
	n := withCells(t)
	t.Chdir(filepath.Dir(n.Path))
	if got, err := n.Destination(""); got != strings.TrimSuffix(n.Path, "ipynb")+"html" {
		t.Errorf("the default is %q (%v)", got, err)
	}
	if err := os.Link(n.Path, "alias.html"); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"./my book.ipynb":        "the notebook itself",
		"alias.html":             "the notebook itself",
		".":                      "is a folder",
		"paper.docx":             ".html or .md or .pdf or .tex or .ipynb",
		"my book.ipynb/out.html": "cannot write",
	} {
		if _, err := n.Destination(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 2 {
		t.Errorf("files were left behind: %v", entries)
	}
}

func TestExportedNotebookNamesNoFolders(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	n := withCells(t, `{"cell_type": "code", "outputs": [
		{"output_type": "stream", "name": "stdout"},
		{"output_type": "display_data", "data": {"text/html": "<b>/home/ada/lab/go.mod</b>", "image/png": "/home/ada"}}]}`)
	text := Text(filepath.Dir(n.Path) + "/.hybridnet /home/ada/data /home/adam /srv/home/ada " + filepath.Join(os.TempDir(),
		"gonb_0123abcd", "main.go"))
	n.Cells[0].Outputs[0].Text = &text
	path := write(t, filepath.Join(t.TempDir(), "out.ipynb"), "an earlier one")
	if _, err := n.Export(t.Context(), &setup.Session{Setup: &setup.Setup{Module: "/home/ada/lab"}}, path); err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(path)
	for _, want := range []string{
		`"./.hybridnet ~/data /home/adam /srv/home/ada $GONB_TMP_DIR/main.go"`,
		`"<b>` + setup.ModulePath + `/go.mod</b>"`,
		`"image/png": "/home/ada"`,
	} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%s is not in\n%s", want, got)
		}
	}
}

func TestUpdateSparesANotebookSavedMeanwhile(t *testing.T) {
	n := withCells(t, `{"cell_type": "code", "source": "a()"}`)
	session := &setup.Session{Setup: &setup.Setup{}}
	text := Text("a new output")
	n.Cells[0].Outputs = []Output{{Type: "stream", Stream: "stdout", Text: &text}}
	if err := n.Update(session); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(n.Path); !strings.Contains(string(got), string(text)) {
		t.Errorf("the notebook is now\n%s", got)
	}

	const edited = "the user's edit"
	write(t, n.Path, edited)
	err := n.Update(session)
	if got, _ := os.ReadFile(n.Path); err == nil || string(got) != edited {
		t.Errorf("got the error %v and the notebook %s", err, got)
	}
}
