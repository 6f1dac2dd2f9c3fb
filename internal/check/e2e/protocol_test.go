//go:build linux

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
)

// A message is one of Jupyter's, with the socket that it came by.
type message struct{ socket, kind, parent, content string }

// A client speaks to the registered kernel as VS Code does: over its sockets, with no server.
type client struct {
	t        *testing.T
	sockets  map[string]zmq4.Socket
	arriving chan message
	heard    []message
}

func newClient(t *testing.T) *client {
	t.Helper()
	dir, err := os.MkdirTemp("", "k") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	t.Setenv("JUPYTER_DATA_DIR", dir)
	start(t, dir, program, "kernel").wait(0)
	var spec struct {
		Argv []string
		Env  map[string]string
	}
	if err := json.Unmarshal([]byte(read(t, dir, "kernels/hybridnet/kernel.json")), &spec); err != nil {
		t.Fatal(err)
	}
	for name, value := range spec.Env {
		t.Setenv(name, os.ExpandEnv(value))
	}
	connection := filepath.Join(dir, "kernel-v3a0f1.json")
	ports := fmt.Sprintf(`{"transport": "ipc", "ip": %q, "key": "",
		"shell_port": 1, "control_port": 2, "iopub_port": 3, "stdin_port": 4, "hb_port": 5}`, dir+"/s")
	if err := os.WriteFile(connection, []byte(ports), 0o600); err != nil {
		t.Fatal(err)
	}
	spec.Argv[slices.Index(spec.Argv, "{connection_file}")] = connection
	start(t, dir, spec.Argv...).until("the kernel listens", func() bool {
		_, err := os.Stat(dir + "/s-5")
		return err == nil
	})

	ctx := t.Context()
	c := &client{t: t, arriving: make(chan message, 1000), sockets: map[string]zmq4.Socket{
		"shell": zmq4.NewDealer(ctx), "control": zmq4.NewDealer(ctx), "iopub": zmq4.NewSub(ctx),
	}}
	for i, name := range []string{"shell", "control", "iopub"} {
		if err := c.sockets[name].Dial(fmt.Sprintf("ipc://%s/s-%d", dir, i+1)); err != nil {
			t.Fatal(err)
		}
		go c.listen(ctx, name)
	}
	if err := c.sockets["iopub"].SetOption(zmq4.OptionSubscribe, ""); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *client) listen(ctx context.Context, socket string) {
	for ctx.Err() == nil {
		m, err := c.sockets[socket].Recv()
		if err != nil {
			return
		}
		var header, parent struct {
			Kind string `json:"msg_type"`
			ID   string `json:"msg_id"`
		}
		last := m.Frames[len(m.Frames)-4:]
		if json.Unmarshal(last[0], &header) == nil && json.Unmarshal(last[1], &parent) == nil {
			c.arriving <- message{socket, header.Kind, parent.ID, string(last[3])}
		}
	}
}

func (c *client) send(socket, kind, id, content string) {
	c.t.Helper()
	header := fmt.Sprintf(`{"msg_id": %q, "msg_type": %q}`, id, kind)
	if err := c.sockets[socket].SendMulti(zmq4.NewMsgFromString([]string{"<IDS|MSG>", "", header, "{}", "{}", content})); err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) execute(id, code string) {
	c.t.Helper()
	c.send("shell", "execute_request", id, fmt.Sprintf(`{"code": %q, "silent": false, "store_history": true}`, code))
}

// await waits for a message whose content holds want's.
func (c *client) await(want message) {
	c.t.Helper()
	fits := func(m message) bool {
		return m.socket == want.socket && m.kind == want.kind && m.parent == want.parent && strings.Contains(m.content, want.content)
	}
	for deadline := time.After(3 * time.Minute); !slices.ContainsFunc(c.heard, fits); {
		select {
		case m := <-c.arriving:
			c.heard = append(c.heard, m)
		case <-deadline:
			c.t.Fatalf("no %v came, among %.300v", want, c.heard)
		}
	}
}

func TestAClientWithoutAServer(t *testing.T) {
	c := newClient(t)
	c.execute("declare", explored)
	c.execute("explore", "%%\nnb.Explore(hybrid)")
	c.await(message{"iopub", "display_data", "explore", "There are no controls here"})
	c.await(message{"shell", "execute_reply", "explore", `"ok"`})

	c.execute("sleep", "%%\nfmt.Println(\"asleep\")\ntime.Sleep(time.Hour)")
	c.execute("next", printsALine)
	c.await(message{"iopub", "stream", "sleep", "asleep"})
	c.send("control", "interrupt_request", "stop", "{}")
	c.await(message{"iopub", "status", "stop", "busy"})
	c.await(message{"control", "interrupt_reply", "stop", `"ok"`})
	c.await(message{"iopub", "status", "stop", "idle"})
	c.await(message{"shell", "execute_reply", "sleep", `"error"`})
	c.await(message{"shell", "execute_reply", "next", `"aborted"`})

	c.send("control", "shutdown_request", "end", `{"restart": false}`)
	c.await(message{"control", "shutdown_reply", "end", `"ok"`})
}
