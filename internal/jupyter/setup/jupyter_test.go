//go:build unix

package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A machine has stand-ins for Jupyter and its installers on an otherwise bare
// PATH. All its paths have spaces.
type machine struct {
	*testing.T
	dir   string
	setup *Setup
	said  bytes.Buffer
}

// standIns are scripts that do, in outline, what the real programs do. An
// environment works once it has the file "installed".
var standIns = map[string]string{
	"python": `env="${0%/bin/python}"
		case "$*" in
		"-I -m pip install "*jupyterlab*nbconvert*) : > "$env/installed" ;;
		"-I -m jupyterlab path") test -e "$env/installed" && echo "Application directory:  $MACHINE/app" ;;
		"-I -m nbconvert --version") test -e "$env/installed" && echo 7.17.2 ;;
		*) exit 9 ;;
		esac`,
	"uv": `case "$1 $2 $3" in
		"venv --no-project "*) mkdir -p "$3/bin" && cp "$MACHINE/python" "$3/bin" ;;
		"pip install --python") : > "${4%/bin/python}/installed" ;;
		*) exit 9 ;;
		esac`,
	"python3": `test "$1 $2" = "-m venv" && mkdir -p "$3/bin" && cp "$MACHINE/python" "$3/bin"`,
	"conda": `test "$4 $6 $7 $8" = "--prefix --override-channels --channel conda-forge" &&
		mkdir "$5" "$5/bin" && cp "$MACHINE/python" "$5/bin" && : > "$5/installed"`,
	"jupyter": `case "$*" in
		"lab path") echo "Application directory:  $MACHINE/app" ;;
		"nbconvert --version") echo 7.0.0rc1 ;;
		esac`,
}

const offline = "echo no route to the index >&2; exit 1"

func newMachine(t *testing.T, programs map[string]string) *machine {
	m := &machine{T: t, dir: filepath.Join(t.TempDir(), "my machine")}
	m.setup = &Setup{Cache: filepath.Join(m.dir, "cache"), progress: newProgress(&m.said)}
	m.write("app/static/index.html", "")
	m.write("python", "#!/bin/sh\n"+standIns["python"])
	for _, name := range []string{"mkdir", "cp", "sleep"} {
		path, err := exec.LookPath(name)
		if err != nil {
			t.Fatal(err)
		}
		m.write("bin/"+name, "#!/bin/sh\nexec '"+path+`' "$@"`)
	}
	for name, script := range programs {
		m.install(name, script)
	}
	t.Setenv("MACHINE", m.dir)
	t.Setenv("PATH", filepath.Join(m.dir, "bin"))
	return m
}

func (m *machine) write(name, text string) {
	path := filepath.Join(m.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
		m.Fatal(err)
	}
}

func (m *machine) install(name, script string) {
	m.write("bin/"+name, "#!/bin/sh\necho "+name+` >> "$MACHINE/calls"`+"\n"+script+"\n")
}

// calls lists the stand-ins on PATH that have been run.
func (m *machine) calls() string {
	text, _ := os.ReadFile(filepath.Join(m.dir, "calls"))
	return strings.Join(strings.Fields(string(text)), " ")
}

// jupyter returns a command that it has seen to work.
func (m *machine) jupyter(app App) []string {
	m.Helper()
	argv, err := m.setup.jupyter(m.Context(), app)
	if err == nil {
		err = app.check(m.Context(), argv)
	}
	if err != nil {
		m.Fatalf("%v\n%s", err, &m.said)
	}
	return argv
}

func contains(t *testing.T, text any, words ...string) {
	t.Helper()
	for _, w := range words {
		if !strings.Contains(fmt.Sprint(text), w) {
			t.Errorf("%q is not in: %v", w, text)
		}
	}
}

