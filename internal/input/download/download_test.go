package download

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	content = bytes.Repeat([]byte("0123456789"), 10000)
	file    = File{Name: "set.gz", Size: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256(content))}
)

// mirror starts a loopback server that gives its answers in turn and repeats the last.
func mirror(t *testing.T, answers ...http.HandlerFunc) (address string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers[min(int(requests.Add(1)), len(answers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/", requests
}

func send(w http.ResponseWriter, b []byte) {
	_, _ = w.Write(b)
	w.(http.Flusher).Flush()
}

func good(w http.ResponseWriter, _ *http.Request) { send(w, content) }
func corrupt(w http.ResponseWriter, _ *http.Request) {
	send(w, bytes.Repeat([]byte("x"), len(content)))
}
func flipsABit(w http.ResponseWriter, _ *http.Request) {
	send(w, append([]byte{content[0] ^ 1}, content[1:]...))
}
func endsEarly(w http.ResponseWriter, _ *http.Request) { send(w, content[:len(content)-1]) }
func silent(_ http.ResponseWriter, r *http.Request)    { <-r.Context().Done() }
func hangsUp(http.ResponseWriter, *http.Request)       { panic(http.ErrAbortHandler) }

func stalls(w http.ResponseWriter, r *http.Request) {
	send(w, content[:500])
	silent(w, r)
}

func breaksOff(w http.ResponseWriter, r *http.Request) {
	send(w, content[:500])
	hangsUp(w, r)
}

func endless(w http.ResponseWriter, r *http.Request) {
	for r.Context().Err() == nil {
		send(w, content)
	}
}

func answer(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, code) }
}

// checkFolder requires path's folder to hold the true file alone or, if it is not wanted, at most the start of it.
func checkFolder(t *testing.T, path string, wanted bool) {
	t.Helper()
	entries, _ := os.ReadDir(filepath.Dir(path))
	got, _ := os.ReadFile(path)
	if kept, err := os.ReadFile(path + keptMark); !wanted && err == nil && bytes.HasPrefix(content, kept) {
		entries = entries[1:]
	}
	if wanted && (len(entries) != 1 || !bytes.Equal(got, content)) || !wanted && len(entries) != 0 {
		t.Errorf("the folder holds %v, and the file %d bytes", entries, len(got))
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		name   string
		answer http.HandlerFunc
		tries  int32
		want   string
	}{
		{"not found", answer(404, ""), 1, "404 Not Found"},
		{"login page", answer(200, "sign in"), 1, "has 8 bytes"},
		{"endless", endless, 1, "longer than"},
		{"busy", answer(503, ""), 3, "503"},
		{"rationed", answer(429, ""), 3, "429"},
		{"corrupt", corrupt, 3, "checksum"},
		{"one bit", flipsABit, 3, "checksum"},
		{"ends early", endsEarly, 3, "99999"},
		{"hangs up", hangsUp, 3, ""},
		{"breaks off", breaksOff, 3, "after 500 of 100000 bytes"},
		{"silent", silent, 3, "nothing arrived"},
		{"stalls", stalls, 3, "nothing arrived"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			get := func(path string, mirrors ...string) error {
				client := Client{Mirrors: mirrors, Pause: time.Millisecond}
				if c.want == "nothing arrived" {
					client.Stall = 500 * time.Millisecond
				}
				return client.Get(t.Context(), file, path)
			}
			path := filepath.Join(t.TempDir(), "new", file.Name)
			bad, requests := mirror(t, c.answer)
			err := get(path, bad)
			if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), bad+file.Name) {
				t.Errorf("got %v, want the address and %q", err, c.want)
			}
			if n := requests.Load(); n != c.tries {
				t.Errorf("%d tries, want %d", n, c.tries)
			}
			checkFolder(t, path, false)

			spare, _ := mirror(t, good)
			if err := get(path, bad, spare); err != nil {
				t.Errorf("with a second mirror: %v", err)
			}
			checkFolder(t, path, true)
		})
	}
}

