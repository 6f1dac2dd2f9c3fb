package lab

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNewServer(t *testing.T) {
	home := t.TempDir()
	project := filepath.Join(home, "project")
	err := errors.Join(
		os.MkdirAll(filepath.Join(project, "my books"), 0o700),
		os.WriteFile(filepath.Join(project, "my books", "#1.ipynb"), nil, 0o600),
		os.WriteFile(filepath.Join(home, "other.ipynb"), nil, 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(project)
	for target, want := range map[string]struct{ root, page string }{
		"my books/#1.ipynb": {project, "/lab/tree/my%20books/%231.ipynb"},
		".":                 {project, "/lab"},
		"../other.ipynb":    {home, "/lab/tree/other.ipynb"},
		"..":                {home, "/lab"},
	} {
		if s, err := NewServer(target); err != nil || s.Root != want.root || s.page() != want.page {
			t.Errorf("%s: got root %q, page %q and error %v; want %v", target, s.Root, s.page(), err, want)
		}
	}
	if _, err := NewServer("absent.ipynb"); err == nil || !strings.Contains(err.Error(), "cannot open absent.ipynb") {
		t.Errorf("got %v", err)
	}
}
