package cuda

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute/cuda/kernels"
)

func TestPTXIsCurrent(t *testing.T) {
	if !strings.HasPrefix(kernels.PTX, kernels.Stamp()) {
		t.Error("the kernels have changed since the PTX was made; gen/main.go says how to make it again")
	}
	// ISA 8.0 is what driver 525 takes.
	if want := fmt.Sprintf("\n.version 8.0\n.target sm_%d\n", kernels.Capability); !strings.Contains(kernels.PTX, want) {
		t.Errorf("the PTX does not have %q", want)
	}
}

func TestLaunchesMatchParameterLists(t *testing.T) {
	var inPTX, inGo []string
	for _, m := range regexp.MustCompile(`\.entry (\w+)\(\s*([^)]*?)\s*\)`).FindAllStringSubmatch(kernels.PTX, -1) {
		inPTX = append(inPTX, m[1]+": "+m[2])
	}
	for _, e := range entries {
		inGo = append(inGo, fmt.Sprintf("%s: .param .align 8 .b8 %[1]s_param_0[%d]", e.name, e.bytes))
	}
	slices.Sort(inPTX)
	slices.Sort(inGo)
	if !slices.Equal(inGo, inPTX) {
		t.Errorf("launched:\n%s\nin the PTX:\n%s", strings.Join(inGo, "\n"), strings.Join(inPTX, "\n"))
	}
}

func TestConstantsMatchTheKernels(t *testing.T) {
	for name, value := range map[string]int{
		"THREADS": threads, "LANES": lanes, "NARROW": narrow, "TILE": tile, "SHARED_STACK": sharedStack,
		"UPDATES": len(updates{}.updates), "OPERANDS": len(chainRun{}.operands), "SUMS": len(chainSums{}.sums),
		"OWN_REGISTERS": ownRegisters,
	} {
		if !regexp.MustCompile(fmt.Sprintf(`constexpr int .*\b%s = %d[,;]`, name, value)).MatchString(kernels.Source()) {
			t.Errorf("the kernels' %s is not %d", name, value)
		}
	}
}
