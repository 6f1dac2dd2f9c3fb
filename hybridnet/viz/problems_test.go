package viz_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/hybridnet/viz"
)

func TestTrialsOnDifferentDataAreRankedApart(t *testing.T) {
	r, err := study.Fitter{Store: t.TempDir()}.Fit(t.Context(),
		study.Grid{Objective: hybridnet.Loss, Run: func(t *study.Trial) hybridnet.Run {
			trainer := hybridnet.Adam{Rate: study.Choice(t, "rate", 1e-6, 0.02)}
			return hybridnet.Run{
				Data: study.Choice(t, "data", datasets.Titanic, datasets.Spambase), Net: hybridnet.Net{},
				Trainer: trainer, Epochs: 1,
			}
		}})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, row := range viz.Trials(r).Rows {
		got = append(got, row[2]+" "+row[1])
	}
	if want := []string{"Titanic 0.02", "Titanic 1e-6", "Spambase 0.02", "Spambase 1e-6"}; !slices.Equal(got, want) {
		t.Errorf("the order is %q, want %q", got, want)
	}
	groups := r.By("data")
	for _, f := range []*viz.Figure{viz.Map(r, "rate", "data"), viz.BestSoFar(r), viz.BestSoFar(groups...)} {
		if f.Err == nil || !strings.Contains(f.Err.Error(), "cannot be compared") {
			t.Errorf("a figure has the error %v", f.Err)
		}
	}
}
