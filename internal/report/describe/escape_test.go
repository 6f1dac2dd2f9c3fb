package describe_test

import (
	"testing"

	"github.com/hybridnet-go/lab/internal/report/describe"
)

func TestCell(t *testing.T) {
	for _, formula := range []string{"=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "-1 (A1)", "-e1"} {
		if got := describe.Cell(formula); got != "'"+formula {
			t.Errorf("%q gives %q", formula, got)
		}
	}
	for _, same := range []string{"", "-", "+", "a=b", "-1", "-1.5e-07", "-Inf", "-0.5 ± 0.1", "+0.01 [-0.02, +0.04]"} {
		if got := describe.Cell(same); got != same {
			t.Errorf("%q gives %q", same, got)
		}
	}
	if got := describe.Cell("\t=a\x1b[2J"); got != "' =a [2J" {
		t.Errorf("control characters give %q", got)
	}
}
