package hybridnet_test

import (
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

func TestALaterStageKeepsItsFold(t *testing.T) {
	fold := datasets.Split{Source: datasets.Titanic, Folds: 5, Fold: 2}
	next := hybridnet.Run{Data: fold}.Then(hybridnet.Dense{Units: 2})
	next.Data = datasets.Titanic
	if r, err := next.Resolve(); err != nil || r.Data != fold {
		t.Errorf("the second stage is on %v, %v; want %v", r.Data, err, fold)
	}
	next.Data = datasets.Split{Source: fold, Fold: 3}
	if _, err := next.Resolve(); err == nil || !strings.Contains(err.Error(), "same split") {
		t.Errorf("another fold gives %v", err)
	}
}
