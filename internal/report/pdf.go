package report

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hybridnet-go/lab/internal/jupyter/process"
)

// BrowserVariable names the program that prints a PDF, if it is not on PATH by a usual name.
const BrowserVariable = "HYBRIDNET_CHROMIUM"

// Browser returns the path of a Chromium, or of a browser that is built on it.
func Browser() (string, error) {
	if named := os.Getenv(BrowserVariable); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("%s does not name a program (%w): give it the path of Chromium or Chrome",
				BrowserVariable, err)
		}
		return path, nil
	}
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge",
		"brave-browser",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("a PDF is printed by Chromium or Chrome, and neither is on PATH: " +
		"install one, as with `apt install chromium`, or put its path in " +
		BrowserVariable + ". Or write .html and print that from any browser")
}

// fitToPage shrinks what is wider than the paper, which would be cut, and lets
// what would leave much of a page empty go on over the next. It drops links to files, which
// would name the writer's folders and lead a reader nowhere.
const fitToPage = `<style>body { width: 178mm; margin: 0; padding: 0; font-size: 10pt; }</style>
<script>
addEventListener("beforeprint", () => {
	for (const a of document.querySelectorAll("a[href]")) {
		if (a.protocol == "file:" && a.pathname != location.pathname) a.replaceWith(...a.childNodes);
	}
	for (const e of document.querySelectorAll("table, pre, math[display=block]")) {
		const room = e.parentElement.clientWidth;
		if (e.scrollWidth > room + 1) {
			let zoom = room / e.scrollWidth;
			for (let i = 0; i < 20 && (e.style.zoom = zoom, e.scrollWidth * zoom > room + 1); i++) zoom *= 0.97;
		}
		e.classList.toggle("long", e.getBoundingClientRect().height > 400);
	}
});
</script>
</body>`

func (j *job) pdf(ctx context.Context) ([]byte, error) {
	browser, err := Browser()
	if err != nil {
		return nil, err
	}
	page, err := j.html(ctx)
	if err != nil {
		return nil, err
	}
	// A browser from Snap or Flatpak does not see the temporary folder.
	dir, err := os.MkdirTemp(filepath.Dir(j.path), "printing-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	in, out := filepath.Join(dir, "report.html"), filepath.Join(dir, "report.pdf")
	if err := os.WriteFile(in, append(page[:bytes.LastIndex(page, []byte("</body>"))], fitToPage...),
		0o600); err != nil {
		return nil, err
	}
	argv := []string{
		browser, "--headless", "--disable-gpu", "--no-first-run", "--user-data-dir=" + filepath.Join(dir, "profile"),
		"--disable-background-networking", "--disable-component-update", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND",
		"--no-pdf-header-footer", "--generate-pdf-document-outline", "--print-to-pdf=" + out,
	}
	if os.Geteuid() == 0 { // as root it does not start with its sandbox
		argv = append(argv, "--no-sandbox")
	}
	const patience = 5 * time.Minute
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := process.Command(limited, append(argv, (&url.URL{Scheme: "file", Path: in}).String())...)
	var log process.Tail
	cmd.Stdout, cmd.Stderr = &log, &log
	err = cmd.Run()
	if limited.Err() != nil {
		err = fmt.Errorf("it had not ended after %v", patience)
	}
	var printed []byte
	if err == nil {
		printed, _ = os.ReadFile(out)
		if !bytes.HasPrefix(printed, []byte("%PDF")) {
			err = errors.New("it wrote none")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s could not print the PDF (%w): name another Chromium in %s, "+
			"or write .html and print that%s", browser, err, BrowserVariable, process.Quote(log.String()))
	}
	return printed, nil
}