func TestRetryReplacesADamagedFile(t *testing.T) {
	address, _ := mirror(t, breaksOff, corrupt, good)
	path := filepath.Join(t.TempDir(), file.Name)
	if err := os.WriteFile(path, []byte("damaged"), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := (&Client{Mirrors: []string{address}, Pause: time.Millisecond}).Get(t.Context(), file, path); err != nil {
		t.Fatal(err)
	}
	checkFolder(t, path, true)
}

func TestUnreachableMirrorIsNotWaitedFor(t *testing.T) {
	address, requests := mirror(t, good)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	// No connection is made in a nanosecond, and a second round would outlast ctx.
	client := Client{Mirrors: []string{address}, Connect: time.Nanosecond, Pause: time.Hour}
	err := client.Get(ctx, file, filepath.Join(t.TempDir(), file.Name))
	if err == nil || errors.Is(err, context.DeadlineExceeded) || requests.Load() != 0 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}

func TestWorkingMirrorIsAskedFirst(t *testing.T) {
	bad, requests := mirror(t, answer(503, ""))
	spare, _ := mirror(t, good)
	client := Client{Mirrors: []string{bad, spare}}
	for range 3 {
		if err := client.Get(t.Context(), file, filepath.Join(t.TempDir(), file.Name)); err != nil {
			t.Fatal(err)
		}
	}
	if n := requests.Load(); n != 1 {
		t.Errorf("the failing mirror was asked %d times", n)
	}
}

func TestSlowRedirectedEncodedFile(t *testing.T) {
	final, _ := mirror(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		for chunk := range slices.Chunk(content, len(content)/25) {
			send(w, chunk)
			time.Sleep(50 * time.Millisecond)
		}
	})
	first, requests := mirror(t, http.RedirectHandler(final, http.StatusFound).ServeHTTP)
	var seen []int64
	client := Client{Mirrors: []string{first}, Stall: time.Second, Progress: func(n int64) { seen = append(seen, n) }}
	path := filepath.Join(t.TempDir(), file.Name)
	if err := client.Get(t.Context(), file, path); err != nil || requests.Load() != 1 {
		t.Fatalf("%v after %d tries", err, requests.Load())
	}
	if len(seen) < 3 || !slices.IsSorted(seen) || seen[len(seen)-1] != file.Size {
		t.Errorf("progress %v", seen)
	}
	checkFolder(t, path, true)
}

func TestCancel(t *testing.T) {
	for _, answer := range []http.HandlerFunc{silent, stalls, answer(503, "")} {
		address, _ := mirror(t, answer)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(50*time.Millisecond, cancel)
		path := filepath.Join(t.TempDir(), file.Name)
		client := Client{Mirrors: []string{address}, Stall: time.Hour, Pause: time.Hour}
		if err := client.Get(ctx, file, path); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		checkFolder(t, path, false)
	}
}

func TestOnlyAbandonedPartialsAreRemoved(t *testing.T) {
	address, _ := mirror(t, good)
	path := filepath.Join(t.TempDir(), file.Name)
	old := time.Now().Add(-2 * abandonedAfter)
	for suffix, written := range map[string]time.Time{".partial-old": old, ".partial-live": time.Now(), ".notes": old} {
		if err := errors.Join(os.WriteFile(path+suffix, nil, 0o666), os.Chtimes(path+suffix, written, written)); err != nil {
			t.Fatal(err)
		}
	}
	if err := (&Client{Mirrors: []string{address}}).Get(t.Context(), file, path); err != nil {
		t.Fatal(err)
	}
	if got, _ := filepath.Glob(path + ".*"); !slices.Equal(got, []string{path + ".notes", path + ".partial-live"}) {
		t.Errorf("left %v", got)
	}
}

