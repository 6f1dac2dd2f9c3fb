//go:build linux && (amd64 || arm64)

package hybridnet_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute/cuda/standin"
	"github.com/hybridnet-go/lab/internal/compute/device"
)

// These tests need what only the stand-in for a GPU has: counts, and faults on request.

func TestGPUStepIsOneLaunchAndEpochOneReadBack(t *testing.T) {
	f, r := gpu(t), with(thesis(),
		func(r *hn.Run) { r.Data, r.Net = blobs(167, 40, 2), hn.Net{hn.Dense{Units: 24}, hn.RFF{Features: 128}} })
	var replays, downloads, looks []int64
	f.Progress = func(p hn.Progress) {
		if len(p.History) > len(replays) {
			replays, downloads, looks = append(replays, *standin.Value(t, "replays")), append(downloads,
				*standin.Value(t, "downloads")), append(looks, 0)
		} else if len(looks) > 0 {
			looks[len(looks)-1]++ // a slow epoch has its running loss read for the live figure
		}
	}
	fitWith(t, f, r)
	if steps, reads := replays[2]-replays[1], downloads[2]-downloads[1]-looks[1]; steps != 6 || reads != 1 {
		t.Errorf("an epoch of 6 steps had %d replays and %d read-backs", steps, reads)
	}
	if nodes := *standin.Value(t, "nodes"); nodes != 14 {
		t.Errorf("a step has %d kernels", nodes)
	}
}

var models int64

func TestGPUThatIsUnusable(t *testing.T) {
	hn.NothingIsSmall(t)
	r := tiny(positive).Then(positive)
	fitWith(t, gpu(t), r)
	for words, fault := range map[string]map[string]int64{
		"too old|CUDA 11.4|525":            {"version": 11040},
		"does not start|803|nvidia-smi":    {"start error": 803},
		"too old|compute capability 6.1":   {"capability": 61},
		"only 50 MB|are free|nvidia-smi":   {"taken": 4<<30 - 50e6},
		"cuBLAS 13|CUDA 12.4|cannot run":   {"version": 12040},
		"cannot compile the kernels|218":   {"compile error": 1},
		"HYBRIDNET_CUBLAS|no libcublas.so": nil,
	} {
		t.Run(words, func(t *testing.T) {
			models++
			standin.Set(t, "model", models)
			for name, value := range fault {
				standin.Set(t, name, value)
			}
			if fault == nil {
				t.Setenv("HYBRIDNET_CUBLAS", t.TempDir())
			} else if fault["version"] == 12040 {
				t.Setenv("HYBRIDNET_CUBLAS", standin.BLAS(t)) // which is 13
			}
			m := fitWith(t, hn.Fitter{Device: "auto"}, r)
			about := slices.DeleteFunc(m.Notes, func(note string) bool { return !strings.Contains(note, "CPU was used") })
			if len(about) != 1 || !strings.HasPrefix(m.Device, "cpu") || len(device.GPUs("auto")) > 0 {
				t.Fatalf("on %s, the notes are %q", m.Device, m.Notes)
			}
			wantError(t, errors.New(about[0]), strings.Split(words, "|")...)
			_, err := gpu(t).Fit(t.Context(), r)
			wantError(t, err, strings.Split(words+`|Fitter.Device is "cuda"`, "|")...)
		})
	}
}

func TestGPUIsChosenBySetting(t *testing.T) {
	hn.NothingIsSmall(t)
	standin.Set(t, "cards", 2)
	for setting, want := range map[string]string{
		"": "cuda:0", "auto": "cuda:0", "cuda": "cuda:0", "cuda:1": "cuda:1", "cpu": "cpu",
	} {
		t.Setenv("HYBRIDNET_DEVICE", setting)
		if m := fit(t, tiny(positive)); !strings.HasPrefix(m.Device, want+" (") {
			t.Errorf("%q trained on %s", setting, m.Device)
		}
	}
	if got := slices.Concat(device.GPUs("auto"), device.GPUs("cuda:1"), device.GPUs("cpu")); !slices.Equal(got,
		[]string{"cuda:0", "cuda:1", "cuda:1"}) {
		t.Errorf("the GPUs are %q", got)
	}
	for setting, words := range map[string]string{
		"cuda:2": "no cuda:2", "cuda:-1": "by its number", "cuda:": "by its number", "gpu": `"cuda"`,
	} {
		_, err := hn.Fitter{Device: setting}.Fit(t.Context(), tiny(positive))
		wantError(t, err, words)
	}

	standin.Set(t, "cards", 0)
	if m := fitWith(t, hn.Fitter{Device: "auto"}, tiny(positive)); strings.Contains(strings.Join(m.Notes, ""), "CPU") {
		t.Errorf("with no GPU the notes are %q", m.Notes)
	}
	_, err := gpu(t).Fit(t.Context(), tiny(positive))
	wantError(t, err, "there is no NVIDIA GPU")
}

func TestGPUMemoryIsFreed(t *testing.T) {
	wantNothingHeld := func(when string) {
		t.Helper()
		for _, name := range []string{"allocated", "pinned", "streams", "graphs"} {
			if n := *standin.Value(t, name); n != 0 {
				t.Errorf("%s: %s is %d", when, name, n)
			}
		}
	}
	f, r := gpu(t), thesis()
	m, launches := fitWith(t, f, r), standin.Value(t, "launches")
	wantNothingHeld("after a fit")
	before := *launches
	must(m.Predict(rowsOf(t, r.Data).Test.X))(t)
	if *launches == before {
		t.Error("it did not predict on the GPU")
	}
	wantNothingHeld("after a prediction")

	// In the middle of training, something happens.
	disturbed := func(disturb func(cancel func())) (*hn.Model, error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		f := hn.Fitter{Device: "cuda", Store: t.TempDir(), Progress: func(p hn.Progress) {
			if len(p.History) == 2 {
				disturb(cancel)
			}
		}}
		m, err := f.Fit(ctx, r)
		wantNothingHeld("after " + fmt.Sprint(err))
		if len(files(t, f, "models")) > 0 {
			t.Errorf("a model was stored after %v", err)
		}
		return m, err
	}
	if m, err := disturbed(func(cancel func()) { cancel() }); !errors.Is(err, context.Canceled) || len(m.History) != 2 {
		t.Errorf("cancelled: %v", err)
	}
	standin.Set(t, "taken", 0)
	_, err := disturbed(func(func()) { *standin.Value(t, "taken") = 4 << 30 })
	wantError(t, err, "out of memory", "MB for a", "Run.Batch from 20", "Features")
	*standin.Value(t, "taken") = 0
	standin.Set(t, "fault", 0)
	_, err = disturbed(func(func()) { *standin.Value(t, "fault") = 700 })
	wantError(t, err, "cuda:0", "error 700")
}
