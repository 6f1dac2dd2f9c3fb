package notebook

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/jupyter/setup"
)

// portable returns the notebook's file, fit to be committed: its outputs name
// none of this machine's folders.
func (n *Notebook) portable(s *setup.Session) ([]byte, error) {
	here, err := filepath.Abs(filepath.Dir(n.Path))
	if err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir()
	shorten := shortener(map[string]string{
		here: ".", s.Setup.Module: setup.ModulePath, s.Setup.Go.Root: "$GOROOT", home: "~",
	})
	for _, c := range n.Cells {
		for i := range c.Outputs {
			if err := c.Outputs[i].rewrite(shorten); err != nil {
				return nil, err
			}
		}
	}
	return encode(n)
}

// shortener returns a function that replaces each folder by its short name, and
// the kernel's temporary folder by its variable.
func shortener(short map[string]string) func(string) string {
	for folder, name := range maps.Clone(short) {
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			short[resolved] = name
		}
	}
	patterns := []string{regexp.QuoteMeta(filepath.Clean(os.TempDir())) + `/gonb_[0-9a-f]{8}`}
	// Reversed, so that a folder comes before those that hold it.
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(short))) {
		if len(folder) > 1 {
			patterns = append(patterns, regexp.QuoteMeta(folder))
		}
	}
	// Neither neighbour may continue the path: /root is not in /rootfs or /srv/root.
	folders := regexp.MustCompile(`([\w.-]?)(` + strings.Join(patterns, "|") + `)([\w-]?)`)
	return func(text string) string {
		return folders.ReplaceAllStringFunc(text, func(match string) string {
			parts := folders.FindStringSubmatch(match)
			if parts[1] != "" || parts[3] != "" {
				return match
			}
			return cmp.Or(short[match], "$GONB_TMP_DIR")
		})
	}
}

// rewrite applies f to all the text of an output.
func (o *Output) rewrite(f func(string) string) (err error) {
	if o.Text != nil {
		*o.Text = Text(f(string(*o.Text)))
	}
	if o.Error != nil {
		*o.Error = f(*o.Error)
	}
	for i, entry := range o.Traceback {
		o.Traceback[i] = f(entry)
	}
	for media, data := range o.Data {
		var text Text
		if strings.HasPrefix(media, "text/") && json.Unmarshal(data, &text) == nil {
			o.Data[media], err = encode(Text(f(string(text))))
			if err != nil {
				return err
			}
		}
	}
	return nil
}
