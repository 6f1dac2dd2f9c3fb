package hybridnet_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	hn "github.com/hybridnet-go/lab/hybridnet"
)

// onSmallDisk runs the test again in a process with mounts of its own, and there calls it with a real file system of 256 kB.
func onSmallDisk(t *testing.T, test func(disk string)) {
	const variable = "HYBRIDNET_TEST_DISK"
	if disk := os.Getenv(variable); disk != "" {
		if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=256k"); err != nil {
			t.Skip("cannot mount a file system: ", err)
		}
		test(disk)
		return
	}
	cmd := exec.CommandContext(t.Context(), must(os.Executable())(t), "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"="+t.TempDir())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch out, err := cmd.CombinedOutput(); {
	case cmd.Process == nil || strings.Contains(string(out), "--- SKIP"):
		t.Skipf("there are no user namespaces here: %v\n%s", err, out)
	case err != nil || !strings.Contains(string(out), "--- PASS"):
		t.Errorf("%v\n%s", err, out)
	}
}

func TestFullDiskCostsNoModel(t *testing.T) {
	onSmallDisk(t, func(disk string) {
		f, want := hn.Fitter{Store: filepath.Join(disk, "store"), Checkpoint: 1}, fit(t, hybrid())
		saved, filler := filepath.Join(disk, "saved"), filepath.Join(disk, "filler")
		check(t, want.Save(saved))
		device := newSpy(t)
		device.afterStep = func() {
			if device.steps == 7 {
				if err := os.WriteFile(filler, make([]byte, 1<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
					t.Error("filling the disk: ", err)
				}
				check(t, os.Truncate(filler, must(os.Stat(filler))(t).Size()-4096)) // so that writes begin, and fail
			}
		}
		m := must(f.Fit(t.Context(), hybrid()))(t)
		wantSame(t, m, want)
		wantNote(t, m, "checkpoint could not be written to the store "+f.Store+" (no space left on device)")
		wantNote(t, m, "model could not be written to the store "+f.Store+" (no space left on device)")
		wantSame(t, reloaded(t, m), want)
		if got := files(t, f, "*"); len(got) != 1 {
			t.Errorf("the store has %q, want the last whole checkpoint", got)
		}

		wantError(t, fit(t, small()).Save(saved), saved, "no space left")
		wantSame(t, must(hn.Load(saved))(t), want)

		check(t, os.Remove(filler))
		m = must(f.Fit(t.Context(), hybrid()))(t)
		wantSame(t, m, want)
		wantNote(t, m, "went on from its checkpoint, after 1.5 epochs")
		must(f.Look(hybrid()))(t)
	})
}

func TestFullDiskCostsNoModelOfAnyHead(t *testing.T) {
	onSmallDisk(t, func(disk string) {
		f, filler := hn.Fitter{Store: filepath.Join(disk, "store"), Checkpoint: 1}, filepath.Join(disk, "filler")
		must(f.Fit(t.Context(), small()))(t)
		if err := os.WriteFile(filler, make([]byte, 1<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatal("filling the disk: ", err)
		}
		m := must(f.Fit(t.Context(), everyHead()))(t)
		wantSameEnsemble(t, m, fit(t, everyHead()))
		wantNote(t, m, "no space left on device")
		wantSameEnsemble(t, reloaded(t, m), m)
		if got := files(t, f, "*"); len(got) != 1 {
			t.Errorf("the store has %q, want only the first model", got)
		}
	})
}

func TestReadOnlyStoreServesWhatItHasAndCostsNoModel(t *testing.T) {
	onSmallDisk(t, func(disk string) {
		f, deep := hn.Fitter{Store: disk, Checkpoint: 1}, hybrid().Then(hn.Dense{Units: 3})
		must(f.Fit(t.Context(), hybrid()))(t)
		damage(t, modelPath(f, must(f.Fit(t.Context(), small()))(t)), damages["a bit of a tensor"])
		check(t, syscall.Mount("", disk, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))

		m := must(f.Fit(t.Context(), deep))(t)
		wantSame(t, m, fit(t, deep))
		if !m.Parent.FromStore {
			t.Error("the first stage was trained again")
		}
		wantNote(t, m, "model could not be written to the store "+disk+" (read-only file system)")

		m = must(f.Fit(t.Context(), small()))(t)
		wantSame(t, m, fit(t, small()))
		wantNote(t, m, "could not be used")
	})
}
