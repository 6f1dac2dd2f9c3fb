//go:build unix

package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func wantType(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	if got := info.Mode().Type(); got != want {
		t.Errorf("%s has the type %v, want %v", path, got, want)
	}
}

func TestReplaceFollowsLinks(t *testing.T) {
	for name, links := range map[string][][2]string{ // each a name and its target
		"relative":             {{"out", "deep/real"}},
		"absolute":             {{"out", "ROOT/deep/real"}},
		"chained":              {{"out", "deep/er/next"}, {"deep/er/next", "../real"}},
		"from a linked folder": {{"short", "deep/er"}, {"out", "short/next"}, {"deep/er/next", "../real"}},
		"up from a link":       {{"short", "deep/er"}, {"out", "short/../real"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			t.Chdir(root)
			must(t, os.MkdirAll("deep/er", 0o700))
			for _, l := range links {
				must(t, os.Symlink(strings.Replace(l[1], "ROOT", root, 1), l[0]))
			}
			must(t, Replace("out", text("first"))) // the link dangles
			must(t, os.Chmod("deep/real", 0o640))
			must(t, Replace("out", text("second")))
			failure := errors.New("no more")
			err := Replace("out", func(w io.Writer) error { return errors.Join(text("third")(w), failure) })
			if got := content(t, "deep/real"); got != "second" || !errors.Is(err, failure) {
				t.Errorf("the target holds %q, after the error %v", got, err)
			}
			if info, _ := os.Stat("deep/real"); info.Mode() != 0o640 {
				t.Errorf("its mode is %v", info.Mode())
			}
			for _, l := range links {
				wantType(t, l[0], fs.ModeSymlink)
			}
			wantFiles(t, "deep", "er", "real")
		})
	}
}

func TestReplaceWritesIntoAPipe(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, errors.Join(syscall.Mkfifo("pipe", 0o600), os.Symlink("pipe", "link")))
	want := strings.Repeat("more than a pipe holds ", 10_000)
	for _, path := range []string{"pipe", "link"} {
		read := make(chan []byte)
		go func() {
			got, _ := os.ReadFile("pipe")
			read <- got
		}()
		must(t, Replace(path, text(want)))
		wantType(t, "pipe", fs.ModeNamedPipe)
		wantType(t, "link", fs.ModeSymlink)
		if t.Failed() {
			return // the reader would wait for ever
		}
		if got := <-read; string(got) != want {
			t.Errorf("%d bytes came through %s, want %d", len(got), path, len(want))
		}
	}
}

func TestReplaceRefusesWhatLeadsNowhere(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, target := range map[string]string{"loop": "loop", "lost": "no/file", "folder": "."} {
		must(t, os.Symlink(target, name))
		if err := WriteFile(name, []byte("text")); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("writing %s gave %v", name, err)
		}
		wantType(t, name, fs.ModeSymlink)
	}
	wantFiles(t, ".", "folder", "loop", "lost")
}

func TestReplaceObeysPermissions(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write anything")
	}
	dir := t.TempDir()
	locked, open := filepath.Join(dir, "locked"), filepath.Join(dir, "open")
	must(t, errors.Join(os.WriteFile(locked, []byte("kept"), 0o400), os.WriteFile(open, []byte("a longer text"), 0o600)))
	if err := Replace(locked, text("new")); !errors.Is(err, fs.ErrPermission) || content(t, locked) != "kept" {
		t.Errorf("a read-only file holds %q, after the error %v", content(t, locked), err)
	}
	must(t, os.Chmod(dir, 0o500))
	defer func() { must(t, os.Chmod(dir, 0o700)) }()
	must(t, Replace(open, text("new")))
	if got := content(t, open); got != "new" {
		t.Errorf("a file in a read-only folder holds %q", got)
	}
}
