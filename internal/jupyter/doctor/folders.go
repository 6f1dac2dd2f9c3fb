package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const storeVariable = "HYBRIDNET_STORE"

func store() Finding {
	if dir := os.Getenv(storeVariable); dir != "" {
		return folder("store", dir, storeVariable)
	}
	// Look where the quickstart's would be too.
	lines := []string{".hybridnet beside each notebook, since " + storeVariable + " is not set"}
	for _, dir := range []string{".hybridnet", filepath.Join("notebooks", ".hybridnet")} {
		if _, err := os.Stat(dir); err == nil {
			f := folder("store", dir, storeVariable)
			if f.State == Problem {
				return f
			}
			lines = append(lines, f.Detail)
		}
	}
	return Finding{OK, "store", strings.Join(lines, "\n")}
}

// folder checks a folder that will be written to, and that variable can move.
func folder(subject, dir, variable string) Finding {
	if err := writable(dir); err != nil {
		advice := fmt.Sprintf("Change its permissions, or set %s to another folder.", variable)
		return Finding{Problem, subject, fmt.Sprintf("cannot write to %s: %v\n%s", dir, err, advice)}
	}
	if _, err := os.Stat(dir); err != nil {
		return Finding{Absent, subject, dir + " is made when first needed"}
	}
	return Finding{OK, subject, fmt.Sprintf("%s (%.1f MB)", dir, float64(size(dir))/1e6)}
}

// writable tries dir or, if that is yet to be made, the nearest folder above it.
func writable(dir string) error {
	f, err := os.CreateTemp(dir, ".doctor-")
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return writable(filepath.Dir(dir))
	}
	if err != nil {
		return errors.Unwrap(err) // without the probe's name
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}

// size adds up the files that can be read.
func size(dir string) (bytes int64) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			if info, err := e.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}