func TestInstallersFallThrough(t *testing.T) {
	for name, c := range map[string]struct {
		programs    map[string]string
		calls, said string
	}{
		"uv first":   {map[string]string{"uv": standIns["uv"], "conda": standIns["conda"]}, "uv uv", "Trying uv"},
		"micromamba": {map[string]string{"micromamba": standIns["conda"]}, "micromamba", "Trying micromamba"},
		"after fails": {
			map[string]string{"uv": offline, "micromamba": offline, "conda": offline, "python3": standIns["python3"]},
			"uv micromamba conda python3", "no route to the index",
		},
		"after a lie": {map[string]string{"uv": "exit 0", "conda": standIns["conda"]}, "uv uv conda", "does not work"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, c.programs)
			m.jupyter(JupyterLab)
			m.jupyter(NBConvert) // installs nothing more
			if m.calls() != c.calls {
				t.Errorf("ran %q, want %q", m.calls(), c.calls)
			}
			contains(t, &m.said, c.said)
		})
	}
}

func TestNothingInstalls(t *testing.T) {
	m := newMachine(t, nil)
	_, err := m.setup.jupyter(t.Context(), JupyterLab)
	contains(t, err, "nothing on PATH", NoInstaller)
	m.install("uv", offline)
	m.install("python3", offline)
	_, err = m.setup.jupyter(t.Context(), JupyterLab)
	contains(t, err, "failed with uv, python3", "network")
}

func TestJupyterOnPath(t *testing.T) {
	for name, c := range map[string]struct {
		program, script string
		app             App
		refusal         string
	}{
		"lab":                {"jupyter", standIns["jupyter"], JupyterLab, ""},
		"nbconvert":          {"jupyter", standIns["jupyter"], NBConvert, ""},
		"from pipx":          {"jupyter-lab", `echo "Application directory: $MACHINE/app"`, JupyterLab, ""},
		"core only":          {"jupyter", "echo Jupyter command not found >&2; exit 1", JupyterLab, "command not found"},
		"no web application": {"jupyter", "echo Application directory: $MACHINE", JupyterLab, "web application is missing"},
		"old":                {"jupyter", "echo 5.6.1", NBConvert, "6.5 or later"},
		"silent":             {"jupyter", "", NBConvert, "6.5 or later"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, map[string]string{c.program: c.script, "uv": standIns["uv"]})
			argv := m.jupyter(c.app)
			if taken := filepath.Base(argv[0]) == c.program; taken != (c.refusal == "") {
				t.Errorf("chose %q\n%s", argv, &m.said)
			}
			contains(t, &m.said, c.refusal)
		})
	}
}

func TestInterruptedInstallIsDoneAgain(t *testing.T) {
	m := newMachine(t, map[string]string{
		"conda":   standIns["conda"] + `; : > "$MACHINE/nearly"; sleep 60`,
		"python3": standIns["python3"],
	})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for ctx.Err() == nil {
			if _, err := os.Stat(filepath.Join(m.dir, "nearly")); err == nil {
				cancel()
			}
			time.Sleep(time.Millisecond)
		}
	}()
	if _, err := m.setup.jupyter(ctx, JupyterLab); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want it cancelled", err)
	}
	m.install("conda", standIns["conda"])
	m.jupyter(JupyterLab)
	if m.calls() != "conda conda" {
		t.Errorf("ran %q, want conda twice and nothing else", m.calls())
	}
}

func TestBrokenPrivateJupyterIsReplaced(t *testing.T) {
	m := newMachine(t, map[string]string{"conda": standIns["conda"]})
	old := m.jupyter(JupyterLab)[0]
	if err := os.Remove(filepath.Join(m.setup.current(), "installed")); err != nil {
		t.Fatal(err)
	}
	m.jupyter(JupyterLab)
	if _, err := os.Stat(old); err == nil {
		t.Errorf("the broken %s was kept", old)
	}
}

func TestTwoAtOnceInstallOnce(t *testing.T) {
	m := newMachine(t, map[string]string{"conda": "sleep 0.2; " + standIns["conda"]})
	var (
		wg   sync.WaitGroup
		argv [2][]string
		errs [2]error
	)
	for i := range argv {
		wg.Go(func() { argv[i], errs[i] = m.setup.jupyter(t.Context(), JupyterLab) })
	}
	wg.Wait()
	if err := errors.Join(errs[:]...); err != nil || m.calls() != "conda" {
		t.Errorf("ran %q, with error %v; want conda once", m.calls(), err)
	}
	if !slices.Equal(argv[0], argv[1]) {
		t.Errorf("got two Jupyters: %q", argv)
	}
}
