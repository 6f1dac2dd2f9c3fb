package catalog

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hybridnet-go/lab/internal/input/data"
)

const trainImages = "train-images-idx3-ubyte"

// tinyFiles are three training images and one test image of 2×2 pixels.
var tinyFiles = map[string]string{
	"train-labels-idx1-ubyte": "\x00\x00\x08\x01\x00\x00\x00\x03" + "\x00\x01\x00",
	"t10k-labels-idx1-ubyte":  "\x00\x00\x08\x01\x00\x00\x00\x01" + "\x01",
	trainImages:               "\x00\x00\x08\x03\x00\x00\x00\x03\x00\x00\x00\x02\x00\x00\x00\x02" + "abcdefghijkl",
	"t10k-images-idx3-ubyte":  "\x00\x00\x08\x03\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x02" + "mnop",
}

func pack(content string, level int) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, level)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return packed.String()
}

func published(content string) string { return pack(content, gzip.BestCompression) }

// tinySet is a benchmark set with a loopback mirror, an empty cache and an empty data folder.
type tinySet struct {
	*Entry
	t             *testing.T
	folder, cache string
	mirror        string
	down          atomic.Bool
	requests      atomic.Int32
	statuses      []string
}

func newTinySet(t *testing.T) *tinySet {
	s := &tinySet{t: t, folder: t.TempDir()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if s.down.Load() {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write([]byte(published(tinyFiles[strings.TrimSuffix(r.URL.Path[1:], ".gz")])))
	}))
	t.Cleanup(server.Close)
	s.mirror = server.URL + "/"
	setCache(t, t.TempDir())
	t.Setenv(dataVariable, s.folder)

	pinOf := func(name string) pin {
		packed := published(tinyFiles[name])
		return pin{
			int64(len(packed)), fmt.Sprintf("%x", sha256.Sum256([]byte(packed))), fmt.Sprintf("%x",
				sha256.Sum256([]byte(tinyFiles[name]))),
		}
	}
	format := &idxImages{
		classes:     []string{"a", "b"},
		origin:      origin{folder: "tiny", mirrors: []string{s.mirror}},
		trainLabels: pinOf("train-labels-idx1-ubyte"), testLabels: pinOf("t10k-labels-idx1-ubyte"),
		trainImages: pinOf(trainImages), testImages: pinOf("t10k-images-idx3-ubyte"),
	}
	s.Entry = &Entry{name: "Tiny", rows: 4, official: 1, image: data.Shape{Height: 2, Width: 2, Channels: 1}, format: format}
	s.cache, _ = format.origin.cache()
	return s
}

func setCache(t *testing.T, dir string) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, dir)
	}
}

func (s *tinySet) write(dir, name, content string) string {
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// read fails the test if it gets any rows but the true ones.
func (s *tinySet) read(ctx context.Context) error {
	set, err := s.format.read(ctx, s.Entry, func(status string) { s.statuses = append(s.statuses, status) })
	if err == nil && (string(set.Pixels) != "abcdefghijklmnop" || !slices.Equal(set.Labels, []int32{0, 1, 0, 1})) {
		s.t.Errorf("read %q labelled %v", set.Pixels, set.Labels)
	}
	return err
}

func (s *tinySet) mustRead(requests int32) {
	s.t.Helper()
	s.requests.Store(0)
	if err := s.read(s.t.Context()); err != nil || s.requests.Load() != requests {
		s.t.Errorf("%v after %d requests, want %d", err, s.requests.Load(), requests)
	}
}

func mustMention(t *testing.T, err error, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not in: %v", want, err)
		}
	}
}

func TestCopiesAreFound(t *testing.T) {
	for layout, put := range map[string]func(s *tinySet, name, content string){
		"subfolder":    func(s *tinySet, n, c string) { s.write(filepath.Join(s.folder, "tiny"), n+".gz", published(c)) },
		"cache":        func(s *tinySet, n, c string) { s.write(s.cache, n+".gz", published(c)) },
		"recompressed": func(s *tinySet, n, c string) { s.write(s.folder, n+".gz", pack(c, gzip.NoCompression)) },
		"unpacked":     func(s *tinySet, n, c string) { s.write(s.folder, n, c) },
		"misnamed":     func(s *tinySet, n, c string) { s.write(s.folder, n+".gz", c) },
		"dotted":       func(s *tinySet, n, c string) { s.write(s.folder, strings.Replace(n, "-idx", ".idx", 1), c) },
	} {
		t.Run(layout, func(t *testing.T) {
			s := newTinySet(t)
			aFile := s.write(t.TempDir(), "file", "")
			t.Setenv(dataVariable,
				strings.Join([]string{"", filepath.Join(s.folder, "absent"), aFile, s.folder}, string(filepath.ListSeparator)))
			for name, content := range tinyFiles {
				put(s, name, content)
			}
			s.mustRead(0)
			if len(s.statuses) != 1 {
				t.Errorf("statuses %q", s.statuses)
			}
		})
	}
}

