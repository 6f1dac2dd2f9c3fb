// Package lab runs a JupyterLab server for one user, on loopback and behind a
// token.
package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/hybridnet-go/lab/internal/jupyter/process"
	"github.com/hybridnet-go/lab/internal/jupyter/setup"
)

// A Server says what JupyterLab shows and how.
type Server struct {
	Root      string // the folder that JupyterLab can see
	Open      string // a notebook or folder, relative to Root
	Port      int    // 0: the first free one from 8888
	NoBrowser bool
	Log       io.Writer // if not nil, receives Jupyter's and the kernels' logs
}

// NewServer returns a server that opens target. It sees the working folder if
// the target lies there, so that data beside a notebooks folder are in reach,
// and else the target's folder.
func NewServer(target string) (Server, error) {
	info, err := os.Stat(target)
	if err != nil {
		return Server{}, fmt.Errorf("cannot open %s (%w): name a notebook, or a folder to make one in",
			target, errors.Unwrap(err))
	}
	target, err = filepath.Abs(target)
	if err != nil {
		return Server{}, err
	}
	if here, err := os.Getwd(); err == nil {
		if open, err := filepath.Rel(here, target); err == nil && filepath.IsLocal(open) {
			return Server{Root: here, Open: open}, nil
		}
	}
	if info.IsDir() {
		return Server{Root: target, Open: "."}, nil
	}
	return Server{Root: filepath.Dir(target), Open: filepath.Base(target)}, nil
}

//go:embed settings.py
var serverSettings []byte

// Run serves until ctx is done or the user shuts JupyterLab down, and calls
// ready with the address to visit. The session must be one of
// [setup.JupyterLab].
func (s Server) Run(ctx context.Context, session *setup.Session, ready func(address string)) error {
	noNewsPrompt(session.Setup.Settings())
	settings := filepath.Join(session.Dir, "settings.py")
	if err := os.WriteFile(settings, serverSettings, 0o600); err != nil {
		return err
	}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	cmd := session.Command(serving, append(s.args(), "--config", settings)...)
	cmd.Dir = s.Root
	// Other users can read a command line, but not the environment.
	cmd.Env = append(cmd.Env, "JUPYTER_TOKEN="+rand.Text())
	var log process.Tail
	cmd.Stderr = &log
	if s.Log != nil {
		cmd.Stderr = io.MultiWriter(&log, s.Log)
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting JupyterLab: %w", err)
	}
	ended := make(chan error, 1)
	go func() {
		ended <- cmd.Wait()
		stop()
	}()

	info, started := waitForInfo(serving, session.Dir)
	if started && info.Token == "" {
		stop()
		<-ended
		return errors.New("this machine's Jupyter settings switch off the token, which would let any of its users " +
			"run code as you: remove that setting (`jupyter --paths` lists where to look)")
	}
	if started {
		ready(strings.TrimSuffix(info.URL, "/") + s.page() + "?token=" + url.QueryEscape(info.Token))
	}
	// A browser that Jupyter started may hold its log open.
	err := <-ended
	if ctx.Err() == nil && (!started || !cmd.ProcessState.Success()) {
		return fmt.Errorf("JupyterLab stopped (%w); `hybridnet doctor` checks the set-up%s",
			cmp.Or(err, errors.New("before it was ready")), process.Quote(log.String()))
	}
	return nil
}

// noNewsPrompt keeps JupyterLab from asking whether to fetch news, which it has no address for.
func noNewsPrompt(settings string) {
	const off = `{"@jupyterlab/apputils-extension:notification": {"fetchNews": "false"}}`
	path := filepath.Join(settings, "labconfig", "default_setting_overrides.json")
	if _, err := os.Stat(path); err != nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, []byte(off), 0o600) // at worst, it asks
	}
}

func (s Server) page() string {
	if s.Open == "." {
		return "/lab"
	}
	return (&url.URL{Path: "/lab/tree/" + filepath.ToSlash(s.Open)}).EscapedPath()
}

func (s Server) args() []string {
	args := []string{
		"--ServerApp.ip=127.0.0.1",
		"--ServerApp.root_dir=" + s.Root,
		"--ServerApp.allow_root=True", // as in most containers
		"--LabApp.default_url=" + s.page(),
		"--MappingKernelManager.default_kernel_name=" + setup.KernelName,
		// These three would each go to the network.
		"--LabApp.news_url=None",
		"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
		"--LabApp.extension_manager=readonly",
	}
	if s.Port != 0 {
		// A tunnel leads to that port and no other.
		args = append(args, "--ServerApp.port="+strconv.Itoa(s.Port), "--ServerApp.port_retries=0")
	}
	if s.NoBrowser {
		args = append(args, "--no-browser")
	}
	return args
}

// serverInfo is the file that Jupyter writes when it has its port.
type serverInfo struct{ URL, Token string }

func waitForInfo(ctx context.Context, runtimeDir string) (info serverInfo, ok bool) {
	dir := os.DirFS(runtimeDir)
	for ctx.Err() == nil {
		if names, _ := fs.Glob(dir, "jpserver-*.json"); len(names) > 0 {
			// The file may be half written.
			text, err := fs.ReadFile(dir, names[0])
			if err == nil && json.Unmarshal(text, &info) == nil {
				return info, true
			}
		}
		time.Sleep(50 * time.Millisecond)
	}
	return info, false
}
