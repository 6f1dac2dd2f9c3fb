package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"
)

func (c *Client) httpClient() *http.Client {
	connect := cmp.Or(c.Connect, 8*time.Second)
	return &http.Client{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connect}).DialContext,
		TLSHandshakeTimeout: connect,
		// Some servers label a .gz file as gzip-encoded, and unpacking it would change its sum.
		DisableCompression: true,
	}}
}

// transfer makes one try at copying f from address to w.
func (c *Client) transfer(ctx context.Context, web *http.Client, address string, f File, w io.Writer) error {
	// A limit on silence, not on the whole, lets a slow line finish.
	stall := cmp.Or(c.Stall, 20*time.Second)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stall, func() { cancel(fmt.Errorf("nothing arrived for %v", stall)) })
	defer watchdog.Stop()

	response, err := request(ctx, web, address)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if n := response.ContentLength; n >= 0 && n != f.Size {
		return fmt.Errorf("it has %d bytes, not the official file's %d", n, f.Size)
	}

	sum := sha256.New()
	m := &meter{watchdog: watchdog, stall: stall, progress: c.Progress, size: f.Size}
	m.report()
	n, err := io.Copy(io.MultiWriter(w, sum, m), io.LimitReader(response.Body, f.Size+1))
	switch {
	case n > f.Size:
		return fmt.Errorf("it is longer than the official file's %d bytes", f.Size)
	case n < f.Size || err != nil:
		why := cmp.Or(context.Cause(ctx), err, io.ErrUnexpectedEOF)
		return passing{fmt.Errorf("it broke off after %d of %d bytes: %w", n, f.Size, why)}
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != f.SHA256 {
		return passing{fmt.Errorf("its SHA-256 checksum is %s, not the official file's %s", got, f.SHA256)}
	}
	return nil
}

// request returns a successful response, following redirects.
func request(ctx context.Context, web *http.Client, address string) (*http.Response, error) {
	var reached atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { reached.Store(true) }}
	req, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, trace), http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := web.Do(req)
	if err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // Get names the address itself
		}
		// The cause is kept as text: a dial's time-out matches context.DeadlineExceeded,
		// which callers would take for their own.
		err = errors.New(cmp.Or(context.Cause(ctx), err).Error())
		if reached.Load() {
			err = passing{err}
		}
		return nil, err
	}
	code := response.StatusCode
	if code == http.StatusOK {
		return response, nil
	}
	_ = response.Body.Close()
	err = fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
	if code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout {
		err = passing{err}
	}
	return nil, err
}

// meter counts the bytes written to it, reports them and holds the watchdog off.
type meter struct {
	watchdog   *time.Timer
	stall      time.Duration
	progress   func(int64)
	done, size int64
	reported   time.Time
}

func (m *meter) Write(p []byte) (int, error) {
	m.done += int64(len(p))
	if m.done == m.size || time.Since(m.reported) >= 100*time.Millisecond {
		m.report()
	}
	m.watchdog.Reset(m.stall)
	return len(p), nil
}

func (m *meter) report() {
	m.reported = time.Now()
	if m.progress != nil {
		m.progress(min(m.done, m.size))
	}
}
