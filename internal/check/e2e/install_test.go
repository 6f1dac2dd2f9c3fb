//go:build linux

package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/hybridnet-go/lab"

// publish puts this checkout in a module proxy on disk, under a version of its own.
func publish(t *testing.T) (proxy, version string) {
	proxy, version = t.TempDir(), "v0.0.1-test"+strings.ToLower(rand.Text())
	var archive bytes.Buffer
	z := zip.NewWriter(&archive)
	// A module's zip leaves out the modules within it.
	for name := range strings.FieldsSeq(output(t, "../../..", "git", "ls-files", "--cached", "--others", "--exclude-standard",
		":!internal/check/e2e", ":!internal/compute/cpu/gen")) {
		w, err := z.Create(module + "@" + version + "/" + name)
		if err == nil {
			_, err = w.Write([]byte(read(t, "../../..", name)))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	at := filepath.Join(proxy, module, "@v")
	err := errors.Join(z.Close(), os.MkdirAll(at, 0o700))
	for name, content := range map[string]string{
		"list": version, version + ".info": `{"Version": "` + version + `"}`, version + ".mod": read(t, "../../..",
			"go.mod"), version + ".zip": archive.String(),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(at, name), []byte(content), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return proxy, version
}

// This keeps Go's caches, or it would take many minutes, and removes what it adds to the module cache.
func TestInstalledCommandNeedsNoCheckout(t *testing.T) {
	report(t, newNotebook(t, "hybridnet")).wait(0) // all downloads are done here
	proxy, version := publish(t)
	cache, dir, data := strings.TrimSpace(output(t, ".", "go", "env", "GOMODCACHE")), filepath.Join(t.TempDir(),
		"my work"), t.TempDir()
	source := filepath.Join(cache, module+"@"+version)
	forget := func() {
		downloads, _ := filepath.Glob(filepath.Join(cache, "cache", "download", module, "@v", version+".*"))
		for _, path := range append(downloads, source) {
			if err := os.RemoveAll(path); err != nil {
				t.Error(err)
			}
		}
	}
	t.Cleanup(forget)
	t.Setenv("GOPROXY", "file://"+proxy+",file://"+filepath.Join(cache, "cache", "download"))
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOFLAGS", "-modcacherw")
	t.Setenv("GOBIN", dir)
	t.Setenv("JUPYTER_DATA_DIR", data)
	output(t, data, "go", "install", module+"/cmd/hybridnet@"+version)
	installed := filepath.Join(dir, "hybridnet")
	forget() // as after go clean -modcache

	lab := start(t, dir, installed, "lab", "--no-browser")
	lab.until("it prints its address", func() bool { return printedAddress.MatchString(lab.said()) })
	contains(t, lab.said(), "/lab/tree/hybridnet-lab/notebooks/01-quickstart.ipynb")
	lab.signal(os.Interrupt)
	lab.wait(0)
	if read(t, dir, "hybridnet-lab/notebooks/01-quickstart.ipynb") != read(t, "../../..", "notebooks/01-quickstart.ipynb") {
		t.Error("the quickstart is not a copy")
	}

	dir = newNotebook(t, "hybridnet", "%%\nnb.Fit(hybridnet.Run{Data: datasets.Titanic, Epochs: 1})")
	start(t, dir, installed, "report", book).wait(0)
	contains(t, read(t, dir, "my book.html"), "data:image/png;base64,", "version "+version)

	kernel := start(t, dir, installed, "kernel")
	// gopls is not waited for
	kernel.until("it has registered", func() bool { return strings.Contains(kernel.said(), "Registered") })
	contains(t, read(t, data, "kernels/hybridnet/kernel.json"), source)
}
