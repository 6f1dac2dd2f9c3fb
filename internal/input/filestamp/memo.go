package filestamp

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/hybridnet-go/lab/internal/model/store"
)

// Every notebook cell is a new process, and a run's key needs its file's digest. So what was
// learned of a large file is kept in the user's cache. Losing an entry costs only time.

// worthKeeping is the size of a file that takes some tens of milliseconds to read.
const worthKeeping = 2 << 20

var memos sync.Map // of this process: JSON by key

func memoPath(key string) (string, error) {
	cache, err := os.UserCacheDir()
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(cache, "hybridnet", "files", hex.EncodeToString(sum[:16])+".json"), err
}

// Recall decodes what was remembered under a key, and reports whether anything was.
func Recall(key string, value any) bool {
	if text, ok := memos.Load(key); ok {
		return json.Unmarshal(text.([]byte), value) == nil
	}
	path, err := memoPath(key)
	if err != nil {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(text, value) == nil
}

// Remember keeps a value that took size bytes of reading to find.
func Remember(key string, value any, size int64) {
	text, err := json.Marshal(value)
	if err != nil {
		return
	}
	memos.Store(key, text)
	if path, err := memoPath(key); err == nil && size >= worthKeeping && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = store.Replace(path, func(w io.Writer) error { // a cache that cannot be written is done without
			_, err := w.Write(text)
			return err
		})
	}
}
