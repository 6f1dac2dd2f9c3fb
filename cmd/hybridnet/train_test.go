package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/hybridnet"
)

func TestTrainWritesAModelOfAFile(t *testing.T) {
	path := dataFile(t, 60)
	t.Chdir(t.TempDir())
	t.Setenv("HYBRIDNET_STORE", "")
	out, _ := onData(t, 0, "train", path, "--target", "kind")
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	m, err := hybridnet.Load(stem + ".safetensors")
	if err != nil || len(m.Members) < 2 || len(m.Classes) != 2 || !strings.Contains(out, "whole metric") {
		t.Fatalf("loading the model gives %v, after:\n%s", err, out)
	}

	before, _ := os.ReadFile(path)
	for want, arguments := range map[string][]string{
		"exists":                 {"--target", "kind"},
		"would replace":          {"--target", "kind", "-o", path},
		"cannot be written":      {"--target", "kind", "-o", filepath.Join(path, "model")},
		"for a plan":             {"--target", "kind", "--json"},
		"data file its --target": nil,
		`"sort"`:                 {"--target", "sort", "-o", "other"},
	} {
		_, message := onData(t, 1, append([]string{"train", path}, arguments...)...)
		if !strings.Contains(message, want) {
			t.Errorf("with %q the message is %q", arguments, message)
		}
	}
	if after, _ := os.ReadFile(path); string(after) != string(before) {
		t.Error("the data file was changed")
	}
}
