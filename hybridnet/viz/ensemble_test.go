package viz

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
)

func ensembleOn(src datasets.Source, features int) hybridnet.Run {
	curved := hybridnet.Run{Name: hostile, Net: hybridnet.Net{hybridnet.RFF{Features: features}}, Trainer: hybridnet.Ridge{}}
	return hybridnet.Ensemble(linearWith(src, nil), curved)
}

func TestASummaryListsAnEnsemblesMembers(t *testing.T) {
	m := trained(t, ensembleOn(scatter(200), 8))
	summary := Summary(m)
	contains(t, summary.Title, "ensemble of 2 on matrix")
	lacks(t, summary.String(), "NaN", "Epochs", "Trainer", "Members:")
	members := summary.More[0]
	for i, member := range m.Members {
		for heading, want := range map[string]string{
			"weight":           fmt.Sprintf("%.3f", member.Weight),
			"validation\nRMSE": fmt.Sprintf("%.4f", member.Validation.RMSE),
			"test\nRMSE":       fmt.Sprintf("%.4f", member.Test.RMSE),
		} {
			j := slices.Index(members.Header, heading)
			if j < 0 || members.Rows[i][j] != want {
				t.Errorf("want %s under %q in\n%s", want, heading, members)
			}
		}
	}
	contains(t, members.String(), hostile+": RFF")

	unfinished, _ := hybridnet.Fitter{Store: t.TempDir()}.Look(m.Run)
	contains(t, Summary(unfinished).String(), "not blended yet", hostile)
}

func TestAnEnsembleHasEveryFigure(t *testing.T) {
	values, classes := trained(t, ensembleOn(scatter(200), 8)), trained(t, ensembleOn(blurred(), 8))
	for _, f := range []*Figure{
		Curves(values), CurvesByTime(values), Curves(values, values.Members[0]), Fitted(values), Predicted(values),
		Calibration(values), Importance(values), Gram(values, hybridnet.Output),
		Boundaries(classes), Confusion(classes), ROC(classes), Calibration(classes), PerClass(classes),
		Embedding(classes, hybridnet.Output),
	} {
		checkSays(t, f, "ensemble of 2")
	}
	checkSays(t, Curves(values), hostile)
	checkSays(t, Fitted(values), "95% interval")
}

func TestEnsemblesInAStudy(t *testing.T) {
	src := scatter(200)
	runs := []hybridnet.Run{ensembleOn(src, 4), ensembleOn(src, 8), linearWith(src, nil)}
	r, err := study.Fitter{Store: t.TempDir()}.Fit(t.Context(), study.Grid{
		Repeats: 2, Prune: study.Hopeless{},
		Run: func(t *study.Trial) hybridnet.Run { return study.Choice(t, "run", runs...) },
	})
	if err != nil {
		t.Fatal(err)
	}
	contains(t, Means(r).String(), "ensemble of 2, member 2 features 4", "±")
	lacks(t, strings.Join([]string{Means(r).String(), Trials(r).String(), Differences(r, "run").String()}, ""),
		"NaN", "missing", "viz.")
	checkSays(t, Against(r, "run"), "Validation RMSE")
	checkSays(t, Bands(r), "Validation RMSE")
}