func TestWrongCopiesAreNeverTaken(t *testing.T) {
	content := tinyFiles[trainImages]
	packed := published(content)
	for _, c := range []struct{ name, content, want string }{
		{"another set", published(content[:16] + "ABCDEFGHIJKL"), "another set's"},
		{"one pixel", content[:27] + "L", "another set's"},
		{"test images", tinyFiles["t10k-images-idx3-ubyte"], "[1 2 2], not [3 2 2]"},
		{"false header", content[:4] + "\x7f\xff\xff\xff" + content[8:], "[2147483647 2 2]"},
		{"cut short", content[:20], "cut short"},
		{"gzip cut short", pack(content, gzip.NoCompression)[:35], "cut short"},
		{"gzip header", packed[:5], "gzip header is damaged"},
		{"gzip trailer", packed[:len(packed)-8] + "12345678", "end is damaged"},
		{"unpacks on", published(content + strings.Repeat("\x00", 1<<20)), "goes on"},
		{"empty", "", "too short"},
		{"web page", "<!DOCTYPE html>", "not an IDX file"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newTinySet(t)
			for name, content := range tinyFiles {
				if name != trainImages {
					s.write(s.folder, name, content)
				}
			}
			path := s.write(s.folder, trainImages+".gz", c.content)
			mustMention(t, s.read(data.Offline(t.Context())), path+": ", c.want)

			s.statuses = nil
			s.mustRead(1)
			if !strings.Contains(strings.Join(s.statuses, "\n"), path) {
				t.Errorf("no status names the file: %q", s.statuses)
			}
			if kept, _ := os.ReadFile(path); string(kept) != c.content {
				t.Error("the user's file was changed")
			}
		})
	}
}

func TestDownloadHappensOnce(t *testing.T) {
	s := newTinySet(t)
	s.mustRead(4)
	if last := s.statuses[len(s.statuses)-1]; !strings.HasPrefix(last, "downloading Tiny") {
		t.Errorf("the last status is %q", last)
	}
	s.mustRead(0)
	s.write(s.cache, trainImages+".gz", "damaged")
	s.mustRead(1)
	s.mustRead(0)
}

func TestErrorSaysWhichFilesToPutWhere(t *testing.T) {
	s := newTinySet(t)
	s.down.Store(true)
	s.write(s.folder, trainImages, tinyFiles[trainImages])
	err := s.read(t.Context())
	mustMention(t, err, s.cache, s.folder, dataVariable, s.mirror, "404",
		"train-labels-idx1-ubyte.gz", "t10k-labels-idx1-ubyte.gz", "t10k-images-idx3-ubyte.gz")
	if strings.Contains(err.Error(), trainImages) || s.requests.Load() != 1 {
		t.Errorf("after %d requests: %v", s.requests.Load(), err)
	}
}

func TestNowhereToDownloadTo(t *testing.T) {
	s := newTinySet(t)
	setCache(t, "")
	mustMention(t, s.read(t.Context()), "no cache folder", dataVariable)
	aFile := s.write(s.folder, "file", "")
	setCache(t, aFile)
	mustMention(t, s.read(t.Context()), aFile, dataVariable)
}

func TestOfflineMakesNoRequest(t *testing.T) {
	s := newTinySet(t)
	if err := s.read(data.Offline(t.Context())); !errors.Is(err, data.ErrOffline) || s.requests.Load() != 0 {
		t.Errorf("%v after %d requests", err, s.requests.Load())
	}
}

func TestCancelledDownloadIsNotAMissingFile(t *testing.T) {
	s := newTinySet(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := s.format.read(ctx, s.Entry, func(status string) {
		if strings.HasPrefix(status, "downloading") {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), dataVariable) {
		t.Errorf("got %v", err)
	}
}
