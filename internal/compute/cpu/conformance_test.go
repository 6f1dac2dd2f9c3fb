package cpu

import (
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/computetest"
)

// eachLevel tests what the processor has, so that a level which fails its self-check is not passed over.
func eachLevel(t *testing.T, levels []*level, test func(*testing.T, *level)) {
	for _, l := range levels {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			test(t, l)
		})
	}
}

func opener(l *level, threads int) func() compute.Device {
	return func() compute.Device { return newDevice(l, threads) }
}

func TestConformance(t *testing.T) {
	eachLevel(t, append(supported(), &portable), func(t *testing.T, l *level) { computetest.Run(t, opener(l, 2)) })
}

func TestLevelsAgreeWithPortable(t *testing.T) {
	eachLevel(t, supported(), func(t *testing.T, l *level) { computetest.Compare(t, opener(l, 1), opener(&portable, 1), false) })
}

func TestThreadsChangeNoBit(t *testing.T) {
	eachLevel(t, append(supported(), &portable), func(t *testing.T, l *level) { computetest.Compare(t, opener(l, 1), opener(l, 5), true) })
}

func TestSelfCheck(t *testing.T) {
	for _, l := range append(supported(), &portable) {
		wrongMap, wrongTile := *l, *l
		wrongMap.tanh, wrongTile.tiles[2] = l.sigmoid, l.tiles[3]
		if !l.agrees() || wrongMap.agrees() || wrongTile.agrees() {
			t.Errorf("%s passes: %v; with a wrong map: %v; with a wrong tile: %v", l.name, l.agrees(), wrongMap.agrees(), wrongTile.agrees())
		}
	}
}

func TestSettingCapsTheLevel(t *testing.T) {
	for _, name := range Levels() {
		t.Setenv(Setting, name)
		if d, err := Open(1); err != nil || d.level.name != name {
			t.Errorf("%s: got %v, %v", name, d, err)
		}
	}
	if !slices.Contains(Levels(), "portable") {
		t.Errorf("the levels are %q", Levels())
	}
	t.Setenv(Setting, "sse")
	if _, err := Open(1); err == nil || !strings.Contains(err.Error(), Setting) {
		t.Errorf("an unknown level gave %v", err)
	}
}
