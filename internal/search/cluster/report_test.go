package cluster

import (
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/search"
)

func TestLogHasADeviceNoteOnceAndAdviceForEachRun(t *testing.T) {
	m, err := hybridnet.Fit(t.Context(), hybridnet.Run{Data: datasets.Titanic, Net: hybridnet.Net{}, Epochs: 1})
	if err != nil {
		t.Fatal(err)
	}
	m.Notes = []string{"The GPU is busy.", "The validation accuracy is poor."}
	j := &search.Job{Run: m.Run, Model: m}
	var log strings.Builder
	report{jobs: []*search.Job{j, j, j}}.logTo(&log)(search.Progress{})
	if text := log.String(); strings.Count(text, m.Notes[0]) != 1 || strings.Count(text, m.Notes[1]) != 3 {
		t.Errorf("the log is:\n%s", text)
	}
}
