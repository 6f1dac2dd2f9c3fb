//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var printedAddress = regexp.MustCompile(`(http://\S+\?token=\w+)\s`)

func startLab(t *testing.T, dir string) (*command, *url.URL) {
	t.Helper()
	cmd := start(t, dir, program, "lab", "--no-browser", book)
	cmd.until("it prints its address", func() bool { return printedAddress.MatchString(cmd.said()) })
	address, err := url.Parse(printedAddress.FindStringSubmatch(cmd.said())[1])
	if err != nil {
		t.Fatal(err)
	}
	return cmd, address
}

func TestLabIsPrivateWhateverTheUsersSettings(t *testing.T) {
	dir := newNotebook(t, "hybridnet")
	t.Setenv("JUPYTER_CONFIG_DIR", dir)
	if err := os.WriteFile(dir+"/jupyter_server_config.py", []byte("c.IdentityProvider.token = ''"), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd, address := startLab(t, dir)
	if address.Hostname() != "127.0.0.1" {
		t.Fatalf("it listens on %s", address.Host)
	}
	for query, want := range map[string]int{"": http.StatusForbidden, address.RawQuery: http.StatusOK} {
		response, err := http.Get("http://" + address.Host + "/api/contents?" + query)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("with the query %q the status is %d, want %d", query, response.StatusCode, want)
		}
	}
	if token := address.Query().Get("token"); strings.Contains(fmt.Sprint(cmd.processes()), token) {
		t.Error("the token is on a command line, where other users can read it")
	}

	second := start(t, dir, program, "lab", "--no-browser", "--port", address.Port(), book)
	second.wait(1)
	contains(t, second.said(), address.Port())

	cmd.signal(os.Interrupt)
	cmd.wait(0)
}

// The run has enough epochs to be caught under way on a fast machine.
const declarations = imports + `

var run = hybridnet.Run{
	Data:   datasets.Spambase,
	Net:    hybridnet.Net{hybridnet.Dense{Units: 256}, hybridnet.Dropout{Rate: 0.1}, hybridnet.RFF{Features: 1024}},
	Epochs: 300,
	Trainer: hybridnet.RMSprop{},
}

// bits digests every tensor and score. %b is a number's exact binary form.
func bits(m *hybridnet.Model) string {
	h := sha256.New()
	for i, layer := range m.Layers {
		for _, name := range layer.Tensors {
			tensor, err := m.Tensor(i, name)
			if err != nil {
				panic(err)
			}
			fmt.Fprintf(h, "%b", tensor.RawMatrix().Data)
		}
	}
	for _, epoch := range m.History {
		fmt.Fprintf(h, "%b%b", epoch.Train, epoch.Validation)
	}
	fmt.Fprintf(h, "%b", m.Test)
	return fmt.Sprintf("%d epochs, bits %x", len(m.History), h.Sum(nil))
}`

const uninterrupted = `%%
m, err := hybridnet.Fit(context.Background(), run) // no store
if err != nil {
	panic(err)
}
fmt.Println(bits(m))`

func TestLabTrainsLiveAndResumesToTheSameBits(t *testing.T) {
	dir := newNotebook(t, "hybridnet", declarations, "%%\nm := nb.Fit(run)\nfmt.Println(bits(m))", uninterrupted,
		"%%\nfmt.Println(\"asleep\")\ntime.Sleep(time.Hour)")
	declare, fit, reference, sleep := codeCell(1), codeCell(2), codeCell(3), codeCell(4)
	cmd, address := startLab(t, dir)
	b := openTab(t, address.String())
	b.run(declare)
	b.finished(declare, 1)

	b.run(fit)
	var frames []string
	b.until("the curves have moved twice", func() bool {
		figures := b.figures(fit)
		if len(figures) > 1 || b.prompt(fit) == "[2]:" {
			t.Fatalf("after %d frames the cell has %d figures and the prompt %s:\n%s", len(frames), len(figures), b.prompt(fit),
				b.output(fit))
		}
		if strings.Contains(b.output(fit), "validation") { // an epoch has ended, so there are curves
			frames = slices.Compact(append(frames, figures...))
		}
		return len(frames) >= 3
	})
	b.interrupt()
	b.finished(fit, 2)
	stoppedAt := regexp.MustCompile(`interrupted after (\d+)\.\d of 300 epochs; .* checkpoint`)
	b.until("the cell says that it was interrupted", func() bool { return stoppedAt.MatchString(b.output(fit)) })
	stopped, _ := strconv.Atoi(stoppedAt.FindStringSubmatch(b.output(fit))[1])
	digest := regexp.MustCompile(`300 epochs, bits [0-9a-f]{64}`)
	if digest.MatchString(b.output(fit)) {
		t.Fatal("the cell went on after the interrupt")
	}

	b.run(fit)
	liveAt := regexp.MustCompile(`epoch (\d+)\.\d of 300`)
	b.until("the rerun trains", func() bool {
		match := liveAt.FindStringSubmatch(b.output(fit))
		if match == nil {
			return false
		}
		if resumed, _ := strconv.Atoi(match[1]); resumed < stopped {
			t.Fatalf("stopped in epoch %d but went on from %d", stopped, resumed)
		}
		return true
	})
	b.keep("live.png")
	b.finished(fit, 3)
	b.run(reference)
	b.finished(reference, 4)
	b.until("both cells show their bits",
		func() bool { return digest.MatchString(b.output(fit)) && digest.MatchString(b.output(reference)) })
	contains(t, b.output(fit), digest.FindString(b.output(reference)))
	if n := len(b.figures(fit)); n != 1 {
		t.Errorf("the fit left %d figures, want one", n)
	}

	// Ctrl-C in the terminal, while a cell runs.
	b.run(sleep)
	b.until("the last cell runs", func() bool { return strings.Contains(b.output(sleep), "asleep") })
	cmd.signal(os.Interrupt)
	cmd.wait(0)
}
