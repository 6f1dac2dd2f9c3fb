package store

import (
	"os"
	"path/filepath"
	"strings"
)

// TraceVariable names a file, if it is set, to which processes append the path
// of every model that they look for. That is how a notebook's runs are known,
// whatever code declares them.
const TraceVariable = "HYBRIDNET_TRACE"

func trace(path string) {
	log := os.Getenv(TraceVariable)
	if log == "" {
		return
	}
	// The reader makes the file, on a local disk; a line's write is one call.
	if f, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		path, _ = filepath.Abs(path)
		_, _ = f.WriteString(path + "\x00")
		_ = f.Close()
	}
}

// Traced returns the keys in a trace, by store.
func Traced(log string) (map[Store][]string, error) {
	text, err := os.ReadFile(log)
	keys := map[Store][]string{}
	for path := range strings.SplitSeq(string(text), "\x00") {
		if key, ok := strings.CutSuffix(filepath.Base(path), extension); ok {
			s := Store(filepath.Dir(filepath.Dir(path)))
			keys[s] = append(keys[s], key)
		}
	}
	return keys, err
}
