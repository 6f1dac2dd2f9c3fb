package notebook

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/process"
	"github.com/hybridnet-go/lab/internal/setup"
	"github.com/hybridnet-go/lab/internal/store"
)

// formats turn an executed notebook into a file, by the file's extension.
var formats = map[string]func(*Notebook, context.Context, *setup.Session) ([]byte, error){
	".html":  (*Notebook).html,
	".ipynb": (*Notebook).portable,
}

// Destination checks, before the cells take their time, that the notebook can
// be exported to path, and returns it. An empty path means HTML beside the
// notebook.
func (n *Notebook) Destination(path string) (string, error) {
	if path == "" {
		path = stem(n.Path) + ".html"
	}
	if old, err := os.Stat(path); err == nil {
		if source, err := os.Stat(n.Path); err == nil && os.SameFile(old, source) {
			return "", fmt.Errorf("%s is the notebook itself, which only --update overwrites: use that, or name another file with -o", path)
		}
		if !old.Mode().IsRegular() {
			return "", fmt.Errorf("%s is not a plain file: name one with -o, such as report.html", path)
		}
	}
	if formats[extension(path)] == nil {
		return "", fmt.Errorf("cannot tell what to write to %s: end its name in %s", path, strings.Join(slices.Sorted(maps.Keys(formats)), " or "))
	}
	if err := store.CheckFolder(filepath.Dir(path)); err != nil {
		return "", fmt.Errorf("cannot write %s (%w): name another place with -o", path, err)
	}
	return path, nil
}

// Export writes the notebook to a path that [Notebook.Destination] returned. An
// earlier file there is replaced in one step, or not at all.
func (n *Notebook) Export(ctx context.Context, s *setup.Session, path string) error {
	data, err := formats[extension(path)](n, ctx, s)
	if err != nil {
		return err
	}
	return replace(path, data)
}

// Update writes the notebook back to its own file, as Export writes an .ipynb,
// unless someone has saved that file since it was read.
func (n *Notebook) Update(ctx context.Context, s *setup.Session) error {
	data, err := n.portable(ctx, s)
	if err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(n.Path)
	if err != nil {
		return err
	}
	if now, err := os.ReadFile(path); err != nil {
		return err
	} else if !bytes.Equal(now, n.file) {
		return fmt.Errorf("%s was changed while its cells ran, and is left as it is: run the command again", n.Path)
	}
	return replace(path, data)
}

func replace(path string, data []byte) error {
	err := store.Replace(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func (n *Notebook) html(ctx context.Context, s *setup.Session) ([]byte, error) {
	titled := *n
	titled.Metadata = map[string]any{"title": stem(filepath.Base(n.Path))}
	maps.Copy(titled.Metadata, n.Metadata)
	input, err := encode(titled)
	if err != nil {
		return nil, err
	}
	// Reading from stdin in the notebook's folder lets Markdown's pictures be embedded.
	cmd := s.Command(ctx, "--stdin", "--stdout", "--to", "html", "--embed-images")
	cmd.Dir = filepath.Dir(n.Path)
	cmd.Stdin = bytes.NewReader(input)
	page, err := process.Output(cmd)
	if err != nil {
		return nil, fmt.Errorf("nbconvert could not turn %s into HTML: %w", n.Path, err)
	}
	return []byte(page + "\n"), nil
}
