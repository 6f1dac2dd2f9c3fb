//go:build unix

package cluster

import (
	"bytes"
	"errors"
	"os"
	"syscall"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

func TestAPlanGoesWhereALinkLeads(t *testing.T) {
	project(t)
	writeRows(t, "rows.csv", 0)
	r := tiny(0.1)
	r.Data = datasets.File{Path: "rows.csv"}
	check(t, errors.Join(os.MkdirAll("far/away", 0o700), os.Symlink("far/away/real.plan", "a.plan")))
	write(t, Order{Runs: []hybridnet.Run{r}})
	_, err := os.Readlink("a.plan")
	check(t, err)
	for _, path := range []string{"a.plan", "far/away/real.plan"} {
		_, err = train(t, path)
		check(t, err)
	}
	_, err = hybridnet.Fitter{Store: "store"}.Look(r)
	check(t, err)
}

func TestAPlanGoesIntoAPipe(t *testing.T) {
	project(t)
	check(t, syscall.Mkfifo("a.plan", 0o600))
	read := make(chan []byte)
	go func() {
		got, _ := os.ReadFile("a.plan")
		read <- got
	}()
	want, err := os.ReadFile(write(t, Order{Runs: families}).snapshot)
	check(t, err)
	if info, _ := os.Lstat("a.plan"); info.Mode().IsRegular() {
		t.Fatal("the pipe was replaced")
	}
	if got := <-read; !bytes.Equal(got, want) {
		t.Errorf("%d bytes came through, want the plan's %d", len(got), len(want))
	}
}