func TestTwoProcesses(t *testing.T) {
	if address := os.Getenv("DOWNLOAD_TEST_MIRROR"); address != "" {
		if err := (&Client{Mirrors: []string{address}}).Get(t.Context(), file, os.Getenv("DOWNLOAD_TEST_PATH")); err != nil {
			t.Fatal(err)
		}
		return
	}
	path := filepath.Join(t.TempDir(), file.Name)
	both := make(chan struct{})
	// The first process is held halfway until the second is there too.
	address, _ := mirror(t, func(w http.ResponseWriter, r *http.Request) {
		send(w, content[:500])
		select {
		case <-both:
			send(w, content[500:])
		case <-r.Context().Done():
		}
	}, func(w http.ResponseWriter, _ *http.Request) {
		send(w, content[:500])
		if _, err := os.Stat(path); err == nil {
			t.Error("half a file was published")
		}
		close(both)
		send(w, content[500:])
	}, good)
	var processes sync.WaitGroup
	for range 2 {
		processes.Go(func() {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestTwoProcesses$")
			cmd.Env = append(os.Environ(), "DOWNLOAD_TEST_MIRROR="+address, "DOWNLOAD_TEST_PATH="+path)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	processes.Wait()
	checkFolder(t, path, true)
}

// ranged honours Range, notes where it was asked to start, and hangs up after most bytes.
func ranged(most int, asked *[]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		*asked = append(*asked, r.Header.Get("Range"))
		whole := httptest.NewRecorder()
		http.ServeContent(whole, r, "", time.Time{}, bytes.NewReader(content))
		maps.Copy(w.Header(), whole.Header())
		w.WriteHeader(whole.Code)
		send(w, whole.Body.Bytes()[:min(most, whole.Body.Len())])
	}
}

func TestALineThatKeepsBreakingStillDelivers(t *testing.T) {
	var asked []string
	address, _ := mirror(t, ranged(20000, &asked))
	path := filepath.Join(t.TempDir(), file.Name)
	if err := (&Client{Mirrors: []string{address}, Pause: time.Millisecond}).Get(t.Context(), file, path); err != nil {
		t.Fatal(err)
	}
	if want := []string{"", "bytes=20000-", "bytes=40000-", "bytes=60000-", "bytes=80000-"}; !slices.Equal(asked, want) {
		t.Errorf("it asked for %q", asked)
	}
	checkFolder(t, path, true)
}

func TestALaterCallResumes(t *testing.T) {
	for name, c := range map[string]struct {
		first http.HandlerFunc
		want  []string
	}{
		"the right start": {breaksOff, []string{"bytes=500-"}},
		"a wrong start":   {func(w http.ResponseWriter, r *http.Request) { send(w, []byte("wrong")); hangsUp(w, r) }, []string{"bytes=5-", ""}},
	} {
		var asked []string
		broken, _ := mirror(t, c.first)
		mended, _ := mirror(t, ranged(len(content), &asked))
		path := filepath.Join(t.TempDir(), file.Name)
		if (&Client{Mirrors: []string{broken}, Pause: time.Millisecond}).Get(t.Context(), file, path) == nil {
			t.Fatal("half a file was taken for the whole")
		}
		err := (&Client{Mirrors: []string{mended}, Pause: time.Millisecond}).Get(t.Context(), file, path)
		if err != nil || !slices.Equal(asked, c.want) {
			t.Errorf("%s: %v, after asking for %q", name, err, asked)
		}
		checkFolder(t, path, true)
	}
}

func TestRetryAfter(t *testing.T) {
	get := func(header string, then http.HandlerFunc) error {
		address, _ := mirror(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		}, then)
		return (&Client{Mirrors: []string{address}, Pause: time.Millisecond}).Get(t.Context(), file, filepath.Join(t.TempDir(), file.Name))
	}
	opens := time.Now().Add(2 * time.Second).Truncate(time.Second)
	for _, header := range []string{opens.UTC().Format(http.TimeFormat), "1"} {
		if header == "1" {
			opens = time.Now().Add(time.Second)
		}
		err := get(header, func(w http.ResponseWriter, r *http.Request) {
			if time.Now().Before(opens) {
				t.Errorf("it came back before %q", header)
			}
			good(w, r)
		})
		if err != nil {
			t.Error(err)
		}
	}
	if err := get("3600", good); err == nil || !strings.Contains(err.Error(), "again in 1h0m0s") {
		t.Errorf("asked to wait for an hour, it says %v", err)
	}
}
