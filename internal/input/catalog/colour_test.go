package catalog

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/input/data"
)

func TestPublishedDigestsCoverTheirFiles(t *testing.T) {
	for _, b := range []*Entry{&cifar10, &cifar100, &coarse, &svhn} {
		f, sum := b.format.(*asPublished), sha256.New()
		for _, file := range f.files {
			_, _ = fmt.Fprintln(sum, file.packed)
		}
		_, _ = fmt.Fprintln(sum, f.target)
		if fmt.Sprintf("%x", sum.Sum(nil)) != b.digest {
			t.Errorf("%s: the files give the digest %x", b.name, sum.Sum(nil))
		}
	}
}

// cifarRecord has one red, green and blue, but for a last red pixel of 9.
func cifarRecord(labels string) string {
	return labels + strings.Repeat("r", 1023) + "\x09" + strings.Repeat("g", 1024) + strings.Repeat("b", 1024)
}

var tinyCIFAR = map[string]string{
	"test.bin":               cifarRecord("\x01\x00"),
	"train.bin":              cifarRecord("\x00\x02") + cifarRecord("\x01\x01") + cifarRecord("\x00\x00"),
	"coarse_label_names.txt": "fish\ntrees\n",
	"fine_label_names.txt":   "apple\nbed\ncup\n\n",
}

func TestAPublishedSetIsDownloadedOnce(t *testing.T) {
	var content strings.Builder
	archive := tar.NewWriter(&content)
	for name, member := range tinyCIFAR {
		_ = archive.WriteHeader(&tar.Header{Name: "tiny/" + name, Size: int64(len(member))})
		_, _ = archive.Write([]byte(member))
	}
	_ = archive.Close()
	packed := published(content.String())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/tiny.tar.gz" {
			_, _ = w.Write([]byte(packed))
		}
	}))
	defer server.Close()
	folder := t.TempDir()
	setCache(t, t.TempDir())
	t.Setenv(dataVariable, folder)
	if err := os.WriteFile(filepath.Join(folder, "tiny.tar.gz"), []byte(packed+"\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	f := &asPublished{
		origin: origin{folder: "tiny", mirrors: []string{server.URL + "/"}}, target: "fine",
		files: []officialFile{whole("tiny.tar.gz", int64(len(packed)), fmt.Sprintf("%x", sha256.Sum256([]byte(packed))))},
	}
	b, quiet := &Entry{name: "Tiny", rows: 4, official: 1, classes: 3}, func(string) {}
	if _, err := f.read(data.Offline(t.Context()), b, quiet); err == nil || !strings.Contains(err.Error(),
		"not the official file's") || !strings.Contains(err.Error(), "datasets.File{Path: folder}") {
		t.Errorf("a changed copy gives %v", err)
	}
	set, err := f.read(t.Context(), b, quiet)
	if err != nil || fmt.Sprint(set.Classes, set.Labels) != "[apple bed cup] [2 1 0 0]" ||
		string(set.Pixels[3066:3075]) != "rgb\x09gbrgb" {
		t.Fatalf("got %v, %v", set, err)
	}
	f.target, b.classes = "coarse", 2
	set, err = f.read(data.Offline(t.Context()), b, quiet)
	if err != nil || fmt.Sprint(set.Classes, set.Labels) != "[fish trees] [0 1 0 1]" {
		t.Errorf("from the cache: %v", err)
	}
}

func TestAFolderOfBatchesIsItsOwnSource(t *testing.T) {
	folder := t.TempDir()
	for name, content := range map[string]string{
		"data_batch_1.bin.gz": published(strings.Repeat(cifarRecord("\x00")+cifarRecord("\x01"), 3)),
		"test_batch.bin":      cifarRecord("\x01"),
		"batches.meta.txt":    "airplane\nautomobile\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	e, err := OfFile(t.Context(), "batches", data.File{Path: folder})
	if err != nil {
		t.Fatal(err)
	}
	set, err := load(t, e)
	if err != nil || fmt.Sprint(set.Classes, set.Image, set.Test, set.Labels[6]) != "[airplane automobile] {32 32 3} [6] 1" {
		t.Errorf("got %+v, %v", set, err)
	}
	setCache(t, t.TempDir())
	t.Setenv(dataVariable, folder)
	if _, err := load(t, &cifar10); err == nil || !strings.Contains(err.Error(), "cifar-10-binary.tar.gz") {
		t.Errorf("the folder is taken for CIFAR-10: %v", err)
	}
}
