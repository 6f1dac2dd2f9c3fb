package download

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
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

// transfer makes one try at copying the rest of f from address to part.
func (c *Client) transfer(ctx context.Context, web *http.Client, address string, f File, part *partial) error {
	// A limit on silence, not on the whole, lets a slow line finish.
	stall := cmp.Or(c.Stall, 20*time.Second)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stall, func() { cancel(fmt.Errorf("nothing arrived for %v", stall)) })
	defer watchdog.Stop()

	response, err := request(ctx, web, address, part.size)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	part.resumed = response.StatusCode == http.StatusPartialContent
	size := response.ContentLength
	if part.resumed && size >= 0 {
		size += part.size
	}
	if size >= 0 && size != f.Size {
		return fmt.Errorf("it has %d bytes, not the official file's %d", size, f.Size)
	}
	if !part.resumed {
		part.rewind()
	}

	m := &meter{watchdog: watchdog, stall: stall, progress: c.Progress, done: part.size, size: f.Size}
	m.report()
	_, err = io.Copy(io.MultiWriter(part, m), io.LimitReader(response.Body, f.Size+1-part.size))
	switch {
	case part.size > f.Size:
		part.rewind()
		return fmt.Errorf("it is longer than the official file's %d bytes", f.Size)
	case part.size < f.Size:
		why := cmp.Or(context.Cause(ctx), err, io.ErrUnexpectedEOF)
		return passing{error: fmt.Errorf("it broke off after %d of %d bytes: %w", part.size, f.Size, why)}
	}
	if got := hex.EncodeToString(part.sum.Sum(nil)); got != f.SHA256 {
		part.rewind()
		return passing{error: fmt.Errorf("its SHA-256 checksum is %s, not the official file's %s", got, f.SHA256)}
	}
	return nil
}

// request returns a successful response, following redirects. A server may ignore from, and send the whole file.
func request(ctx context.Context, web *http.Client, address string, from int64) (*http.Response, error) {
	var reached atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { reached.Store(true) }}
	req, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, trace), http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if from > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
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
			err = passing{error: err}
		}
		return nil, err
	}
	code := response.StatusCode
	if code == http.StatusOK || code == http.StatusPartialContent {
		return response, nil
	}
	_ = response.Body.Close()
	err = fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
	if code < 500 && code != http.StatusTooManyRequests && code != http.StatusRequestTimeout {
		return nil, err
	}
	wait := retryAfter(response.Header.Get("Retry-After"))
	if wait > longestWait {
		return nil, fmt.Errorf("%w, and asks to be tried again in %v", err, wait.Round(time.Second))
	}
	return nil, passing{err, time.Now().Add(wait)}
}

// retryAfter reads the header, which holds seconds or a date.
func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseInt(header, 10, 32)
	return time.Duration(seconds) * time.Second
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
